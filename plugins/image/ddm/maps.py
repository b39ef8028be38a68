"""Grad-CAM and Grad-CAM++ of the damage score before softmax, on the last convolution.

Only the dense head lies between that layer and the score, so the gradient is written out as
matrix products. It needs no autograd and no hooks, and converts to OpenVINO with the rest.
"""

from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torchvision.models import VGG

from .settings import Method
from .vgg import DAMAGE, convolutions

POOLED_CELLS = 7 * 7
CELLS = 14 * 14


def _dense(weight: Tensor) -> nn.Linear:
    layer = nn.Linear(1, 1, bias=False, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    return layer


class ActivationMap(nn.Module):
    """Weighs the feature maps, given which units of the two hidden layers are active."""

    def __init__(self, head: nn.Sequential, first_layer: Tensor) -> None:
        super().__init__()
        self.back_to_hidden = _dense(head[3].weight.T * head[6].weight[DAMAGE])
        self.back_to_features = _dense(first_layer.T)

    def forward(self, features: Tensor, first: Tensor, second: Tensor) -> Tensor:
        hidden_gradient = self.back_to_hidden((second > 0).float()) * (first > 0)
        weights = self.channel_weights(self.back_to_features(hidden_gradient), features)
        return (weights[:, :, None, None] * features).sum(dim=1).relu()

    def channel_weights(self, gradient: Tensor, features: Tensor) -> Tensor:
        raise NotImplementedError


class GradCam(ActivationMap):
    """Equations 2 and 3 of the paper."""

    def __init__(self, head: nn.Sequential) -> None:
        # Max pooling hands each gradient to exactly one cell. So a channel's sum is the same
        # before pooling as after, and 100 million weights can be summed ahead into 2 million.
        super().__init__(head, head[0].weight.unflatten(1, (-1, POOLED_CELLS)).sum(dim=2))

    def channel_weights(self, gradient: Tensor, features: Tensor) -> Tensor:
        return gradient / CELLS


class GradCamPlusPlus(ActivationMap):
    """Equation 19 of Chattopadhay and others (2018). Cells that pooling drops add nothing."""

    def __init__(self, head: nn.Sequential) -> None:
        super().__init__(head, head[0].weight)

    def channel_weights(self, gradient: Tensor, features: Tensor) -> Tensor:
        positive = gradient.reshape(len(gradient), -1, POOLED_CELLS).relu()
        totals = features.sum(dim=(2, 3))[:, :, None]
        shares = positive**2 / (2 * positive**2 + totals * positive**3 + 1e-6)
        return (shares * positive).sum(dim=2)


METHODS: dict[Method, Callable[[nn.Sequential], ActivationMap]] = {
    "grad-cam": GradCam,
    "grad-cam++": GradCamPlusPlus,
}


class CamHead(nn.Module):
    """From the last convolution's features to the probability of damage and the raw map."""

    def __init__(self, head: nn.Sequential, method: Method) -> None:
        super().__init__()
        self.first, self.second, self.scores = head[0], head[3], head[6]
        self.activation_map = METHODS[method](head)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        first = self.first(torch.max_pool2d(features, 2).flatten(1)).relu()
        second = self.second(first).relu()
        probability = self.scores(second).softmax(dim=1)[:, DAMAGE]
        return probability, self.activation_map(features, first, second)


def cam_network(model: VGG, method: Method) -> nn.Module:
    """From pixels to probabilities and raw maps, exactly."""
    parts = OrderedDict(trunk=convolutions(model), cam_head=CamHead(model.classifier, method))
    return nn.Sequential(parts).eval()

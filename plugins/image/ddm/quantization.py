"""Readies the network for 8-bit arithmetic."""

import torch
from torch import Tensor, nn

from .vgg import identity_like


class Int8Linear(nn.Module):
    """A dense layer with a byte for each weight. For one photo, reading them is all its cost."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight
        largest = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1))
        step = largest.clamp(min=1e-30)[:, None] / 127
        # A slice at a time, since the largest layer takes 400 MB.
        slices = zip(weight.split(256), step.split(256), strict=True)
        levels = [(rows / steps).round_().to(torch.int8) for rows, steps in slices]
        self.register_buffer("levels", torch.cat(levels).contiguous())
        self.register_buffer("step", step)
        self.register_buffer("bias", None if layer.bias is None else layer.bias.clone())

    def forward(self, values: Tensor) -> Tensor:
        # OpenVINO recognises this product and keeps the bytes.
        weight = self.levels.to(torch.float32).mul_(self.step)
        return nn.functional.linear(values, weight, self.bias)


class ResidualConv(nn.Module):
    """A convolution as its input plus a change. Rounded together, the ones would drown the rest."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        layer.weight = nn.Parameter(layer.weight - identity_like(layer), requires_grad=False)
        self.change = layer

    def forward(self, values: Tensor) -> Tensor:
        return values + self.change(values)


def prepare_for_int8(module: nn.Module) -> nn.Module:
    """Replaces the module's layers with ones that compute nearly the same."""
    for name, layer in module.named_children():
        if isinstance(layer, nn.Linear):
            setattr(module, name, Int8Linear(layer))
        elif isinstance(layer, nn.Conv2d) and _is_near_identity(layer):
            setattr(module, name, ResidualConv(layer))
        else:
            prepare_for_int8(layer)
    return module


def _is_near_identity(layer: nn.Conv2d) -> bool:
    return bool((layer.weight - identity_like(layer)).abs().max() < 0.5 * layer.weight.abs().max())

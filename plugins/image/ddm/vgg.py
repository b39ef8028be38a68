"""The network: torchvision's VGG19 with two outputs, and the parts that it is run in."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import VGG, vgg19

from damagemap.engine.ml import Normalize, hub_file

Weights = dict[str, Tensor]

BACKBONE = "timm/vgg16.tv_in1k"
REVISION = "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"
DAMAGE = 0
"""The output that means damage; the other means none."""
LAST_BLOCK = 28
"""Where the fifth block starts in `features`."""
_VGG16_CONVOLUTIONS = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
_THEIR_PLACES_IN_VGG19 = (0, 2, 5, 7, 10, 12, 14, 19, 21, 23, 28, 30, 32)
_EXTRA_CONVOLUTIONS = {16: 256, 25: 512, 34: 512}


def imagenet_weights() -> Weights:
    """ImageNet VGG16 as a VGG19 that computes the same: its extra layers are the identity."""
    vgg16 = load_file(hub_file(BACKBONE, REVISION))
    weights = torchvision_names(vgg16)
    for old, new in reversed(list(zip(_VGG16_CONVOLUTIONS, _THEIR_PLACES_IN_VGG19, strict=True))):
        for kind in ("weight", "bias"):
            weights[f"features.{new}.{kind}"] = weights.pop(f"features.{old}.{kind}")
    for place, channels in _EXTRA_CONVOLUTIONS.items():
        weights[f"features.{place}.weight"] = nn.init.dirac_(torch.empty(channels, channels, 3, 3))
        weights[f"features.{place}.bias"] = torch.zeros(channels)
    return weights


def torchvision_names(checkpoint: Weights) -> Weights:
    """A VGG from torchvision or timm, with an untrained last layer of two outputs."""
    weights = {}
    for name, tensor in checkpoint.items():
        name = name.replace("pre_logits.fc1", "classifier.0")
        name = name.replace("pre_logits.fc2", "classifier.3")
        if not name.startswith("head."):
            dense = name.startswith("classifier") and tensor.ndim > 1
            weights[name] = (tensor.flatten(1) if dense else tensor).float()
    return weights | {
        "classifier.6.weight": torch.zeros(2, 4096),
        "classifier.6.bias": torch.zeros(2),
    }


def assemble(weights: Weights) -> VGG:
    with torch.device("meta"):
        model = vgg19(num_classes=2, init_weights=False)
    model.load_state_dict(weights, assign=True)
    return model.requires_grad_(False).eval()


def load_vgg(file: Path) -> VGG:
    """The network of a file, which holds whole layers, low-rank changes to layers, or both."""
    saved = {name: tensor.float() for name, tensor in load_file(file).items()}
    whole = {name: tensor for name, tensor in saved.items() if not name.endswith((".up", ".down"))}
    weights = whole if "features.0.weight" in whole else imagenet_weights() | whole
    for layer in (name.removesuffix(".up") for name in saved if name.endswith(".up")):
        weight = weights[f"{layer}.weight"]
        weight.flatten(1).addmm_(saved[f"{layer}.up"].flatten(1), saved[f"{layer}.down"].flatten(1))
    return assemble(weights)


def convolutions(model: VGG, stop: int = -1) -> nn.Sequential:
    """From pixels to the layer before `stop`, without the layers that change nothing."""
    layers = [layer for layer in model.features[:stop] if not is_identity(layer)]
    return nn.Sequential(Normalize(), *layers)


def is_identity(layer: nn.Module) -> bool:
    return (
        isinstance(layer, nn.Conv2d)
        and layer.in_channels == layer.out_channels
        and not layer.bias.any()
        and torch.equal(layer.weight, identity_like(layer))
    )


def identity_like(layer: nn.Conv2d) -> Tensor:
    return nn.init.dirac_(torch.empty_like(layer.weight))

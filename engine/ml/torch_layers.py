"""Small pieces that plugins with torch networks share. Importing this imports torch."""

import pickle
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..util.errors import DamagemapError


class Normalize(torch.nn.Module):
    """From a batch of `Photo.pixels` to what networks trained on ImageNet take."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.spread


class _Pointwise(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(linear.weight[:, :, None, None])
        self.bias = linear.bias

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        row = tokens.unsqueeze(1).permute(0, 3, 1, 2)
        mixed = torch.nn.functional.conv2d(row, self.weight, self.bias)
        return mixed.permute(0, 2, 3, 1).squeeze(1)


def with_convolutions(model: torch.nn.Module, keep_float: Sequence[str] = ()) -> torch.nn.Module:
    """Turns a transformer's linear layers into 1x1 convolutions, except those in `keep_float`.

    Without VNNI, only convolutions gain from OpenVINO's int8, and in float they are far slower.
    """
    for path, layer in list(model.named_modules()):
        kept = any(re.search(pattern, f".{path}") for pattern in keep_float)
        if isinstance(layer, torch.nn.Linear) and not kept:
            model.set_submodule(path, _Pointwise(layer))
    return model


def read_checkpoint(path: Path) -> dict[str, torch.Tensor]:
    """The tensors of a safetensors or torch file, read without running any code in it."""
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        saved = torch.load(path, map_location="cpu", weights_only=True)
        tensors = saved.get("state_dict", saved)
        # Training on several GPUs, as for Places365, prefixes every name.
        return {name.removeprefix("module."): tensor.detach() for name, tensor in tensors.items()}
    except OSError as error:
        raise DamagemapError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (
        SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        AttributeError,
        KeyError,
    ) as error:
        raise DamagemapError(f"{path} is not a checkpoint of plain tensors.") from error

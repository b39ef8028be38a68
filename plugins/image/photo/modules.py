"""The pretrained networks as torch modules, needed only until they are converted."""

from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import conv2d, layer_norm


def pretrained(kind: Any, name: str, revision: str) -> nn.Module:
    # It would list the other tower's weights as unused, and warn of a missing loss when traced.
    transformers.logging.set_verbosity_error()
    return kind.from_pretrained(name, revision=revision).eval()


def standardised(tokens: Tensor) -> Tensor:
    return layer_norm(tokens, (tokens.shape[-1],))


class Pointwise(nn.Module):
    """A linear layer as a 1x1 convolution: without VNNI, only those gain from OpenVINO's int8."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = nn.Parameter(linear.weight[:, :, None, None])
        self.bias = linear.bias

    def forward(self, tokens: Tensor) -> Tensor:
        row = tokens.unsqueeze(1).permute(0, 3, 1, 2)
        return conv2d(row, self.weight, self.bias).permute(0, 2, 3, 1).squeeze(1)


def with_convolutions(model: nn.Module) -> nn.Module:
    for path, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear) and "encoder." in path:
            model.set_submodule(path, Pointwise(layer))
    return model


class Small(nn.Module):
    """DINOv2 small: pixels to its class token and mean patch token."""

    PATCH_LAYER = 9

    def __init__(self, name: str, revision: str) -> None:
        super().__init__()
        self.model = with_convolutions(pretrained(transformers.Dinov2Model, name, revision))
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]))
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]))

    def forward(self, pixels: Tensor) -> Tensor:
        scaled = (pixels.float() - self.mean) / self.deviation
        output = self.model(scaled.permute(0, 3, 1, 2), output_hidden_states=True)
        patches = standardised(output.hidden_states[self.PATCH_LAYER])[:, 1:]
        return torch.cat([output.last_hidden_state[:, 0], patches.mean(dim=1)], dim=1)


class Strong(nn.Module):
    """SigLIP 2's image tower: pixels to the embedding and the patch tokens."""

    PATCH_LAYERS = (5, 8)
    """In the middle of the network, a token still describes its own patch."""

    def __init__(self, name: str, revision: str) -> None:
        super().__init__()
        self.model = with_convolutions(pretrained(transformers.SiglipVisionModel, name, revision))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        scaled = pixels.float() / 127.5 - 1
        output = self.model(scaled.permute(0, 3, 1, 2), output_hidden_states=True)
        tokens = [standardised(output.hidden_states[layer]) for layer in self.PATCH_LAYERS]
        return output.pooler_output, torch.cat(tokens, dim=2)


class TextTower:
    """SigLIP 2's text tower. It runs too seldom to be worth converting."""

    LENGTH = 64
    """It was trained on sentences padded to this many tokens, and reads the last."""

    def __init__(self, name: str, revision: str) -> None:
        self.model = pretrained(transformers.SiglipTextModel, name, revision)
        self.tokenizer = Tokenizer.from_file(
            hf_hub_download(name, "tokenizer.json", revision=revision)
        )
        self.tokenizer.enable_truncation(self.LENGTH)
        self.tokenizer.enable_padding(length=self.LENGTH, pad_id=0)

    def __call__(self, sentence: str) -> np.ndarray:
        with torch.inference_mode():
            tokens = torch.tensor([self.tokenizer.encode(sentence).ids])
            return self.model(tokens).pooler_output[0].numpy()

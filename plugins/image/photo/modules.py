"""The pretrained networks as torch modules, needed only until they are converted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from damagemap.engine import with_convolutions
from damagemap.engine.ml import Normalize, hub_file, hub_model


def pretrained(kind: Any, name: str, revision: str, tower: str = "") -> nn.Module:
    # It would list the other tower's weights as unused, and warn of a missing loss when traced.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return kind.from_pretrained(hub_model(name, revision, tower)).eval()


def standardised(tokens: Tensor) -> Tensor:
    return layer_norm(tokens, (tokens.shape[-1],))


class DinoEncoder(nn.Module):
    """DINOv2 small: pixels to its class token and mean patch token."""

    PATCH_LAYER = 9

    def __init__(self, name: str, revision: str) -> None:
        super().__init__()
        self.normalize = Normalize()
        self.model = with_convolutions(pretrained(transformers.Dinov2Model, name, revision))

    def forward(self, pixels: Tensor) -> Tensor:
        output = self.model(self.normalize(pixels), output_hidden_states=True)
        patches = standardised(output.hidden_states[self.PATCH_LAYER])[:, 1:]
        return torch.cat([output.last_hidden_state[:, 0], patches.mean(dim=1)], dim=1)


class SiglipEncoder(nn.Module):
    """SigLIP 2's image tower: pixels to the embedding and the patch tokens."""

    PATCH_LAYERS = (5, 8)
    """In the middle of the network, a token still describes its own patch."""

    def __init__(self, name: str, revision: str, keep_float: Sequence[str]) -> None:
        super().__init__()
        model = pretrained(transformers.SiglipVisionModel, name, revision, "vision_model")
        self.model = with_convolutions(model, keep_float)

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
        self.model = pretrained(transformers.SiglipTextModel, name, revision, "text_model")
        self.tokenizer = Tokenizer.from_file(str(hub_file(name, revision, "tokenizer.json")))
        self.tokenizer.enable_truncation(self.LENGTH)
        self.tokenizer.enable_padding(length=self.LENGTH, pad_id=0)

    def __call__(self, sentence: str) -> np.ndarray:
        with torch.inference_mode():
            tokens = torch.tensor([self.tokenizer.encode(sentence).ids])
            return self.model(tokens).pooler_output[0].numpy()

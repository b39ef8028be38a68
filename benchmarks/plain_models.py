"""damagemap's own networks in floats, through transformers, with nothing dismissed early."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import Dinov2Model, SiglipVisionModel

from damagemap.plugins.image.photo.backbones import DINO_MODEL, DINO_SIDE, SIGLIP_MODEL, SIGLIP_SIDE
from damagemap.plugins.image.photo.modules import pretrained

from .photo_files import torch_batches


class PlainBackbones:
    """The heads that follow them cost nothing in comparison, and are left out."""

    def __init__(self) -> None:
        self._models = [
            (pretrained(Dinov2Model, *DINO_MODEL), DINO_SIDE),
            (pretrained(SiglipVisionModel, *SIGLIP_MODEL, "vision_model"), SIGLIP_SIDE),
        ]

    @torch.inference_mode()
    def __call__(self, paths: Sequence[Path]) -> None:
        for batch in torch_batches(paths):
            for model, side in self._models:
                model(torch.nn.functional.interpolate(batch, side))

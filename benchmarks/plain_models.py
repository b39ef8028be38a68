"""damagemap's own networks in floats, through transformers, with nothing dismissed early."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import Dinov2Model, SiglipVisionModel

from damagemap.engine.ml import hub_model
from damagemap.plugins.image.photo.backbones import DINO_MODEL, DINO_SIDE, SIGLIP_MODEL, SIGLIP_SIDE

from .photo_files import torch_batches


class PlainBackbones:
    """The heads that follow them cost nothing in comparison, and are left out."""

    def __init__(self) -> None:
        self._models = [
            (Dinov2Model.from_pretrained(hub_model(*DINO_MODEL)), DINO_SIDE),
            (
                SiglipVisionModel.from_pretrained(hub_model(*SIGLIP_MODEL, "vision_model")),
                SIGLIP_SIDE,
            ),
        ]

    @torch.inference_mode()
    def __call__(self, paths: Sequence[Path]) -> None:
        for batch in torch_batches(paths):
            for model, side in self._models:
                model(torch.nn.functional.interpolate(batch, side))

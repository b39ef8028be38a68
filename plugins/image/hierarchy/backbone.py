"""ResNet18's last hidden layer: the one feature vector that all five classifiers read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from damagemap.engine import Int8, Network, Photo, features_of, file_fingerprint
from damagemap.engine.photos import calibration_pictures, pixels_of

IMAGENET = "timm/resnet18.tv_in1k"
REVISION = "bbd144b3e5565108aad885f145491d11bc6ce807"
BACKBONE_FILE = "backbone.safetensors"
SIDE = 224


def _calibration_batches() -> list[np.ndarray]:
    return [calibration_pictures(SIDE)]


class Backbone:
    """The ResNet18 in a model's folder, or the ImageNet one if it has none."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / BACKBONE_FILE
        origin = file_fingerprint(self.file) if self.file.exists() else "imagenet"
        example = np.zeros((1, SIDE, SIDE, 3), np.uint8)
        int8 = Int8(_calibration_batches)
        self.network = Network(f"resnet18-{origin}", self.build, example, int8)

    def build(self) -> Any:
        """The torch reference, from pixels to features."""
        import torch

        from damagemap.engine.ml import Normalize

        file = self.file if self.file.exists() else imagenet_file()
        return torch.nn.Sequential(Normalize(), read_resnet18(file)).eval()

    def features(self, photos: Sequence[Photo]) -> np.ndarray:
        def compute(batch: Sequence[Photo]) -> np.ndarray:
            return self.network(pixels_of(batch, SIDE)).astype(np.float16)

        return features_of(photos, self.network.key, compute, batch_size=32).astype(np.float32)


def imagenet_file() -> Path:
    from damagemap.engine.ml import hub_file

    return hub_file(IMAGENET, REVISION)


def read_resnet18(checkpoint: Path) -> Any:
    """A ResNet18 trained on any classes, without its last layer."""
    import torch
    from torchvision.models import resnet18

    from damagemap.engine import DamagemapError
    from damagemap.engine.ml import read_checkpoint

    model = resnet18()
    model.fc = torch.nn.Identity()
    weights = read_checkpoint(checkpoint)
    try:
        model.load_state_dict({name: each for name, each in weights.items() if name[:3] != "fc."})
    except RuntimeError as error:
        raise DamagemapError(f"{checkpoint} is not a ResNet18.") from error
    return model

"""The DDM and DAV of every photo, against the `grad-cam` package on the same VGG19."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

from damagemap.plugins.image.ddm.analyzer import DamageDetectionMap
from damagemap.plugins.image.ddm.model import NETWORK_FILE
from damagemap.plugins.image.ddm.vgg import DAMAGE, load_vgg

from .harness import Row, timed
from .photo_files import analyze_files, held_out, torch_batches

PHOTOS = 48


class PlainMaps:
    def __init__(self) -> None:
        model = load_vgg(DamageDetectionMap.weights / NETWORK_FILE).requires_grad_(True)
        self._cam = GradCAM(model, [model.features[-2]])

    def __call__(self, paths: Sequence[Path]) -> np.ndarray:
        """The raw 14x14 maps, whose means are the DAVs."""
        maps = []
        for batch in torch_batches(paths):
            self._cam(batch, [ClassifierOutputTarget(DAMAGE)] * len(batch))
            # The package returns each map rescaled, but keeps what the raw one is made of.
            kept = self._cam.activations_and_grads
            weights = kept.gradients[0].mean(dim=(2, 3), keepdim=True)
            maps.append((weights * kept.activations[0]).sum(dim=1).relu().numpy())
        return np.concatenate(maps)


def measure(data: Path, scale: float) -> list[Row]:
    paths = list(held_out(data, max(8, round(PHOTOS * scale))))
    analyzer = DamageDetectionMap()
    analyze_files(analyzer, paths[:2])
    our_seconds, results = timed(lambda: analyze_files(analyzer, paths))
    peer = PlainMaps()
    peer(paths[:1])
    peer_seconds, maps = timed(lambda: peer(paths))

    davs = maps.mean(axis=(1, 2))
    error = np.mean(abs([finding.dav for [finding] in results] - davs)) / davs.mean()
    correlations = [
        np.corrcoef(np.ravel(finding.heatmap), reference.ravel())[0, 1]
        for [finding], reference in zip(results, maps, strict=True)
        if reference.any() and np.any(finding.heatmap)
    ]
    note = (
        f"map correlation {np.mean(correlations):.3f} on the {len(correlations)} that are not "
        f"blank; DAV differs by {error:.1%} of its mean"
    )
    return [Row(f"DDM and DAV, {len(paths)} photos", "grad-cam", peer_seconds, our_seconds, note)]

"""The photos that the papers' benchmarks run on, read as each side would read them."""

import csv
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from PIL import Image
from torchvision import transforms

from damagemap.engine import ImageAnalyzer, Photo
from damagemap.models import Finding

PEER_BATCH = 8
OUR_BATCH = 32

_prepare = transforms.Compose(
    [
        transforms.Resize((224, 224)),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
)


def held_out(data: Path, count: int) -> dict[Path, bool]:
    """A seeded sample of the photos that trained nothing, and whether each shows damage."""
    with (data / "photos/manifest.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] != "train" and row["damage"]]
    sample = random.Random(0).sample(rows, min(count, len(rows)))
    return {data / "photos" / row["path"]: row["damage"] == "1" for row in sample}


def torch_batches(paths: Sequence[Path]) -> Iterator[torch.Tensor]:
    for start in range(0, len(paths), PEER_BATCH):
        batch = paths[start : start + PEER_BATCH]
        yield torch.stack([_prepare(Image.open(path).convert("RGB")) for path in batch])


def analyze_files(analyzer: ImageAnalyzer, paths: Sequence[Path]) -> list[Sequence[Finding]]:
    results: list[Sequence[Finding]] = []
    for start in range(0, len(paths), OUR_BATCH):
        results += analyzer.analyze(list(map(Photo.from_file, paths[start : start + OUR_BATCH])))
    return results

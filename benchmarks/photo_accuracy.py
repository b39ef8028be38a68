"""How well a hazard is found in photos when the default weights have never seen it.

Run with `python -m benchmarks.photo_accuracy DATA`.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from damagemap.engine import (
    Engine,
    Hazard,
    ImageAnalyzer,
    Photo,
    Recipe,
    Selection,
    evaluate,
    hookimpl,
    read_examples,
    train,
)
from damagemap.plugins.hazards import Earthquake, Wildfire, register_hazards
from damagemap.plugins.image.photo import maps
from damagemap.plugins.image.photo.analyzer import PhotoAnalyzer
from damagemap.plugins.image.photo.backbones import dino_features, siglip_features
from damagemap.plugins.image.photo.cascade import SHIPPED, Cascade
from damagemap.plugins.image.photo.classifier import CAUSE
from damagemap.plugins.image.photo.hazard_heads import zero_shot_heads
from damagemap.plugins.image.photo.new_hazards import NewHazardAnalyzer
from damagemap.plugins.image.photo.training import fit_cascade
from damagemap.plugins.image.photo.training_features import TrainingFeatures

HELD_OUT = Selection(splits=["test", "unseen"])
EXAMPLES = 20
DRAWS = 3


class Snow(Hazard):
    name = "snow"
    photos = [
        "a street covered in deep snow",
        "cars and houses buried in snow",
        "trees heavy with snow after a blizzard",
    ]
    lookalikes = ["a white wall", "a foggy field", "a distant mountain peak"]


class Added:
    """The plugin that gives a hazard the analyzer that a stranger's would get."""

    def __init__(self, hazard: Hazard, base: Path) -> None:
        self._analyzer = NewHazardAnalyzer(hazard, base)

    @hookimpl
    def register_image_analyzers(self) -> list[ImageAnalyzer]:
        return [self._analyzer]


def retrain(data: TrainingFeatures, folder: Path) -> None:
    fit_cascade(data, register_hazards(), folder)
    shutil.copy(SHIPPED / maps.FILE, folder)


def print_left_out(hazard: Hazard, manifest: Path, folder: Path) -> None:
    data, name = TrainingFeatures.read(SHIPPED), f"photo:{hazard.name}"
    retrain(data[data.causes != hazard.name], folder)
    with Engine(plugins=[Added(hazard, folder)], home=folder / "home") as engine:

        def report(way: str) -> None:
            result = evaluate(engine, [manifest], [name], selection=HELD_OUT).results[name]
            parts = {"pooled": result.overall, **result.splits}
            f1s = [f"{part} {scores.measures['f1'].value:.3f}" for part, scores in parts.items()]
            print(f"{hazard.name} from {way}: F1", ", ".join(f1s))

        report("sentences")
        for seed in range(DRAWS):
            few = Selection(where=[f"hazard={hazard.name}"], sample=EXAMPLES, seed=seed)
            train(engine, Recipe(name, [manifest], few))
            report(f"{EXAMPLES} examples, draw {seed + 1}")


def print_snow(manifest: Path, folder: Path) -> None:
    def photos(*where: str, splits: Sequence[str]) -> list[Photo]:
        return [e.subject for e in read_examples([manifest], "image", Selection(splits, where))]

    snow = photos("original_label=snow", splits=["train", "test"])
    others = photos("original_label!=snow", "damage=0", splits=HELD_OUT.splits)
    data, snowy = TrainingFeatures.read(SHIPPED), {row.tobytes() for row in dino_features(snow)}
    retrain(data[np.array([row.tobytes() not in snowy for row in data.dino])], folder)
    default = PhotoAnalyzer([])
    default.weights = folder
    for analyzer in (default, NewHazardAnalyzer(Snow(), folder)):
        for kind, batch in (("snow", snow), ("other undamaged", others)):
            findings = [first for first, *_ in analyzer.analyze(batch)]
            passed = sum(finding.evidence["stage"] == "strong" for finding in findings)
            reported = sum(finding.is_damage for finding in findings)
            print(f"{analyzer.name}, {len(batch)} {kind}: {passed} passed, {reported} reported")
    ungated = zero_shot_heads(Snow(), Cascade(folder))[CAUSE].odds(siglip_features(snow)) > 0
    print(f"photo:snow without a gate, {len(snow)} snow: {ungated.sum()} reported")


def main(data: Path) -> None:
    manifest = data / "photos" / "manifest.csv"
    for hazard in (Wildfire(), Earthquake()):
        with TemporaryDirectory() as folder:
            print_left_out(hazard, manifest, Path(folder))
    with TemporaryDirectory() as folder:
        print_snow(manifest, Path(folder))


if __name__ == "__main__":
    typer.run(main)

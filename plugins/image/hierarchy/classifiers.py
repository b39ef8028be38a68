"""The fitted classifiers as plain arrays, so that they ship without pickle and load at once."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

CLASSIFIERS_FILE = "classifiers.safetensors"
OUTDOOR, PRESENCE, TYPE = "outdoor", "hazard_present", "hazard_type"
GRADED_HAZARDS = ("wind", "flood")

StageScores = dict[str, dict[str, float]]
"""For one photo, each classifier's probability of each of its classes."""


def severity_stage(hazard: str) -> str:
    return f"{hazard}_severity"


@dataclass(frozen=True)
class Classifier:
    """Dense layers with ReLU between them. The last row of each matrix is its bias."""

    classes: list[str]
    layers: list[np.ndarray]
    exclusive: bool
    """Whether a photo has exactly one of the classes, or any number of them."""

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        scores = features
        for depth, layer in enumerate(self.layers):
            scores = (scores.clip(min=0) if depth else scores) @ layer[:-1] + layer[-1]
        if self.exclusive:
            return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        return np.exp(-np.logaddexp(0, -scores))


@dataclass(frozen=True)
class Classifiers:
    """By stage. A stage is missing if the training labels could not teach it."""

    stages: dict[str, Classifier]

    def answers(self, features: np.ndarray) -> list[StageScores]:
        tables = {name: each.probabilities(features) for name, each in self.stages.items()}
        return scores_by_photo(self.stages, tables)

    def write(self, folder: Path) -> None:
        arrays = {
            f"{name}.{depth}": np.ascontiguousarray(layer, np.float16)
            for name, each in self.stages.items()
            for depth, layer in enumerate(each.layers)
        }
        outline = {
            name: (each.classes, len(each.layers), each.exclusive)
            for name, each in self.stages.items()
        }
        save_file(arrays, folder / CLASSIFIERS_FILE, {"stages": json.dumps(outline)})

    @classmethod
    def read(cls, folder: Path) -> Self:
        stages = {}
        with safe_open(folder / CLASSIFIERS_FILE, "numpy") as file:
            for name, (classes, depth, exclusive) in json.loads(file.metadata()["stages"]).items():
                layers = [file.get_tensor(f"{name}.{n}").astype(np.float32) for n in range(depth)]
                stages[name] = Classifier(classes, layers, exclusive)
        return cls(stages)


def scores_by_photo(
    stages: dict[str, Classifier], tables: dict[str, np.ndarray]
) -> list[StageScores]:
    """Turns each stage's table of photos and classes into each photo's answers."""
    columns = [
        [dict(zip(stages[name].classes, row, strict=True)) for row in table.tolist()]
        for name, table in tables.items()
    ]
    return [dict(zip(tables, row, strict=True)) for row in zip(*columns, strict=True)]

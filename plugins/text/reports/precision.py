"""The trial that bfloat16 or int8 must pass before it reads users' posts."""

import csv
from functools import partial
from pathlib import Path

import numpy as np

from damagemap.engine.ml import at_fastest_precision

from .reader import Reader

POSTS = Path(__file__).with_name("data") / "written.csv"
SAMPLES = 200
TOLERANCE = 0.15
"""In log odds. At the threshold, it is 0.04 of probability."""


def fastest_reader(folder: Path, weights_hash: str) -> Reader:
    key = f"text-{weights_hash}"
    return at_fastest_precision(key, partial(Reader, folder), sample_log_odds, TOLERANCE)


def sample_log_odds(reader: Reader) -> np.ndarray:
    with POSTS.open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    readings = reader.read(texts[:: len(texts) // SAMPLES])
    probabilities = np.clip([each.probability for each in readings], 0.01, 0.99)
    return np.log(probabilities / (1 - probabilities))

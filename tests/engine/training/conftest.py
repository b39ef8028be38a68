import csv
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file, save_file

from damagemap.engine import Engine, Hazard, ImageAnalyzer, ModelCard, TextAnalyzer, hookimpl
from damagemap.models import Finding


class Ash(Hazard):
    name = "ash"
    keywords = ("ashfall",)


class Darkness(ImageAnalyzer):
    """Photos darker than a learned level show ash."""

    name = "darkness:ash"

    def __init__(self, trainings):
        self.trainings = trainings

    def load(self):
        self.level = load_file(self.weights / "level.safetensors")["level"] if self.weights else 20

    def analyze(self, batch):
        dark = [photo.pixels(8).mean() < self.level for photo in batch]
        return [[Finding(hazard="ash", probability=0.9)] if each else [] for each in dark]

    def train(self, training):
        self.trainings.append(training)
        lightest = max(e.subject.pixels(8).mean() for e in training.examples if e.labels.damage)
        save_file({"level": np.array([lightest + 20])}, training.folder / "level.safetensors")
        return ModelCard(method="The lightest damaged photo.", limits="Night.")


class Word(TextAnalyzer):
    """Texts that hold a learned word are damage."""

    name = "word"

    def __init__(self, weights, trainings):
        self.weights, self.trainings = weights, trainings

    def load(self):
        self.word = load_file(self.weights / "word.safetensors")["word"].tobytes().decode()

    def analyze(self, batch):
        if any("explode" in text for text in batch):
            raise RuntimeError("boom")
        return [[Finding()] if self.word in text else [] for text in batch]

    def train(self, training):
        self.trainings.append(training)
        save_word(training.options["word"], training.folder)
        return ModelCard(method="One word.")


def save_word(word, folder):
    save_file({"word": np.frombuffer(word.encode(), np.uint8)}, folder / "word.safetensors")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def trainings():
    return []


@pytest.fixture
def toys(tmp_path, trainings):
    shipped = tmp_path / "shipped"
    shipped.mkdir()
    save_word("roof", shipped)

    class Toys:
        @hookimpl
        def register_hazards(self):
            return [Ash()]

        @hookimpl
        def register_image_analyzers(self):
            return [Darkness(trainings)]

        @hookimpl
        def register_text_analyzers(self):
            return [Word(shipped, trainings)]

    return Toys()


@pytest.fixture
def new_engine(toys, monkeypatch):
    """Makes engines, like those of later commands, that have the toy plugins alone."""
    entry = SimpleNamespace(value="toys", load=lambda: toys)
    monkeypatch.setattr("damagemap.engine.plugin.registry.entry_points", lambda group: [entry])
    return Engine


@pytest.fixture
def photo(tmp_path):
    """Writes a photo, unlike any other, of about the given brightness."""
    seeds = count()

    def write(name, brightness=128):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(next(seeds)).integers(-40, 41, (8, 8))
        pixels = (brightness + noise).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).resize((96, 96), Image.Resampling.BICUBIC).save(path)
        return path

    return write


@pytest.fixture
def sheet(tmp_path):
    def write(header, *rows, name="labels.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        return tmp_path / name

    return write

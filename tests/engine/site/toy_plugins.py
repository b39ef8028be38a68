"""Analyzers that are quick and predictable, installed as a stranger's would be."""

import os
import signal
import time

import numpy as np

from damagemap.engine import ImageAnalyzer, Settings, TextAnalyzer, features_of, hookimpl
from damagemap.models import Finding


class ToySettings(Settings):
    word: str = "flooded"


class ToyText(TextAnalyzer):
    name = "toy-text"
    settings = ToySettings()

    def analyze(self, batch):
        if any("poison" in text for text in batch):
            os.kill(os.getpid(), signal.SIGKILL)
        if any("explode" in text for text in batch):
            raise RuntimeError("cannot read this")
        found = Finding(hazard="flood", damage_type="building", probability=0.8)
        clean = Finding(severity="none", probability=0.1)
        return [[found if self.settings.word in text else clean] for text in batch]


class ToyPhoto(ImageAnalyzer):
    name = "toy-photo"
    decoded = 0

    def analyze(self, batch):
        # Gives a test time to interrupt the run.
        time.sleep(float(os.environ.get("TOY_PAUSE_S", 0)))
        found = Finding(hazard="flood", severity="severe", probability=0.9, heatmap=[[0, 1]])
        colours = features_of(batch, "colour", self.mean_colours)
        return [[found] if blue > red else [] for red, _, blue in colours]

    def mean_colours(self, photos):
        self.decoded += len(photos)
        return np.array([photo.pixels(8).mean(axis=(0, 1)) for photo in photos])


@hookimpl
def register_text_analyzers():
    return [ToyText()]


@hookimpl
def register_image_analyzers():
    return [ToyPhoto()]

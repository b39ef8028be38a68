import numpy as np
import pytest

from damagemap.engine import ImageAnalyzer, features_of
from damagemap.engine.photos.feature_cache import cached_photo
from damagemap.engine.util import devices


@pytest.fixture
def on(monkeypatch):
    return lambda device: monkeypatch.setattr(devices, "torch_device", lambda: device)


def feature(photo, computed):
    return features_of([photo], "toy", lambda _: np.array([[computed]])).item()


def test_stored_features_serve_only_the_kind_of_device_that_made_them(
    on, run_with, write_photo, engine
):
    photo, seen = write_photo("a.jpg"), []

    class Toy(ImageAnalyzer):
        name = "toy"

        def analyze(self, batch):
            seen.append(feature(batch[0], len(seen)))
            return [[]]

    for number, device in enumerate(["cpu", "cuda:0", "cpu", "cuda:1"]):
        on(device)
        Toy.version = str(number)
        run_with([Toy()], photo)

    assert seen == [0, 1, 0, 1]
    assert engine.sql("SELECT key FROM photo_features ORDER BY 1") == [
        ("toy",),
        ("toy@device=cuda",),
    ]


def test_so_do_cached_ones(on, write_photo, tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path))
    photo, seen = cached_photo(write_photo("a.jpg")), []
    for device in ("cpu", "mps", "cpu"):
        on(device)
        seen.append(feature(photo, len(seen)))
    assert (seen, list(photo.features)) == ([0, 1, 0], ["toy"])

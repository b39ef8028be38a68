from importlib.resources import files
from pathlib import Path

import pytest

from damagemap.engine import Photo


@pytest.fixture(scope="session")
def demo_folder():
    return Path(str(files("damagemap.engine") / "demo" / "photos"))


@pytest.fixture
def demo(demo_folder):
    """The bundled photos by name, with no features yet."""
    return {path.stem: Photo.from_file(path) for path in sorted(demo_folder.glob("*.jpg"))}


@pytest.fixture
def without_pixels():
    """A photo of which only the stored features can be had."""

    def refuse():
        raise AssertionError("the photo was read again")

    return lambda photo: Photo(photo.sha256, refuse, dict(photo.features))

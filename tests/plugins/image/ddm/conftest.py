import pytest

from damagemap.engine import Photo
from damagemap.engine.photos.calibration import PHOTOS
from damagemap.plugins.image.ddm.analyzer import DamageDetectionMap
from damagemap.plugins.image.ddm.model import NETWORK_FILE


@pytest.fixture
def bundled():
    return {path.stem: Photo.from_file(path) for path in sorted(PHOTOS.glob("*.jpg"))}


@pytest.fixture(scope="module")
def shipped():
    from damagemap.plugins.image.ddm.vgg import load_vgg

    return load_vgg(DamageDetectionMap.weights / NETWORK_FILE)

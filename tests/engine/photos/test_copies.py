from importlib.resources import files
from io import BytesIO

import imagehash
import numpy as np
import pytest
from PIL import Image

from damagemap.engine.photos.decode import decode
from damagemap.engine.photos.near_duplicates import VIEWS, group_copies, perceptual_hashes

ORIGINALS = sorted((files("damagemap.engine") / "demo" / "photos").glob("*.jpg"))


def hashes(image, quality=90):
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return perceptual_hashes(decode(file.getvalue()))


def cropped(image, left, top, right, bottom):
    width, height = image.size
    return image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


@pytest.mark.parametrize(
    "copy",
    [
        lambda image: hashes(image.reduce(3)),
        lambda image: hashes(image, quality=20),
        lambda image: hashes(cropped(image, 0.06, 0.06, 0.06, 0.06)),
        lambda image: hashes(cropped(image, 0, 0, 0, 0.08)),
    ],
    ids=["resized", "recompressed", "cropped all round", "cropped below"],
)
@pytest.mark.parametrize("fewest_to_index", [2, 1000])
def test_copies_join_their_original_whichever_comes_first(copy, fewest_to_index, monkeypatch):
    monkeypatch.setattr("damagemap.engine.photos.near_duplicates.MIN_TO_INDEX", fewest_to_index)
    originals = [hashes(Image.open(path)) for path in ORIGINALS]
    copies = [copy(Image.open(path)) for path in ORIGINALS]

    assert group_copies(originals + copies) == [0, 1, 2, 3, 4, 5] * 2
    assert group_copies(copies + originals) == [0, 1, 2, 3, 4, 5] * 2


def test_the_hashes_are_imagehashs_as_are_those_already_stored():
    flat = [Image.new("RGB", (50, 50), "white"), Image.linear_gradient("L")]
    for image in [*flat, *(decode(path.read_bytes()) for path in ORIGINALS)]:
        grey, bits = image.convert("L").resize((96, 96), Image.Resampling.BILINEAR), []
        for left, top, right, bottom in VIEWS:
            box = (left * 96, top * 96, (1 - right) * 96, (1 - bottom) * 96)
            view = grey.resize((32, 32), Image.Resampling.BILINEAR, box)
            bits += [imagehash.phash(view).hash, imagehash.dhash(view).hash]
        assert perceptual_hashes(image).tobytes() == np.packbits(bits).tobytes()

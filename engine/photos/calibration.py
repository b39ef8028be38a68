"""Pictures for measuring a network's ranges, on a computer that has no data but the demo's."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from .decode import decode

PHOTOS = Path(__file__).parent.parent / "demo" / "photos"


def calibration_pictures(side: int = 224, count: int = 24) -> np.ndarray:
    """The bundled photos and varied crops of them, always the same, shaped like `Photo.pixels`."""
    photos = [decode(path.read_bytes(), 2 * side) for path in sorted(PHOTOS.glob("*.jpg"))]
    random = np.random.default_rng(0)
    pictures = photos + [_vary(photos[n % len(photos)], random) for n in range(count - len(photos))]
    squares = (each.resize((side, side), Image.Resampling.BILINEAR) for each in pictures[:count])
    return np.stack([np.asarray(square) for square in squares])


def _vary(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    size = np.array(photo.size) * random.uniform(0.35, 0.9, 2)
    corner = (photo.size - size) * random.random(2)
    picture = photo.crop((*corner, *(corner + size)))
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = enhancer(picture).enhance(random.uniform(0.6, 1.4))
    # Posts often hold screenshots, whose hard white edges no photo has.
    return (
        ImageOps.expand(picture, picture.width // 6, "white") if random.random() < 0.25 else picture
    )

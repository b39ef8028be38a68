"""Stores a finding's heat map, and draws it over the photo."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

OPACITY = 0.6


def heatmap_png(heatmap: Sequence[Sequence[float]]) -> bytes:
    encoded = BytesIO()
    Image.fromarray(np.rint(np.array(heatmap) * 255).astype(np.uint8)).save(encoded, "PNG")
    return encoded.getvalue()


def overlay(image: Image.Image, heatmap_png: bytes) -> Image.Image:
    """The photo, tinted from yellow to red where the damage is."""
    heat = Image.open(BytesIO(heatmap_png)).resize(image.size, Image.Resampling.BICUBIC)
    colours = ImageOps.colorize(heat, black="#ffff66", mid="#ff9900", white="#d7001e")
    alpha = heat.point(lambda level: round(min(255, 2 * level) * OPACITY))
    return Image.composite(colours, image, alpha)

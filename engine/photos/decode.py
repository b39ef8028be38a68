"""The one way from a file's bytes to pixels."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from ..util.errors import PhotoError
from ..util.limits import check_size

MAX_PIXELS = 128_000_000
ANALYSIS_SIDE = 224
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")

log = logging.getLogger(__name__)
register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise PhotoError("no such file")
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise PhotoError(error.strerror) from error


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    """The picture with only its header read. Any fault in the block is a `PhotoError`."""
    try:
        image = Image.open(BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except UnidentifiedImageError as error:
        raise PhotoError(f"not a picture in {', '.join(FORMATS)}") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(f"more than the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise PhotoError(f"damaged picture: {error}") from error


def decode(data: bytes, side: int = ANALYSIS_SIDE) -> Image.Image:
    """Upright sRGB pixels, reduced by a whole factor that keeps both sides at least `side`."""
    with opened(data) as image:
        image.draft(None, (side, side))
        image.load()
        _turn_upright(image)
        profile = image.info.get("icc_profile")
        image = _eight_bit(image)
        if (factor := min(image.size) // side) > 1:
            image = image.reduce(factor)
        return _to_srgb(image, profile)


def _turn_upright(image: Image.Image) -> None:
    try:
        ImageOps.exif_transpose(image, in_place=True)
    except Exception as error:  # Pillow raises many kinds on malformed EXIF.
        log.warning("A photo's orientation is unreadable, so it stays as stored: %s", error)


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, dtype=np.float32)
        white = 1 if values.max() <= 1 else 255 if values.max() <= 255 else 65535
        return Image.fromarray((values * (255 / white)).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    # Most embedded profiles are sRGB already, and converting costs more than decoding.
    if profile and b"sRGB" not in profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            return (
                ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB") or image
            )
        except ImageCms.PyCMSError as error:
            log.warning("A photo's colour profile is unusable, so it is read as sRGB: %s", error)
    return image.convert("RGB")

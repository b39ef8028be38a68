import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms

from damagemap.engine.photos.decode import decode
from damagemap.engine.util import PhotoError


def encoded(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_a_large_photo_is_reduced_but_stays_big_enough(kind):
    image = decode(encoded(Image.new("RGB", (1200, 900), (200, 40, 40)), kind))

    assert image.size == (300, 225)
    assert image.getpixel((9, 9)) == pytest.approx((200, 40, 40), abs=4)


def test_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6

    assert decode(encoded(Image.new("RGB", (60, 20)), "JPEG", exif=exif)).size == (20, 60)


def test_malformed_exif_keeps_the_pixels():
    data = encoded(Image.new("RGB", (60, 20)), "PNG", exif=b"Exif\0\0not a TIFF header")

    assert decode(data).size == (60, 20)


def test_a_truncated_file_is_a_failure():
    noise = np.random.default_rng(0).integers(0, 255, (200, 200, 3), dtype=np.uint8)

    with pytest.raises(PhotoError, match="damaged"):
        decode(encoded(Image.fromarray(noise), "JPEG")[:5000])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_000, 60_000])
def test_huge_dimensions_are_refused_before_decoding(side):
    small = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]

    with pytest.raises(PhotoError, match="megapixels"):
        decode(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.fromarray(np.full((9, 9), 32768, np.uint16)), "PNG", (127, 127, 127)),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
    ],
)
def test_unusual_modes_keep_their_colour(image, kind, colour):
    assert decode(encoded(image, kind)).getpixel((4, 4)) == pytest.approx(colour, abs=2)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")

    image = decode(encoded(Image.new("RGB", (9, 9), "red"), "PNG", icc_profile=swapped))

    assert image.getpixel((4, 4)) == pytest.approx((0, 0, 255), abs=3)

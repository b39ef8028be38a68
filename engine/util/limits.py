"""Limits on input, each well above what people really bring."""

from .errors import InputError, PhotoError

# A page of 500 tweets with every expansion, which is one JSON record, takes about 2 million.
MAX_RECORD_CHARACTERS = 16_000_000
# Excel's own limit is 32,767.
MAX_CELL_CHARACTERS = 1_000_000
MAX_PHOTO_BYTES = 64 * 2**20
MAX_VIDEO_BYTES = 2**30
MAX_VIDEO_SECONDS = 15 * 60
# A frame of 4K has 8.3 million.
MAX_VIDEO_PIXELS = 10_000_000
MAX_WORKBOOK_BYTES = 2**30
# Real exports shrink 5 to 30 times.
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE_BYTES = 32 * 2**20

RECORD_TOO_LONG = f"a record is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters"


def check_expansion(packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(EXPANSION_ALLOWANCE_BYTES, MAX_EXPANSION * packed_bytes):
        raise InputError(
            f"expands to more than the limit of {MAX_EXPANSION} times its size; "
            "if you trust it, unpack it first"
        )


def check_size(size: int) -> None:
    if size > MAX_PHOTO_BYTES:
        raise PhotoError(f"larger than the limit of {MAX_PHOTO_BYTES // 2**20} MB")


def check_video_size(size: int) -> None:
    if size > MAX_VIDEO_BYTES:
        raise PhotoError(f"a video larger than the limit of {MAX_VIDEO_BYTES // 2**30} GB")

"""Why a file or a record cannot be read."""

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from ..util.errors import InputError

Item = TypeVar("Item")

NOT_UNICODE = "the text is not in the encoding of the rest of the file; save it as UTF-8"


def is_undecoded(text: str) -> bool:
    """Whether text from `InputFile.open_text` holds bytes that were not characters."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def readable_start(items: Iterable[Item], count: int) -> list[Item]:
    """The first items, for recognising a file. A fault among them is met again when it is read."""
    start: list[Item] = []
    try:
        start.extend(islice(items, count))
    except (InputError, OSError):
        if not start:
            raise
    return start

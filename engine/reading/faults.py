"""Why a file or a record cannot be read."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeVar

from ..errors import DamagemapError, describe

Item = TypeVar("Item")

NOT_UNICODE = "the text is not UTF-8 or UTF-16; save the file as UTF-8 (in Excel: CSV UTF-8)"


class InputError(DamagemapError, ValueError):
    """A file or a record that cannot be read. The message is the cause, without the place."""


def cause_of(error: BaseException) -> str:
    if isinstance(error, KeyError):
        return f"the field {error} is missing"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return describe(error)


def as_object(record: Any) -> dict[str, Any]:
    """A record of `InputFile.json_records`, or the reason why it is no JSON object."""
    if not isinstance(record, dict):
        raise record if isinstance(record, InputError) else InputError("not a JSON object")
    return record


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

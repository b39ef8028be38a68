"""The part of a file that a watch has yet to read."""

from dataclasses import dataclass
from typing import NamedTuple

LINE_ENDS = ("\n", "\r")


class NotOnlyNewRows(Exception):
    """A tail has rows that cannot be matched without the rest of their file."""


class Bookmark(NamedTuple):
    """The start of a line on which a record may start."""

    offset: int = 0
    line: int = 1


@dataclass
class Tail:
    start: Bookmark
    size: int
    """In bytes. What is written to the file meanwhile is not read."""
    is_growing: bool
    """Whether an unfinished last row is to be left for later."""
    reached: Bookmark | None = None
    """Where the next reading can resume, if the file's reader can."""

    def reach(self, line: int, unfinished: str, encoding: str) -> None:
        """Note the end of the last whole record. `unfinished` is the text after it."""
        byte_order_mark = "".encode(encoding)
        left = len(unfinished.encode(encoding, "surrogateescape")) - len(byte_order_mark)
        self.reached = Bookmark(self.size - left, line)

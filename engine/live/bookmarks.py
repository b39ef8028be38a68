"""How far each watched file of lines has been read."""

from hashlib import sha256
from typing import NamedTuple, cast

from ..ingest.files import LocalFile
from ..ingest.sheet_finder import MAX_COMPARED_ROWS
from ..ingest.tail import Bookmark, Tail

HASHED_BYTES = 2**20


class Reading(NamedTuple):
    """Where a reading ended. It holds for as long as the file starts with the same bytes."""

    offset: int
    line: int
    size: int
    checksum: str
    encoding: str


class Bookmarks:
    """Rows that were stored while their file was growing are read again once it has settled.

    Only then are its faults reported, and the photos that came with it linked.
    """

    def __init__(self, settled: dict[str, Reading], options: str) -> None:
        self.settled, self._options = settled, options
        self._growing: dict[str, Reading] = {}
        self._checksums: dict[str, str] = {}

    def open(self, file: LocalFile, size: int, is_growing: bool) -> None:
        """Give the file its tail: all of it, unless it has only been added to."""
        path = file.location
        file.tail = Tail(Bookmark(), size, is_growing)
        earlier = [self.settled.get(path), self._growing.get(path) if is_growing else None]
        hasher = sha256(self._options.encode())
        with file.open() as stream:

            def checksum(end: int) -> str:
                while chunk := stream.read(min(HASHED_BYTES, end - stream.tell())):
                    hasher.update(chunk)
                return hasher.hexdigest()

            for last in sorted(filter(None, earlier), key=lambda reading: reading.size):
                if checksum(last.size) == last.checksum and last.encoding == file.encoding:
                    file.tail.start = Bookmark(last.offset, last.line)
            self._checksums[path] = checksum(size)

    def close(self, file: LocalFile) -> None:
        """Note how far the file has been stored."""
        tail = cast(Tail, file.tail)
        path, readings = file.location, self._growing if tail.is_growing else self.settled
        checksum = self._checksums.pop(path)
        self._growing.pop(path, None)
        readings.pop(path, None)
        if not tail.reached or file.is_provisional or file.encoding.lower().startswith("utf-16"):
            return
        # A short file may be a new version of a sheet, whose rows are matched by their content.
        if tail.start.offset or not tail.is_growing or tail.reached.line > MAX_COMPARED_ROWS:
            readings[path] = Reading(*tail.reached, tail.size, checksum, file.encoding)

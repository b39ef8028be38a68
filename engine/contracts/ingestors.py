"""Ingestors turn files and folders into posts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from damagemap.models import Deletion, Post, Rejected

from .plugin import Plugin

if TYPE_CHECKING:
    from ..reading.files import InputFile

Incoming = Post | Rejected | Deletion
# What code raises on data of the wrong shape.
RECORD_FAULTS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


class Ingestor(Plugin, ABC):
    """Reads one format. Set `name` and `suffixes`, and write `read`."""

    suffixes: tuple[str, ...] = ()
    """In lower case, such as `.kml`."""
    rank: int = 50
    """Of those that accept a file, the highest reads it. The built-in ones rank lower."""

    def accepts(self, file: InputFile) -> bool:
        """Whether this is the ingestor's format. `file.head` is the start of the text."""
        return file.suffix in self.suffixes

    @abstractmethod
    def read(self, file: InputFile) -> Iterable[Incoming]:
        """Yield the posts, and `file.reject(place, cause)` for each bad record.

        Photo paths may be relative to the file. An exception ends this file, and no other.
        """

    def irrelevant(self, names: Sequence[str]) -> Iterable[str]:
        """Those of a folder's files that belong to an export in this format but hold no posts."""
        return ()


class JsonIngestor(Ingestor):
    """Reads JSON records in any layout. Write `recognises` and `convert`."""

    @abstractmethod
    def recognises(self, record: dict[str, Any]) -> bool:
        """Whether a record is of this format. One such among a file's first is enough."""

    def split(self, record: dict[str, Any]) -> Iterable[dict[str, Any]]:
        """The items of a record that is a page of several."""
        return (record,)

    @abstractmethod
    def convert(self, item: dict[str, Any]) -> Post | Deletion:
        """Raise `ValueError` to set the item aside."""

    def accepts(self, file: InputFile) -> bool:
        return any(map(self.recognises, file.json_sample))

    def read(self, file: InputFile) -> Iterator[Incoming]:
        for place, record in file.json_records():
            yield from self.read_record(record, str(file), place)

    def read_record(self, record: Any, origin: str, place: str) -> Iterator[Incoming]:
        """A record's posts, with a `Rejected` for each that is bad. Feeds use this too."""
        from ..reading.faults import as_object, cause_of

        try:
            items = list(self.split(as_object(record)))
        except RECORD_FAULTS as error:
            yield Rejected(file=origin, place=place, cause=cause_of(error))
            return
        for number, item in enumerate(items, 1):
            try:
                yield self.convert(item)
            except RECORD_FAULTS as error:
                where = f"{place}, post {number}" if len(items) > 1 else place
                yield Rejected(file=origin, place=where, cause=cause_of(error))

"""Ingestors turn files and folders into posts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfo

from damagemap.models import Deletion, Post, PostBatch, Rejected, SheetSummary

from ..util.errors import InputError, cause_of
from ..util.links import VIDEO_SUFFIXES as VIDEO_SUFFIXES
from .base import Plugin

Incoming = Post | Rejected | Deletion | SheetSummary
# What code raises on data of the wrong shape.
RECORD_FAULTS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


PHOTO_SUFFIXES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".gif", ".tif", ".tiff",
    ".bmp",
)  # fmt: skip
MEDIA_SUFFIXES = PHOTO_SUFFIXES + VIDEO_SUFFIXES


class InputFile(ABC):
    """A file to read. It may be gzipped or inside a .zip, so use `open`, not `path`, to read it."""

    path: Path
    container: Any
    """The folder or archive that holds it, with a `name` and a `root`."""
    name: str
    """Without any `.gz`."""
    suffix: str
    timezone: ZoneInfo
    columns: Mapping[str, str]
    """The user's own header for each field that has an unusual one."""
    keep: Sequence[str] = ()
    """The headers whose cells go into `Post.kept`."""
    remembered: Collection[str] = ()
    """Those headers of `columns` and `keep` that an earlier run named. A sheet may lack them."""
    trusted: bool = False
    """Whether the rows' own grades will stand, so that one that cannot be read is a fault."""
    is_provisional: bool = False
    """Set by a reader that may read these rows differently once more follow them."""

    @property
    @abstractmethod
    def head(self) -> str:
        """The start of the text, for recognising a format."""

    @property
    @abstractmethod
    def encoding(self) -> str:
        """That of the text, as detected."""

    @property
    @abstractmethod
    def json_sample(self) -> list[dict[str, Any]]:
        """The first few JSON objects. Empty for a file that is not JSON."""

    @property
    @abstractmethod
    def is_json(self) -> bool: ...

    @abstractmethod
    def neighbour(self, path: Path) -> InputFile:
        """Another file of the same folder or archive."""

    @abstractmethod
    def open(self) -> AbstractContextManager[IO[bytes]]:
        """The unpacked bytes, from the start."""

    @abstractmethod
    def open_text(self) -> AbstractContextManager[IO[str]]:
        """The decoded text. Line ends are left as they are."""

    @abstractmethod
    def json_records(
        self, under: str | None = None, resume: bool = False
    ) -> Iterator[tuple[str, Any]]:
        """Each record and its place, from JSON Lines, an array or a document, streamed.

        A record that cannot be parsed comes as an `InputError`, in place of its value. With
        `under`, the records are those that the file's one object lists under that key. With
        `resume`, the lines that a watch has read already are left out.
        """

    @abstractmethod
    def photo(self, reference: str) -> str:
        """A link as it is, or a path relative to this file as an absolute one.

        Raises `InputError` for a path that leads out of the input's folder.
        """

    @abstractmethod
    def has(self, photo: str) -> bool:
        """Whether there is a file at a path that `photo` gave."""

    def reject(self, place: str, cause: str | BaseException, **known: str | None) -> Rejected:
        """Set a record aside. `place` is such as `line 12`; `known` are fields of `Rejected`."""
        reason = cause if isinstance(cause, str) else cause_of(cause)
        return Rejected(file=str(self), place=place, cause=reason[:500], **known)


def as_object(record: Any) -> dict[str, Any]:
    """A record of `InputFile.json_records`, or the reason why it is no JSON object."""
    if not isinstance(record, dict):
        raise record if isinstance(record, InputError) else InputError("not a JSON object")
    return record


def unbatched(records: Iterable[Incoming | PostBatch]) -> Iterator[Incoming]:
    for record in records:
        yield from record.posts() if isinstance(record, PostBatch) else (record,)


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

    def read_batches(self, file: InputFile) -> Iterable[Incoming | PostBatch]:
        """What the engine calls: the records of `read`, with any of the posts in batches."""
        return self.read(file)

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
        for place, record in file.json_records(resume=True):
            yield from self.read_record(record, str(file), place)

    def read_record(self, record: Any, origin: str, place: str) -> Iterator[Incoming]:
        """A record's posts, with a `Rejected` for each that is bad. Feeds use this too."""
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

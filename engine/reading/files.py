"""One input file, wherever it lies and however it is packed."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import unquote
from zipfile import BadZipFile
from zoneinfo import ZoneInfo

from damagemap.models import Rejected

from .containers import Folder
from .faults import InputError, cause_of, readable_start
from .json_records import json_records
from .limits import check_expansion

if TYPE_CHECKING:
    from ..photos.exif import Exif

PHOTO_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".heic",
    ".heif",
    ".gif",
    ".tif",
    ".tiff",
    ".bmp",
)
HEAD_CHARACTERS = 4096
SAMPLE_RECORDS = 20
_GZIP_MARK = b"\x1f\x8b"
_FILE_URL = re.compile(r"^file:(//(localhost)?)?(/(?=[a-z]:))?", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://|data:", re.IGNORECASE)
UTC = ZoneInfo("UTC")


def is_link(photo: str) -> bool:
    return photo[:8].lower().startswith(("http://", "https://"))


class InputFile:
    """A file to read. It may be gzipped or inside a .zip, so use `open`, not `path`, to read it."""

    def __init__(
        self,
        path: Path,
        container: Folder | None = None,
        *,
        timezone: ZoneInfo = UTC,
        columns: Mapping[str, str] | None = None,
        allow_outside_files: bool = False,
    ) -> None:
        self.container = container or Folder(path.parent)
        self.path = path if container else self.container.root / path.name
        self.name = re.sub(r"(?i)\.gz$", "", path.name)
        """Without any `.gz`."""
        self.suffix = Path(self.name).suffix.lower()
        self.timezone = timezone
        self.columns = columns or {}
        """The user's own header for each field that has an unusual one."""
        self._allow_outside_files = allow_outside_files

    def __str__(self) -> str:
        return self.container.label(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, from the start."""
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.container.open(self.path))
            if stream.peek(2).startswith(_GZIP_MARK):
                check_expansion(*self._gzip_sizes)
                stream = stack.enter_context(gzip.open(stream))
            yield io.BufferedReader(_Unpacking(stream))

    @cached_property
    def _gzip_sizes(self) -> tuple[int, int]:
        """Packed and unpacked bytes, up to the end or to where the expansion passes its limit.

        A .gz does not state its size reliably, and unpacking is far quicker than parsing.
        """
        packed_bytes = unpacked_bytes = 0
        whole = self.container.packed_size(self.path)
        with self.container.open(self.path) as raw, gzip.open(raw) as stream, suppress(InputError):
            while chunk := _Unpacking(stream).read(2**18):
                packed_bytes = min(raw.tell(), whole)
                unpacked_bytes += len(chunk)
                check_expansion(packed_bytes, unpacked_bytes)
        return packed_bytes, unpacked_bytes

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """UTF-8 or, after its byte-order mark, UTF-16. Line ends are left as they are."""
        stream: Any
        with self.open() as stream:
            wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            encoding, errors = ("utf-16", "replace") if wide else ("utf-8-sig", "surrogateescape")
            yield io.TextIOWrapper(stream, encoding, errors, newline="")

    @cached_property
    def head(self) -> str:
        """The start of the text, for recognising a format."""
        with self.open_text() as text:
            return "".join(readable_start(iter(lambda: text.read(64), ""), HEAD_CHARACTERS // 64))

    def json_records(self) -> Iterator[tuple[str, Any]]:
        """Each record and its place, from JSON Lines, an array or a document, streamed.

        A record that cannot be parsed comes as an `InputError`, in place of its value.
        """
        with self.open_text() as text:
            yield from json_records(text, self.head)

    @cached_property
    def json_sample(self) -> list[dict[str, Any]]:
        """The first few JSON objects. Empty for a file that is not JSON."""
        if not self.is_json:
            return []
        start = readable_start(self.json_records(), SAMPLE_RECORDS)
        return [record for _, record in start if isinstance(record, dict)]

    @property
    def is_json(self) -> bool:
        named = self.suffix in (".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".js")
        return named or bool(re.match(r'\s*(\[\s*)?\{\s*"', self.head))

    def photo(self, reference: str) -> str:
        """A link as it is, or a path relative to this file as an absolute one.

        Raises `InputError` for a path that leads out of the input's folder.
        """
        if is_link(reference):
            return reference
        written = reference
        if _FILE_URL.match(reference):
            written = unquote(_FILE_URL.sub("", reference))
        elif _OTHER_SCHEME.match(reference):
            raise InputError(f"the photo {reference[:100]!r} is not a path or an http(s) link")
        path = self.path.parent / written.replace("\\", "/")
        real = Path(os.path.realpath(path))
        if not (self._allow_outside_files or real.is_relative_to(self.container.root)):
            raise InputError(
                f"the photo {reference!r} lies outside the input's folder; "
                "pass --allow-outside-files if you trust the file"
            )
        return str(real)

    def exif(self) -> "Exif":
        """The time and place that a camera wrote into this file, if it is a photo."""
        from ..photos.decoding import MAX_BYTES
        from ..photos.exif import read_exif

        with self.open() as stream:
            return read_exif(stream.read(MAX_BYTES))

    def reject(self, place: str, cause: str | BaseException) -> Rejected:
        """Set a record aside. `place` is such as `line 12`."""
        reason = cause if isinstance(cause, str) else cause_of(cause)
        return Rejected(file=str(self), place=place, cause=reason[:500])


class _Unpacking(io.RawIOBase):
    """Passes on all the bytes that come before any damage to an archive, and then names it."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile) as error:
            raise InputError(f"the archive is damaged or cut short: {error}") from error

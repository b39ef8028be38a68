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
from typing import IO, Any
from urllib.parse import unquote
from zipfile import BadZipFile
from zoneinfo import ZoneInfo

from ..plugin.ingestors import InputFile
from ..util.errors import InputError
from ..util.limits import check_expansion
from ..util.links import is_link
from .containers import Folder
from .errors import readable_start
from .json_records import json_records

HEAD_CHARACTERS = 4096
SAMPLE_RECORDS = 20
_GZIP_MARK = b"\x1f\x8b"
_FILE_URL = re.compile(r"^file:(//(localhost)?)?(/(?=[a-z]:))?", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://|data:", re.IGNORECASE)
UTC = ZoneInfo("UTC")


class LocalFile(InputFile):
    """A file in a folder or a .zip."""

    container: Folder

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
        self.suffix = Path(self.name).suffix.lower()
        self.timezone = timezone
        self.columns = columns or {}
        self._allow_outside_files = allow_outside_files

    def __str__(self) -> str:
        return self.container.label(self.path)

    def neighbour(self, path: Path) -> InputFile:
        return LocalFile(path, self.container)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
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
        with self.open_text() as text:
            return "".join(readable_start(iter(lambda: text.read(64), ""), HEAD_CHARACTERS // 64))

    def json_records(self) -> Iterator[tuple[str, Any]]:
        with self.open_text() as text:
            yield from json_records(text, self.head)

    @cached_property
    def json_sample(self) -> list[dict[str, Any]]:
        if not self.is_json:
            return []
        start = readable_start(self.json_records(), SAMPLE_RECORDS)
        return [record for _, record in start if isinstance(record, dict)]

    @cached_property
    def is_json(self) -> bool:
        named = self.suffix in (".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".js")
        return named or bool(re.match(r'\s*(\[\s*)?\{\s*"', self.head))

    def photo(self, reference: str) -> str:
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

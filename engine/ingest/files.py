"""One input file, wherever it lies and however it is packed."""

import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote
from zipfile import BadZipFile
from zoneinfo import ZoneInfo

import chardet

from ..plugin.ingestors import InputFile
from ..util.errors import InputError
from ..util.limits import check_expansion
from ..util.links import is_link
from .containers import Folder
from .errors import readable_start
from .json_records import json_records
from .tail import Tail

BUFFER_BYTES = 2**16
HEAD_CHARACTERS = 4096
SAMPLE_RECORDS = 20
ENCODING_LINES = 200
# Unicode, and what Excel saves on Windows. Each rarer one would be mistaken for these more often.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp874", "cp932", "cp949", "gb18030", "big5", *(f"cp{page}" for page in range(1250, 1259))),
)
# Where form servers put the files that a sheet names without a folder.
_MEDIA_FOLDER = re.compile(r"(.*[ _-])?(media|attachments|photos|fotos|images)", re.IGNORECASE)
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}
_FILE_URL = re.compile(r"^file:(//(localhost)?)?(/(?=[a-z]:))?", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://|data:", re.IGNORECASE)
UTC = ZoneInfo("UTC")


class LocalFile(InputFile):
    """A file in a folder or a .zip."""

    container: Folder
    tail: Tail | None = None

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
        self.name = re.sub(r"(?i)\.[gx]z$", "", path.name)
        self.suffix = Path(self.name).suffix.lower()
        self.timezone = timezone
        self.columns = columns or {}
        self._allow_outside_files = allow_outside_files

    def __str__(self) -> str:
        return self.container.label(self.path)

    @cached_property
    def location(self) -> str:
        """An absolute path that stays the same when the file, or its archive, is replaced."""
        on_disk = self.container.on_disk(self.path)
        inside = "" if on_disk == self.path else self.path.relative_to(self.container.root)
        return str(on_disk / inside)

    def neighbour(self, path: Path) -> InputFile:
        return LocalFile(path, self.container)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.container.open(self.path))
            if unpack := _UNPACKERS.get(stream.peek(2)[:2]):
                check_expansion(*self._packed_sizes)
                stream = stack.enter_context(unpack(stream))
            size = self.tail.size if self.tail else None
            yield io.BufferedReader(_Unpacking(stream, size), BUFFER_BYTES)

    @cached_property
    def _packed_sizes(self) -> tuple[int, int]:
        """Packed and unpacked bytes, up to the end or to where the expansion passes its limit.

        A .gz does not state its size reliably, and unpacking is far quicker than parsing.
        """
        packed_bytes = unpacked_bytes = 0
        whole = self.container.packed_size(self.path)
        with self.container.open(self.path) as raw, suppress(InputError):
            stream = _UNPACKERS[raw.peek(2)[:2]](raw)  # type: ignore[attr-defined]
            while chunk := _Unpacking(stream).read(2**18):
                packed_bytes = min(raw.tell(), whole)
                unpacked_bytes += len(chunk)
                check_expansion(packed_bytes, unpacked_bytes)
        return packed_bytes, unpacked_bytes

    @cached_property
    def encoding(self) -> str:
        with self.open() as stream:
            sample = b"".join(readable_start(_telling_lines(stream), ENCODING_LINES))
        guesses = chardet.detect_all(sample, include_encodings=ENCODINGS, ignore_threshold=True)
        encoding = max(guesses, key=_likelihood)["encoding"]
        return encoding if encoding and encoding != "ascii" else "utf-8"

    @contextmanager
    def open_text(self, tail: Tail | None = None) -> Iterator[IO[str]]:
        errors = "replace" if self.encoding.upper().startswith("UTF-16") else "surrogateescape"
        with self.open() as stream:
            if tail:
                stream.seek(tail.start.offset)
            yield io.TextIOWrapper(stream, self.encoding, errors, newline="")

    @cached_property
    def head(self) -> str:
        with self.open_text() as text:
            return "".join(readable_start(iter(lambda: text.read(64), ""), HEAD_CHARACTERS // 64))

    def json_records(
        self, under: str | None = None, resume: bool = False
    ) -> Iterator[tuple[str, Any]]:
        tail = self.tail if resume else None
        with self.open_text(tail) as text:
            yield from json_records(text, self.head, under, tail)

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
        if path.name == written and not self.container.holds(path):
            path = self._media.get(written.casefold()) or path
        real = Path(os.path.realpath(path))
        if not (self._allow_outside_files or real.is_relative_to(self.container.root)):
            raise InputError(
                f"the photo {reference!r} lies outside the input's folder; "
                "pass --allow-outside-files if you trust the file"
            )
        return str(real)

    @cached_property
    def _media(self) -> dict[str, Path | None]:
        """The files of the media folders beside this one, by name. None where two share one."""
        found: dict[str, Path | None] = {}
        for path in self.container.files_beside(self.path, _MEDIA_FOLDER.fullmatch):
            name = path.name.casefold()
            found[name] = None if name in found else path
        return found

    def has(self, photo: str) -> bool:
        return self.container.holds(Path(photo))


def _telling_lines(stream: Any) -> Iterator[bytes]:
    """The first line, and those that are not ASCII. The first accent may follow a million rows."""

    def is_telling(data: bytes) -> bool:
        return not data.isascii() or b"\0" in data

    yield stream.readline(HEAD_CHARACTERS)
    while block := stream.read1():
        if not block.endswith(b"\n"):
            with suppress(InputError):
                block += stream.readline(HEAD_CHARACTERS)
        if is_telling(block):
            yield from filter(
                is_telling, iter(partial(io.BytesIO(block).readline, HEAD_CHARACTERS), b"")
            )


def _likelihood(guess: chardet.DetectionDict) -> float:
    """A few accents fit many code pages about as well, and Windows-1252 is by far the commonest."""
    is_western = guess["encoding"] == "Windows-1252"
    return 2 * guess["confidence"] + 0.01 if is_western else guess["confidence"]


class _Unpacking(io.RawIOBase):
    """Passes on all the bytes that come before any damage to an archive, and then names it."""

    def __init__(self, stream: Any, size: int | None = None) -> None:
        self._stream, self._size = stream, size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        if self._size is not None:
            buffer = buffer[: max(0, self._size - self.tell())]
        try:
            return self._stream.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, BadZipFile) as error:
            raise InputError(f"the archive is damaged or cut short: {error}") from error

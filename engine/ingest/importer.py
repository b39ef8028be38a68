"""Reads inputs for the store: marks where each file starts, and applies the sheets' options."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy

from damagemap.models import Event, Post, PostBatch, Rejected

from ..plugin.ingestors import MEDIA_SUFFIXES, Incoming, Ingestor
from ..util.errors import InputError
from .files import LocalFile
from .identity import digest
from .inputs import InputReader, with_video_frames
from .loose_photos import sha256_of
from .options import FileStart, SheetOptions, likeliest_sheet
from .rows import Records, RowsFile
from .sheet_finder import recent_sheets
from .store import LoosePhoto, Storable


class Importer:
    def __init__(
        self,
        database: sqlalchemy.Engine,
        event: Event,
        ingestors: Iterable[Ingestor],
        options: SheetOptions,
        allow_outside_files: bool,
    ) -> None:
        self._database, self._event, self._options = database, event, options
        self._allow_outside_files = allow_outside_files
        self.reader = InputReader(
            ingestors, timezone=event.timezone, allow_outside_files=allow_outside_files
        )

    def read(self, inputs: Sequence[Path | Records]) -> Iterator[Storable]:
        """The records of files, folders and archives, and then those of a program."""
        paths = [each for each in inputs if isinstance(each, Path)]
        # Whatever kept a folder or an archive from being opened may have been put right.
        yield from (FileStart(str(path), str(path.resolve()), is_whole=True) for path in paths)
        yield from self.read_files(entry for path in paths for entry in self.reader.files_in(path))
        for each in inputs:
            if isinstance(each, Path):
                continue
            if each.are_rows:
                name, zone = self._options.source or "rows", self._event.timezone
                with RowsFile(each.items, name, zone, self._allow_outside_files) as file:
                    yield from self.read_files([file])
            else:
                yield FileStart(options=self._options, is_whole=self._options.replace)
                for item in each.items:
                    yield with_video_frames(item) if isinstance(item, Post) else item

    def read_files(
        self, entries: Iterable[LocalFile | Rejected], is_whole: bool = True
    ) -> Iterator[Storable]:
        with self._database.connect() as connection:
            sheets = recent_sheets(connection, self._event.name)
        for entry, records in self.reader.by_file(entries):
            if isinstance(entry, Rejected):
                yield FileStart(entry.file, os.path.realpath(entry.file), is_whole=is_whole)
                yield entry
                continue
            is_photo = entry.suffix in MEDIA_SUFFIXES
            header = _header_hash(entry) if not is_photo else None
            is_tail = bool(entry.tail and entry.tail.start.offset)
            start = FileStart(
                str(entry), entry.location, header, self._options, is_whole and not is_tail, is_tail
            )
            yield start if is_photo else _with_options(entry, start, sheets)
            for record in records:
                yield _as_loose_photo(record) if is_photo else record


def _as_loose_photo(record: Incoming | PostBatch) -> Storable:
    if not (isinstance(record, Post) and record.photos):
        return record
    return LoosePhoto(record, sha256) if (sha256 := sha256_of(record.photos[0])) else record


def _with_options(file: LocalFile, start: FileStart, sheets: Sequence[Any]) -> FileStart:
    """Tell the file's reader the options. The rest of the sheet's wait until its rows match."""
    given = start.options
    if sheet := likeliest_sheet(sheets, file.name, start):
        options = given.over(sheet)
    else:
        # A workbook's header is not known before it is read, so it may be any sheet's.
        unknown = (each for each in sheets if None in (each.header, start.header))
        keep = tuple(dict.fromkeys(name for each in unknown for name in each.keep or ()))
        options = (
            given if given.keep is not None else given.model_copy(update={"keep": keep or None})
        )
    file.columns, file.keep = options.columns, options.keep or ()
    file.trusted = bool(options.trusted)
    named_now = {*given.columns.values(), *(given.keep or ())}
    file.remembered = {*file.columns.values(), *file.keep} - named_now
    read_with = given.model_copy(update={"columns": options.columns, "keep": options.keep})
    return replace(start, options=read_with)


def _header_hash(file: LocalFile) -> bytes | None:
    """None for a file that is not a sheet of text. Its reader names any fault."""
    with suppress(InputError, OSError):
        if not file.is_json and "\0" not in file.head:
            return digest(re.findall(r"\w+", file.head.partition("\n")[0]))
    return None

"""Follows a folder into which exports and photos are dropped."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from os import SEEK_END
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Deletion, Event, Post, Rejected
from damagemap.models.tables import watched_files

from ..core import Engine
from ..db.transactions import write_transaction
from ..ingest.files import LocalFile
from ..ingest.identity import digest
from ..ingest.intake import Intake
from ..ingest.options import SheetOptions
from ..ingest.store import Storable, store
from ..util.errors import DamagemapError

# A file changed more lately than this may still be being written.
SETTLE_S = 2
# So may a sheet whose last line has no end, and a row cut short looks like a whole one.
UNENDED_LINE_SETTLE_S = 60
MAX_COPY_ROUNDS = 12
SHEET_SUFFIXES = (".csv", ".tsv", ".txt")
LINE_SUFFIXES = (*SHEET_SUFFIXES, ".jsonl", ".ndjson", ".json")
MAX_LINE_BYTES = 2**16

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Change:
    entry: LocalFile | Rejected
    path: Path
    version: bytes
    age_s: float

    def is_settled(self) -> bool:
        # A time far in the future comes from a wrong clock, and not from a writer.
        if abs(self.age_s) < SETTLE_S:
            return False
        return not self._unended_line()

    def is_cut_short(self) -> bool:
        """Whether the last line has no end, and lacks cells or a closing quote."""
        if not (last := self._unended_line()):
            return False
        with self.path.open("rb") as file:
            header = file.readline(MAX_LINE_BYTES)
        separator = max(b",;\t|", key=header.count)
        return last.count(separator) < header.count(separator) or last.count(b'"') % 2 == 1

    def _unended_line(self) -> bytes:
        if self.path.suffix.lower() in SHEET_SUFFIXES and abs(self.age_s) < UNENDED_LINE_SETTLE_S:
            with suppress(OSError), self.path.open("rb") as file:
                file.seek(max(0, file.seek(0, SEEK_END) - MAX_LINE_BYTES))
                return re.split(rb"[\r\n]\0?", file.read())[-1]
        return b""


class FollowedFolder:
    """Reads each new or changed file whole. The store works out what changed."""

    def __init__(
        self,
        engine: Engine,
        event: Event,
        folder: Path,
        options: SheetOptions,
        once: bool,
    ) -> None:
        if not folder.is_dir():
            raise DamagemapError(f"{folder} is not a folder. For a file, use 'damagemap run'.")
        self._engine, self._event, self._folder, self._once = engine, event, folder, once
        self._rounds_waited = 0
        self._importer, self._options = engine.importer(event, options), options
        with engine.database.connect() as connection:
            read = select(watched_files.c.version).filter_by(event=event.name)
            self._read = set(connection.scalars(read))

    def __str__(self) -> str:
        return str(self._folder)

    def round(self) -> Iterator[Intake]:
        settled, is_copying = [], False
        for change in self._changes():
            if change.is_settled() or (self._once and not change.is_cut_short()):
                settled.append(change)
            elif change.path.suffix.lower() in LINE_SUFFIXES:
                if self._once:
                    log.warning("%s is still being written; its last row waits.", change.entry)
                yield self._store_all_but_last(change.entry)
            else:
                is_copying = True
        # A sheet and its photos are to be read together, in whichever order they are copied in.
        self._rounds_waited = self._rounds_waited + 1 if settled and is_copying else 0
        if settled and (not is_copying or self._rounds_waited > MAX_COPY_ROUNDS):
            self._rounds_waited = 0
            yield self._store_settled(settled)

    def _changes(self) -> Iterator[_Change]:
        for entry in self._importer.reader.files_in(self._folder):
            if isinstance(entry, Rejected):
                path = Path(entry.file)
            else:
                path = entry.container.on_disk(entry.path)
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            version = digest(str(path.absolute()), status.st_size, status.st_mtime_ns)
            if self._read.isdisjoint((version, self._with_options(version))):
                # A copy may keep its original's mtime. Windows gives the creation as ctime.
                age_s = time.time() - max(status.st_mtime, status.st_ctime)
                yield _Change(entry, path, version, age_s)

    def _with_options(self, version: bytes) -> bytes:
        return digest(version, self._options.model_dump_json())

    def _store_all_but_last(self, growing: LocalFile | Rejected) -> Intake:
        records = _all_but_last(self._importer.read_files([growing], is_whole=False))
        return store(self._engine.database, self._event, records)

    def _store_settled(self, changes: list[_Change]) -> Intake:
        records = self._importer.read_files(change.entry for change in changes)
        intake = store(self._engine.database, self._event, records)
        versions = {change.version for change in changes}
        # After a rejection, a start with other options reads the files again.
        if intake.rejected:
            versions = set(map(self._with_options, versions))
        rows = [{"event": self._event.name, "version": version} for version in versions]
        with write_transaction(self._engine.database) as connection:
            connection.execute(insert(watched_files).on_conflict_do_nothing(), rows)
        self._read |= versions
        return intake


def _all_but_last(records: Iterator[Storable]) -> Iterator[Storable]:
    """Leaves out rejections too: a file's faults are reported once it is whole."""
    yield next(records)  # The start of the file.
    rows = (each for each in records if isinstance(each, Post | Deletion | Rejected))
    yield from (row for row, _ in pairwise(rows) if not isinstance(row, Rejected))

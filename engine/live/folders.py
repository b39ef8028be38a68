"""Follows a folder into which exports and photos are dropped."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from os import SEEK_END
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Event, Rejected, SheetSummary
from damagemap.models.tables import watched_files

from ..core import Engine
from ..db.transactions import write_transaction
from ..ingest.files import LocalFile
from ..ingest.identity import digest
from ..ingest.inputs import InputReader
from ..ingest.store import Intake
from ..util.errors import DamagemapError

# A file changed more lately than this may still be being written.
SETTLE_S = 2
# So may a sheet whose last line has no end, and a row cut short looks like a whole one.
UNENDED_LINE_SETTLE_S = 60
MAX_COPY_ROUNDS = 12
SHEET_SUFFIXES = (".csv", ".tsv", ".txt")
LINE_SUFFIXES = (*SHEET_SUFFIXES, ".jsonl", ".ndjson", ".json")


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
        if self.path.suffix.lower() in SHEET_SUFFIXES and abs(self.age_s) < UNENDED_LINE_SETTLE_S:
            with suppress(OSError), self.path.open("rb") as file:
                file.seek(-1, SEEK_END)
                return file.read() in (b"\n", b"\r", b"\0")
        return True


class FollowedFolder:
    """Reads each new or changed file whole. The store drops what it already has."""

    def __init__(
        self,
        engine: Engine,
        event: Event,
        folder: Path,
        columns: Mapping[str, str] | None,
        once: bool,
    ) -> None:
        if not folder.is_dir():
            raise DamagemapError(f"{folder} is not a folder. For a file, use 'damagemap run'.")
        self._engine, self._event, self._folder, self._once = engine, event, folder, once
        self._rounds_waited = 0
        self._reader = InputReader(
            engine.registry.ingestors.values(),
            timezone=event.timezone,
            columns=columns,
            allow_outside_files=engine.config.allow_outside_files,
        )
        with engine.database.connect() as connection:
            read = select(watched_files.c.version).filter_by(event=event.name)
            self._read = set(connection.scalars(read))

    def __str__(self) -> str:
        return str(self._folder)

    def round(self) -> Iterator[Intake]:
        settled, is_copying = [], False
        for change in self._changes():
            if self._once or change.is_settled():
                settled.append(change)
            elif change.path.suffix.lower() in LINE_SUFFIXES:
                yield self._store_all_but_last(change.entry)
            else:
                is_copying = True
        # A sheet and its photos are to be read together, in whichever order they are copied in.
        self._rounds_waited = self._rounds_waited + 1 if settled and is_copying else 0
        if settled and (not is_copying or self._rounds_waited > MAX_COPY_ROUNDS):
            self._rounds_waited = 0
            yield self._store_settled(settled)

    def _changes(self) -> Iterator[_Change]:
        for entry in self._reader.files_in(self._folder):
            if isinstance(entry, Rejected):
                path = Path(entry.file)
            else:
                path = entry.container.on_disk(entry.path)
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            version = digest(str(path.absolute()), status.st_size, status.st_mtime_ns)
            if version not in self._read:
                # A copy may keep its original's mtime. Windows gives the creation as ctime.
                age_s = time.time() - max(status.st_mtime, status.st_ctime)
                yield _Change(entry, path, version, age_s)

    def _store_all_but_last(self, growing: LocalFile | Rejected) -> Intake:
        """Its faults are reported once it is whole."""
        rows = (r for r in self._reader.read([growing]) if not isinstance(r, SheetSummary))
        records = (record for record, _ in pairwise(rows))
        return self._engine.store(self._event, (r for r in records if type(r) is not Rejected))

    def _store_settled(self, changes: list[_Change]) -> Intake:
        records = self._reader.read(change.entry for change in changes)
        intake = self._engine.store(self._event, records)
        versions = {change.version for change in changes}
        # After a rejection the files are read again at the next start, whose options may fix it.
        if not intake.rejected:
            rows = [{"event": self._event.name, "version": version} for version in versions]
            with write_transaction(self._engine.database) as connection:
                connection.execute(insert(watched_files).on_conflict_do_nothing(), rows)
        self._read |= versions
        return intake

"""Follows a folder into which exports and photos are dropped."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import SEEK_END
from pathlib import Path
from time import monotonic

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Event, Rejected, SheetSummary
from damagemap.models.tables import watched_files

from ..core import Engine
from ..db.transactions import any_of, write_transaction
from ..ingest.files import LocalFile
from ..ingest.identity import digest
from ..ingest.intake import Intake
from ..ingest.options import SheetOptions
from ..ingest.store import Storable, store
from ..ingest.tail import Bookmark, NotOnlyNewRows
from ..util.errors import DamagemapError, InputError
from .bookmarks import Bookmarks, Reading

# Between looks at a folder. The wait is longer for one that takes long to list.
SHORTEST_WAIT_S, LONGEST_WAIT_S = 0.2, 5
# A file changed more lately than this may still be being written.
SETTLE_S = 2
# Its finished lines are stored sooner: once its writer pauses this long, or goes on and on.
PAUSE_S = 0.1
# So may a sheet whose last line has no end, and a row cut short looks like a whole one.
UNENDED_LINE_SETTLE_S = 60
MAX_COPY_S = 60
SHEET_SUFFIXES = (".csv", ".tsv", ".txt")
LINE_SUFFIXES = (*SHEET_SUFFIXES, ".jsonl", ".ndjson", ".json")
MAX_LINE_BYTES = 2**16

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Change:
    entry: LocalFile | Rejected
    path: Path
    size: int
    version: bytes
    age_s: float

    @property
    def has_lines(self) -> bool:
        return self.path.suffix.lower() in LINE_SUFFIXES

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
    """Reads each new or changed file, or only the lines that were added to it."""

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
        self._importer, self._options = engine.importer(event, options), options.model_dump_json()
        self._settled_at: float | None = None
        self._changing_since: dict[Path, float] = {}
        self._growing: dict[Path, tuple[bytes, Intake]] = {}
        """Each growing file's version when it was last read, and all that it has given."""
        self.wait_s: float = SHORTEST_WAIT_S
        with engine.database.connect() as connection:
            read = connection.execute(select(watched_files).filter_by(event=event.name)).all()
        self._read = {row.version for row in read}
        readings = {row.path: Reading(*row.bookmark) for row in read if row.bookmark}
        self._bookmarks = Bookmarks(readings, self._options)

    def __str__(self) -> str:
        return str(self._folder)

    def round(self) -> Iterator[Intake]:
        started, changes = monotonic(), list(self._changes())
        self.wait_s = min(max(SHORTEST_WAIT_S, 20 * (monotonic() - started)), LONGEST_WAIT_S)
        since = {each.path: self._changing_since.get(each.path, started) for each in changes}
        self._changing_since = since
        settled, is_copying = [], False
        for change in changes:
            if change.is_settled() or (self._once and not change.is_cut_short()):
                settled.append(change)
            elif not change.has_lines:
                is_copying = True
            elif (
                self._once
                or abs(change.age_s) >= PAUSE_S
                or started - since[change.path] > SETTLE_S
            ):
                yield self._store_growing(change)
        # A sheet and its photos are to be read together, in whichever order they are copied in.
        self._settled_at = (self._settled_at or started) if settled else None
        if self._settled_at and (not is_copying or started - self._settled_at > MAX_COPY_S):
            self._settled_at = None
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
                yield _Change(entry, path, status.st_size, version, age_s)

    def _with_options(self, version: bytes) -> bytes:
        return digest(version, self._options)

    def _store_growing(self, change: _Change) -> Intake:
        version, given = self._growing.get(change.path, (b"", Intake()))
        if version == change.version or isinstance(change.entry, Rejected):
            return Intake()
        if self._once:
            log.warning("%s is still being written; its last row waits.", change.entry)
        intake = self._store([change], is_growing=True)
        # These are counted when it has settled.
        intake = replace(intake, duplicate=0, purged=0, outside=0)
        self._growing[change.path] = change.version, given + intake
        return intake

    def _store_settled(self, changes: list[_Change]) -> Intake:
        intake = self._store(changes, is_growing=False)
        rows = []
        for change in changes:
            path = change.entry.location if isinstance(change.entry, LocalFile) else None
            # After a rejection, a start with other options reads the files again.
            version = self._with_options(change.version) if intake.rejected else change.version
            bookmark = self._bookmarks.settled.get(path or "")
            row = {"version": version, "path": path if change.has_lines else None}
            rows.append(row | {"event": self._event.name, "bookmark": bookmark})
        outdated = any_of(watched_files.c.path, (row["path"] for row in rows if row["path"]))
        with write_transaction(self._engine.database) as connection:
            connection.execute(
                watched_files.delete().filter_by(event=self._event.name).where(outdated)
            )
            connection.execute(insert(watched_files).on_conflict_do_nothing(), rows)
        self._read.update(row["version"] for row in rows)
        given = [self._growing.pop(c.path)[1] for c in changes if c.path in self._growing]
        return _without(intake, sum(given, Intake()))

    def _store(self, changes: Sequence[_Change], is_growing: bool) -> Intake:
        files = []
        for change in changes:
            if change.has_lines and isinstance(change.entry, LocalFile):
                # Its reader names any fault.
                with suppress(InputError, OSError):
                    self._bookmarks.open(change.entry, change.size, is_growing)
                    files.append(change.entry)
        entries = [change.entry for change in changes]
        try:
            intake = self._store_entries(entries, is_growing)
        except NotOnlyNewRows:
            for tail in filter(None, (file.tail for file in files)):
                tail.start, tail.reached = Bookmark(), None
            intake = self._store_entries(entries, is_growing)
        for file in files:
            self._bookmarks.close(file)
        return intake

    def _store_entries(self, entries: list[LocalFile | Rejected], is_growing: bool) -> Intake:
        records = self._importer.read_files(entries, is_whole=not is_growing)
        if is_growing and isinstance(entries[0], LocalFile):
            records = _finished(records, entries[0])
        return store(self._engine.database, self._event, records)


def _finished(records: Iterator[Storable], growing: LocalFile) -> Iterator[Storable]:
    """Leaves out the faults and the summary, and a last record that may be cut short."""
    yield next(records)  # The start of the file.
    last = None
    for record in records:
        if not isinstance(record, SheetSummary):
            if last:
                yield last
            last = None if isinstance(record, Rejected) else record
    if last and (growing.is_json or (growing.tail and growing.tail.reached)):
        yield last


def _without(intake: Intake, earlier: Intake) -> Intake:
    """Rows that were stored while their file was growing are no duplicates when it settles."""
    changes = [each for each in intake.changes if each.gone or not earlier.stored]
    duplicate = max(intake.purged, intake.duplicate - earlier.read)
    return replace(intake, duplicate=duplicate, changes=tuple(changes))

"""Stores posts exactly once, and accounts for every record that was read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import sqlalchemy
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Deletion, Event, Post, PostBatch, Rejected, SheetSummary
from damagemap.models.tables import posts, rejected_records

from ..db.connection import retry_on_disconnect
from ..db.transactions import any_of, lock, write_transaction
from ..plugin.ingestors import Incoming
from ..util.errors import DamagemapError
from ..util.gc_tuning import infrequent_gc
from ..util.iterables import chunks
from ..util.prefetch import frequent_thread_switches, prefetch
from ..util.progress import Progress, silent
from .handles import save_handles
from .identity import Handle, KeyedHashes
from .intake import Intake
from .loose_photos import store_loose_photos
from .options import FileStart
from .platform_posts import distinct_posts, store_platform_posts
from .post_rows import PostRow, rows_of, with_fields, with_options
from .purge import delete_posts
from .sheet_finder import SheetState
from .sheet_store import SheetBatch, distinct_rows
from .tombstones import Tombstones, author_key

BATCH_RECORDS = 20_000
BATCH_CHARACTERS = 20_000_000
_source = attrgetter("source")


class LoosePhoto(NamedTuple):
    """The post of a photo file."""

    post: Post
    sha256: str


Storable = Incoming | PostBatch | FileStart | LoosePhoto
States = dict[str, SheetState]
"""Of the sheets of the file that is being stored, by name."""


@infrequent_gc()
@frequent_thread_switches()
def store(
    database: sqlalchemy.Engine,
    event: Event,
    records: Iterable[Storable],
    progress: Progress = silent,
) -> Intake:
    """Store in batches, each written while the next is read and hashed."""
    states: States = {}

    @retry_on_disconnect
    def commit(batch: _Batch) -> Intake:
        nonlocal states
        with write_transaction(database) as connection:
            intake, after = batch.store(connection, states)
        states = after
        return intake

    with database.connect() as connection:
        hashes = KeyedHashes(connection)
    intake = Intake()
    for part in prefetch(commit, _batches(event, hashes, records)):
        intake += part
        progress("Reading", intake.read, None)
    return intake


def store_batch(connection: Connection, event: Event, records: Sequence[Incoming]) -> Intake:
    """Store within the caller's transaction, which then excludes other writers."""
    lock(connection)
    batch = _Batch(event, KeyedHashes(connection), FileStart())
    for item in _as_rows(event, batch.hashes, records):
        batch.add(item)
    return batch.store(connection, {})[0]


@dataclass
class _Batch:
    """Records of any number of files, but the sheets' rows of only the last."""

    event: Event
    hashes: KeyedHashes
    start: FileStart
    ends_file: bool = True
    size: int = 0
    characters: int = 0
    started: list[FileStart] = field(default_factory=list)
    sheet_rows: dict[str, list[PostRow]] = field(default_factory=lambda: defaultdict(list))
    platform_rows: list[PostRow] = field(default_factory=list)
    photo_rows: list[PostRow] = field(default_factory=list)
    rejected: list[tuple[FileStart, Rejected]] = field(default_factory=list)
    summaries: list[SheetSummary] = field(default_factory=list)
    handles: list[Handle] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)

    def add(self, record: Storable | Handle | list[PostRow]) -> None:
        options = self.start.options
        self.size += len(record) if isinstance(record, list) else 1
        if isinstance(record, list):
            self.characters += sum([len(row.text) for row in record])
            if not all(row.digest for row in record):
                self.platform_rows += with_options([r for r in record if not r.digest], options)
                record = [row for row in record if row.digest]
            for name, run in groupby(with_fields(record, source=options.source), _source):
                self.sheet_rows[name] += run
        elif isinstance(record, LoosePhoto):
            rows = rows_of(self.event, self.hashes, PostBatch.of([record.post]))
            self.photo_rows += with_options(rows, options, photo_sha256=record.sha256)
        elif isinstance(record, FileStart):
            self.start = record
            self.started.append(record)
        elif isinstance(record, Handle):
            self.handles.append(record)
        elif isinstance(record, Rejected):
            self.rejected.append((self.start, record))
        elif isinstance(record, Deletion):
            self.deletions.append(record)
        elif isinstance(record, SheetSummary):
            self.summaries.append(record)
        else:
            raise DamagemapError(f"A {type(record).__name__} came among the posts.")

    def is_full(self) -> bool:
        return self.size >= BATCH_RECORDS or self.characters > BATCH_CHARACTERS

    def store(self, connection: Connection, states: States) -> tuple[Intake, States]:
        tombstones = Tombstones(connection, self.hashes, self.event.name)
        intake, states = self._store_sheets(connection, tombstones, states)
        if rows := distinct_posts(self.platform_rows):
            intake += store_platform_posts(connection, tombstones, rows) + self._outside(rows)
        if self.photo_rows:
            intake += store_loose_photos(connection, tombstones, self.photo_rows)
            intake += self._outside(self.photo_rows)
        read = sum(map(len, (*self.sheet_rows.values(), self.platform_rows, self.photo_rows)))
        intake += Intake(
            duplicate=read - intake.stored - intake.updated, sheets=tuple(self.summaries)
        )
        intake += self._store_rejected(connection, tombstones)
        save_handles(connection, self.handles)
        if self.deletions:
            intake += Intake(deleted=delete_posts(connection, self.deletions))
        return intake, {} if self.ends_file else states

    def _store_sheets(
        self, connection: Connection, tombstones: Tombstones, before: States
    ) -> tuple[Intake, States]:
        intake, states = Intake(), {}
        rejected_ids = {each.source_id for start, each in self.rejected if start is self.start}
        # Under the empty name, the rejections wait for a sheet whose first row is yet to come.
        fresh = before.get("") or SheetState(connection.scalar(select(func.max(posts.c.id))) or 0)
        for name in dict.fromkeys(["", *before, *self.sheet_rows]):
            state = before.get(name, fresh)
            state = replace(state, rejected_ids=state.rejected_ids | rejected_ids)
            if name in self.sheet_rows or (name and self.ends_file):
                batch = SheetBatch(connection, tombstones, self.start, name, state)
                rows = distinct_rows(self.sheet_rows.get(name, []))
                intake += batch.store(rows, self.ends_file) + self._outside(rows)
                state = batch.state
            states[name] = state
        return intake, states

    def _outside(self, rows: Sequence[PostRow]) -> Intake:
        if not (box := self.event.box):
            return Intake()
        points = map(attrgetter("longitude", "latitude"), rows)
        return Intake(outside=sum(not box.contains(x, y) for x, y in points if x is not None))

    def _store_rejected(self, connection: Connection, tombstones: Tombstones) -> Intake:
        """A file's rejected records replace those of its last import."""
        if started := [start for start in self.started if start.is_whole]:
            table = rejected_records.c
            again = any_of(table.file, (start.label for start in started))
            again |= any_of(table.path, (start.path for start in started if start.path))
            connection.execute(
                rejected_records.delete().where(table.event == self.event.name, again)
            )
        rows = [
            {
                **each.model_dump(include={"file", "place", "cause"}),
                "event": self.event.name,
                "path": start.path,
                "author_hash": self.hashes.author(each.author),
            }
            for start, each in self.rejected
        ]
        kept = tombstones.without(rows, lambda row: [author_key(row["author_hash"])])
        if kept:
            connection.execute(insert(rejected_records).on_conflict_do_nothing(), kept)
        barred, files = len(rows) - len(kept), tuple({row["file"] for row in kept})
        return Intake(rejected=len(kept), duplicate=barred, purged=barred, rejected_files=files)


def _as_rows(
    event: Event, hashes: KeyedHashes, records: Iterable[Any]
) -> Iterator[Storable | Handle | list[PostRow]]:
    """The records, with each run of posts as lists of rows."""
    for kind, run in groupby(records, type):
        if issubclass(kind, Post | PostBatch):
            for batch in _as_batches(kind, run):
                yield from hashes.handles(batch.handle, batch.author)
                yield from chunks(rows_of(event, hashes, batch), BATCH_RECORDS)
        else:
            yield from run


def _as_batches(kind: type, run: Iterable[Any]) -> Iterable[PostBatch]:
    return run if issubclass(kind, PostBatch) else map(PostBatch.of, chunks(run))


def _batches(event: Event, hashes: KeyedHashes, records: Iterable[Storable]) -> Iterator[_Batch]:
    batch = _Batch(event, hashes, FileStart())
    is_continued, last_id = False, None
    for item in _as_rows(event, hashes, records):
        if isinstance(item, list):
            # The rows of a post that has one for each photo stay together, within reason.
            if batch.is_full() and batch.size < 2 * BATCH_RECORDS:
                same = next(
                    (n for n, row in enumerate(item) if row.source_id != last_id), len(item)
                )
                batch.add(item[:same])
                if not (item := item[same:]):
                    continue
            last_id = item[-1].source_id
        is_start = type(item) is FileStart
        if batch.is_full() or (is_start and (batch.sheet_rows or is_continued)):
            batch.ends_file, is_continued = is_start, not is_start
            yield batch
            batch = _Batch(event, hashes, batch.start)
        batch.add(item)
    if batch.size:
        yield batch

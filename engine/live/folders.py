"""Follows a folder into which exports and photos are dropped."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Event, Rejected
from damagemap.models.tables import watched_files

from ..database.writing import writing
from ..errors import DamagemapError
from ..hashing import digest
from ..inputs import InputReader
from ..reading.files import InputFile
from ..storing import Intake

if TYPE_CHECKING:
    from ..core import Engine

# A file changed more lately than this may still be being written.
SETTLE_S = 2
# So may a sheet whose last line has no end, and a row cut short looks like a whole one.
UNENDED_LINE_SETTLE_S = 60
SHEET_SUFFIXES = (".csv", ".tsv", ".txt")
LINE_SUFFIXES = (*SHEET_SUFFIXES, ".jsonl", ".ndjson", ".json")


class FollowedFolder:
    """Reads each new or changed file whole. The store drops what it already has."""

    def __init__(
        self,
        engine: "Engine",
        event: Event,
        folder: Path,
        columns: Mapping[str, str] | None,
        once: bool,
    ) -> None:
        if not folder.is_dir():
            raise DamagemapError(f"{folder} is not a folder. For a file, use 'damagemap run'.")
        self._engine, self._event, self._folder, self._once = engine, event, folder, once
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
        settled: list[InputFile | Rejected] = []
        versions = set()
        for entry in self._reader.files_in(self._folder):
            path = (
                Path(entry.file)
                if isinstance(entry, Rejected)
                else entry.container.on_disk(entry.path)
            )
            with suppress(FileNotFoundError):
                status = path.stat()
                version = digest(str(path.absolute()), status.st_size, status.st_mtime_ns)
                if version in self._read:
                    continue
                if self._once or _is_settled(path, time.time() - status.st_mtime):
                    settled.append(entry)
                    versions.add(version)
                elif path.suffix.lower() in LINE_SUFFIXES:
                    yield self._store_all_but_last(entry)
        if settled:
            yield self._store_settled(settled, versions)

    def _store_all_but_last(self, growing: InputFile | Rejected) -> Intake:
        """Its faults are reported once it is whole."""
        records = (record for record, _ in pairwise(self._reader.read([growing])))
        return self._engine.store(self._event, (r for r in records if type(r) is not Rejected))

    def _store_settled(self, entries: list[InputFile | Rejected], versions: set[bytes]) -> Intake:
        intake = self._engine.store(self._event, self._reader.read(entries))
        # A file with a rejected record is read again after a restart, which may have fixed that.
        if not intake.rejected:
            rows = [{"event": self._event.name, "version": version} for version in versions]
            with writing(self._engine.database) as connection:
                connection.execute(insert(watched_files).on_conflict_do_nothing(), rows)
        self._read |= versions
        return intake


def _is_settled(path: Path, age_s: float) -> bool:
    if abs(age_s) < SETTLE_S:
        return False
    if path.suffix.lower() not in SHEET_SUFFIXES or abs(age_s) > UNENDED_LINE_SETTLE_S:
        return True
    with suppress(OSError), path.open("rb") as file:
        file.seek(-1, 2)
        return file.read() in (b"\n", b"\r", b"\0")
    return True

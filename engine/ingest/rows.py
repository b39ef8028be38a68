"""Inputs that a program holds: data frames, and iterables of rows or records."""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from io import BufferedReader, BytesIO
from itertools import chain, count, islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, Self
from zoneinfo import ZoneInfo

from damagemap.models.record import Record

from ..util.errors import DamagemapError, InputError
from .files import LocalFile


class Records(NamedTuple):
    items: Iterable[Any]
    are_rows: bool
    """Otherwise they are `Post`s and the like already."""


def as_inputs(given: Any) -> list[Path | Records]:
    """From a path or a data frame, from several of those, or from an iterable of rows."""
    if isinstance(given, str | PathLike):
        if not Path(given).exists():
            raise DamagemapError(f"{given}: no such file or folder.")
        return [Path(given)]
    if (rows := _frame_rows(given)) is not None:
        return [Records(rows, are_rows=True)]
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise DamagemapError(
            f"Give paths, a data frame or an iterable of rows, not a {type(given).__name__}."
        )
    rest = iter(given)
    if not (first := list(islice(rest, 1))):
        return []
    items = chain(first, rest)
    if isinstance(first[0], str | PathLike) or _frame_rows(first[0]) is not None:
        return [each for item in items for each in as_inputs(item)]
    return [Records(items, are_rows=not isinstance(first[0], Record))]


def _frame_rows(frame: Any) -> Iterator[Any] | None:
    """The rows of a table of pandas, GeoPandas, Polars or Arrow, none of which is imported."""
    kind = type(frame)
    if hasattr(kind, "itertuples"):
        return _pandas_rows(frame)
    if hasattr(kind, "iter_rows"):
        return iter(frame.iter_rows(named=True))
    if hasattr(kind, "to_batches"):
        return (row for batch in frame.to_batches(10_000) for row in batch.to_pylist())
    return None


def _pandas_rows(frame: Any) -> Iterator[dict[Any, Any]]:
    if hasattr(type(frame), "to_crs") and getattr(frame, "crs", None):
        frame = frame.to_crs(4326)
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    for values, blanks in zip(frame.itertuples(index=False), frame.isna().to_numpy(), strict=True):
        cells = zip(frame.columns, values, blanks, strict=True)
        yield {name: None if is_blank else value for name, value, is_blank in cells}


class RowsFile(LocalFile):
    """Rows as a file of JSON objects in the current folder, where their photos' paths start.

    They are spooled to disk, because readers pass over a file more than once.
    """

    is_json, head, location = True, "{", ""

    def __init__(
        self, rows: Iterable[Any], name: str, timezone: ZoneInfo, allow_outside_files: bool
    ) -> None:
        super().__init__(Path("rows"), timezone=timezone, allow_outside_files=allow_outside_files)
        self.name, self._rows = name, rows

    def __enter__(self) -> Self:
        self._spool = TemporaryFile()
        for row in self._rows:
            pickle.dump(_as_dict(row), self._spool)
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def __str__(self) -> str:
        return self.name

    def open(self) -> IO[bytes]:  # type: ignore[override]
        return BufferedReader(BytesIO())

    def json_records(
        self, under: str | None = None, resume: bool = False
    ) -> Iterator[tuple[str, Any]]:
        offset = 0
        with suppress(EOFError):
            for number in count(1):
                self._spool.seek(offset)
                row, offset = pickle.load(self._spool), self._spool.tell()
                yield f"row {number}", row


def _as_dict(row: Any) -> dict[str, Any] | InputError:
    if is_dataclass(row) and not isinstance(row, type):
        row = asdict(row)
    elif hasattr(row, "_asdict"):
        row = row._asdict()
    if not hasattr(row, "keys"):
        return InputError(f"a {type(row).__name__} has no column names; give each row as a dict")
    # NumPy's scalars become Python's.
    cells = ((str(name), row[name]) for name in row.keys())  # noqa: SIM118
    return {name: cell.tolist() if hasattr(cell, "tolist") else cell for name, cell in cells}

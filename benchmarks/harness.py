"""What every benchmark shares."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from damagemap.engine import Engine
from damagemap.engine.db.embedded import EmbeddedServer
from damagemap.engine.util.gc_tuning import infrequent_gc

Result = TypeVar("Result")


@dataclass(frozen=True)
class Row:
    work: str
    """What both sides did, and how much, such as "DDM and DAV, 60 photos"."""
    peer: str
    peer_seconds: float | None
    """None for a case that has a time limit instead of a peer."""
    our_seconds: float
    note: str = ""
    """How closely the two results agree."""


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextmanager
def fresh_engine() -> Iterator[Engine]:
    """An engine on a new embedded server, with nothing stored."""
    with TemporaryDirectory() as home, Engine(home=home, database_url=None) as engine:
        try:
            engine.database.connect().close()
            yield engine
        finally:
            EmbeddedServer(Path(home)).stop()


@infrequent_gc()  # As every command does. It helps the peers too.
def measure_module(name: str, data: Path, scale: float) -> list[Row]:
    """A benchmark is a module with a `measure` function; the others only support them."""
    module = import_module(f"{__package__}.{name}")
    return module.measure(data, scale) if hasattr(module, "measure") else []

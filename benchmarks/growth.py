"""How the cost of a post changes as a database grows.

The texts go through `keywords`, since a network's time, the same at any size, would hide the rest.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import median

import psutil

from damagemap.engine import Engine
from damagemap.models import Box

from .feeds import HOUSTON, write_feed
from .harness import Row, fresh_engine, timed

SIZES = (20_000, 200_000, 1_000_000)
FEW = 300
GEOTAGGED_SHARE = 0.25
ROUNDS = 3
_first_ids = count(time.time_ns() // 1000, SIZES[-1])


def measure(data: Path, scale: float) -> list[Row]:
    rows = []
    for size in SIZES:
        with fresh_engine() as engine:
            rows.append(whole_run(engine, data, round(size * scale)))
            if size == SIZES[-1]:
                rows += small_runs(engine, data)
    return rows


def whole_run(engine: Engine, data: Path, size: int) -> Row:
    _run_here(engine, _feed(engine, data, FEW), "warm-up")
    feed, before = _feed(engine, data, size), _cpu_seconds(engine)
    seconds, _ = timed(lambda: _run_here(engine, feed, "storm"))
    ours, server = ((b - a) / size * 1e6 for a, b in zip(before, _cpu_seconds(engine), strict=True))
    note = f"CPU a post: {ours:.0f} µs in Python and {server:.0f} µs in the server"
    return Row(f"`run`, {size:,} texts", "", None, seconds, note)


def small_runs(large: Engine, data: Path) -> Iterator[Row]:
    """A few posts in a new event and in the large one, in turn with a database without those."""
    names = (f"new {number}" for number in _first_ids)
    for way, run in {"by the command": _run_command, "in a running program": _run_here}.items():
        with fresh_engine() as empty:
            sides = [(empty, None), (large, None), (large, "storm")]
            rounds = [
                [_time(run, engine, data, event or next(names)) for engine, event in sides]
                for _ in range(1 + ROUNDS)
            ]
        alone, beside, among = map(median, zip(*rounds[1:], strict=True))
        for where, seconds in {"beside": beside, "among": among}.items():
            yield Row(f"{FEW} posts {where} those, {way}", "an empty database", alone, seconds)


def _time(
    run: Callable[[Engine, Path, str], None], engine: Engine, data: Path, event: str
) -> float:
    feed = _feed(engine, data, FEW)
    return timed(lambda: run(engine, feed, event))[0]


def _feed(engine: Engine, data: Path, size: int) -> Path:
    path = engine.config.home / "feed.csv"
    return write_feed(path, data, size, next(_first_ids), geotagged_share=GEOTAGGED_SHARE)


def _run_here(engine: Engine, feed: Path, event: str) -> None:
    engine.run([feed], event=event, box=Box.from_edges(HOUSTON), analyzers=["keywords"])


def _run_command(engine: Engine, feed: Path, event: str) -> None:
    box = f"--bbox={','.join(map(str, HOUSTON))}"
    command = [sys.executable, "-m", "damagemap.engine", "run", str(feed), "--event", event, box]
    settings = {"DAMAGEMAP_HOME": str(engine.config.home), "DAMAGEMAP_DATABASE_URL": ""}
    subprocess.run(
        [*command, "-a", "keywords"],
        env=os.environ | settings,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def _cpu_seconds(engine: Engine) -> tuple[float, float]:
    """Of this process, and of all the server's, those that have ended included."""
    [(backend,)] = engine.sql("SELECT pg_backend_pid()")
    server = psutil.Process(backend).parent()
    return time.process_time(), sum(sum(p.cpu_times()[:4]) for p in (server, *server.children()))

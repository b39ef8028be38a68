"""How time and memory change as an event grows, through the `run` command."""

import os
import subprocess
import sys
from pathlib import Path

from .feeds import HOUSTON, write_feed
from .harness import Row, fresh_engine, timed


def measure(data: Path, scale: float) -> list[Row]:
    small, large = int(100_000 * scale), int(1_000_000 * scale)
    with fresh_engine() as engine:
        rows = [_run(engine.config.home, data, f"`run`, {small:,} texts", small)]
    with fresh_engine() as engine:
        home = engine.config.home
        rows.append(_run(home, data, f"`run`, {large:,} texts", large))
        rows.append(_run(home, data, "`run`, 100 more in that event", 100, first=large))
    return rows


def _run(home: Path, data: Path, work: str, count: int, first: int = 0) -> Row:
    feed = write_feed(home / "feed.csv", data, count, first)
    command = [sys.executable, "-m", "damagemap.engine", "run", str(feed), "--event", "storm"]
    command.append(f"--bbox={','.join(map(str, HOUSTON))}")
    environment = os.environ | {"DAMAGEMAP_HOME": str(home), "DAMAGEMAP_DATABASE_URL": ""}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    seconds, (_, status, usage) = timed(lambda: os.wait4(process.pid, 0))
    if status:
        raise subprocess.CalledProcessError(status, command)
    note = f"{count / seconds:,.0f} posts a second, peak {usage.ru_maxrss / 2**20:.2f} GB"
    return Row(work, "", None, seconds, note)

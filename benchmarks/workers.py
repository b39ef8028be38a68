"""Two workers against one, each held to a core of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path

from .harness import Row, fresh_engine, timed
from .photo_files import held_out

PHOTOS = 768


def measure(data: Path, scale: float) -> list[Row]:
    warm_up, *photos = held_out(data, 1 + round(PHOTOS * scale))
    one, two = (_seconds(workers, warm_up, photos) for workers in (1, 2))
    return [Row(f"Two one-core workers, {len(photos):,} photos", "one", one, two)]


def _seconds(count: int, warm_up: Path, photos: list[Path]) -> float:
    with fresh_engine() as engine:
        variables = {"DAMAGEMAP_HOME": str(engine.config.home), "DAMAGEMAP_DATABASE_URL": ""}
        command = [sys.executable, "-m", "damagemap.engine", "worker"]
        workers = [
            subprocess.Popen(
                ["taskset", "--cpu-list", str(core), *command],
                env=os.environ | variables,
                stdout=subprocess.DEVNULL,
            )
            for core in sorted(os.sched_getaffinity(0))[:count]
        ]
        try:
            engine.run([warm_up], event="warm-up", workers=True)
            while len(engine.sql("TABLE procrastinate_workers")) < count:
                time.sleep(0.1)
            return timed(lambda: engine.run(photos, event="storm", workers=True))[0]
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()

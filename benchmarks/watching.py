"""From posts landing in a watched folder to their report on an open map, in a large event."""

import csv
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from damagemap.engine import Engine
from damagemap.models import Box

from .feeds import HOUSTON, write_feed
from .harness import Row, fresh_engine, timed
from .map_queries import draw, new_page, served

POSTS, ROUNDS = 100, 5
LATITUDE, LONGITUDE = 29.7012, -95.4321
REPORT = "Our house is flooded and the roof collapsed, {} feet of water inside"
HAS_PIN_ABOVE = """(last) => window.map.querySourceFeatures("reports", {sourceLayer: "reports"})
    .some((pin) => pin.id > last)"""


def measure(data: Path, scale: float) -> list[Row]:
    count = int(1_000_000 * scale)
    with fresh_engine() as engine:
        feed = write_feed(engine.config.home / "feed.csv", data, count)
        # The default models would take far longer over the posts that are only there to be stored.
        engine.run([feed], event="storm", box=Box.from_edges(HOUSTON), analyzers=["keywords"])
        return landings(engine, data)


def landings(engine: Engine, data: Path) -> list[Row]:
    [(stored,)] = engine.sql("SELECT count(*) FROM damagemap.posts")
    with (
        watched_folder(engine) as folder,
        served(engine) as address,
        sync_playwright() as playwright,
        new_page(playwright) as page,
    ):
        draw(page, f"{address}#17/{LATITUDE}/{LONGITUDE}")
        page.evaluate("async () => { window.map = (await import('./static/map.js')).map }")

        def rounds(work: str, name: Callable[[int], str]) -> Row:
            times = [_land(engine, page, data, folder / name(n)) for n in range(ROUNDS + 1)][1:]
            note = f"median of {ROUNDS}, at most {max(times):.1f} s; by keywords"
            return Row(f"{work} to the map, among {stored:,}", "3 s", None, median(times), note)

        return [
            rounds(f"A new file of {POSTS} posts", lambda n: f"new/{n}/posts.csv"),
            rounds(f"{POSTS} more lines of a file", lambda n: "growing.csv"),
        ]


@contextmanager
def watched_folder(engine: Engine) -> Iterator[Path]:
    environment = {"DAMAGEMAP_HOME": str(engine.config.home), "DAMAGEMAP_DATABASE_URL": ""}
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "damagemap.engine", "watch", folder, "--event", "storm"]
        with subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.DEVNULL
        ) as process:
            try:
                yield Path(folder)
            finally:
                process.terminate()


def _land(engine: Engine, page: Page, data: Path, path: Path) -> float:
    """Write posts of which one is a report in the map's view, and wait for its pin."""
    [(last,)] = engine.sql("SELECT max(id) FROM damagemap.posts")
    draft = write_feed(engine.config.home / "draft.csv", data, POSTS - 1, first=2 * last)
    with draft.open("a", newline="") as file:
        spot = (round(each + random.uniform(-5e-4, 5e-4), 6) for each in (LATITUDE, LONGITUDE))
        csv.writer(file).writerow((last, "2017-08-28", f"u{last}", REPORT.format(last), *spot, ""))
    lines = draft.read_bytes().splitlines(keepends=True)[path.exists() :]
    # Lets the last round end, and falls anywhere between two looks at the folder.
    time.sleep(random.uniform(4, 5))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.writelines(lines)
    wait = page.wait_for_function
    return timed(lambda: wait(HAS_PIN_ABOVE, arg=last, polling=50, timeout=600_000))[0]

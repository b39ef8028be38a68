"""Placing texts with a city's streets loaded, against placing them without."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from damagemap.engine import Engine, load_gazetteer
from damagemap.engine.places.chooser import Chooser
from damagemap.engine.places.gazetteer import open_gazetteer
from damagemap.engine.places.statistics import statistics_in_memory
from damagemap.models import Box, Event, Location, Post

from .harness import Row, fresh_engine, timed
from .text import TEXAS_COAST, read_feed

JAKARTA = Event(name="jakarta", box=Box.from_edges([106.6, -6.45, 107.1, -6.05]))
FEEDS = {"hurricane_harvey_2017": TEXAS_COAST, "jakarta_floods_2017": JAKARTA}


def load_city(engine: Engine, data: Path) -> None:
    for name in ("streets/jakarta", "streets/jefferson_county_tx"):
        load_gazetteer(engine, data / f"areas/{name}.geojson")
    load_gazetteer(engine, data / "areas/boundaries/jakarta_kelurahan.geojson", kind="area")


def place_texts(engine: Engine, event: Event, texts: Sequence[str]) -> list[Location | None]:
    posts = [Post(source="benchmark", text=text) for text in texts]
    locators = list(engine.registry.locators.values())
    conclusions = statistics_in_memory(locators, posts, event)
    chooser = Chooser(event, locators, conclusions, open_gazetteer(engine.database, event.box))
    return [chooser.place(post).location for post in posts]


def _seconds(home: Path, data: Path, feed: str) -> float:
    texts = [post.text for post in read_feed(data, feed)]
    with Engine(home=home, database_url=None) as engine:
        # Loads the names and word lists, which a long run pays for only once.
        place_texts(
            engine, FEEDS[feed], ["Flooding on Main St", "Banjir di jalan Kemang Raya, rumah kami"]
        )
        return timed(lambda: place_texts(engine, FEEDS[feed], texts))[0]


def measure(data: Path, scale: float) -> list[Row]:
    """Each timing has a process of its own, since a second reading would find all cached."""
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with fresh_engine() as engine, pool:
        home = engine.config.home
        without = {feed: pool.submit(_seconds, home, data, feed).result() for feed in FEEDS}
        load_city(engine, data)
        return [
            Row(
                f"Placing the texts of {feed} with streets",
                "without streets",
                without[feed],
                pool.submit(_seconds, home, data, feed).result(),
            )
            for feed in FEEDS
        ]

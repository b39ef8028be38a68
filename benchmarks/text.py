"""The default text path, with places, against the plain two-list search on a raw feed."""

from collections.abc import Sequence
from pathlib import Path

from damagemap.engine import Analyzer, read_rows
from damagemap.engine.places.chooser import Chooser
from damagemap.engine.places.statistics import statistics_in_memory
from damagemap.engine.plugin import Registry
from damagemap.models import Box, Event, Location, Point, Post

from .harness import Row, timed
from .keywords import plain_search

TEXAS_COAST = Event(name="harvey", box=Box.from_edges([-98.0, 27.0, -93.0, 31.0]))
BATCH = 2000


def read_feed(data: Path, name: str = "hurricane_harvey_2017") -> list[Post]:
    return [
        Post(
            source=name,
            source_id=row["id"],
            text=row["text"],
            point=Point(latitude=float(row["latitude"]), longitude=float(row["longitude"])),
        )
        for _, row in read_rows(data / f"text/feeds/{name}.csv", {"text": ["text"]})
    ]


def reports_among(analyzer: Analyzer[str], texts: Sequence[str]) -> list[bool]:
    return [
        any(finding.is_damage for finding in found)
        for start in range(0, len(texts), BATCH)
        for found in analyzer.analyze(texts[start : start + BATCH])
    ]


def locate(registry: Registry, posts: Sequence[Post]) -> list[Location | None]:
    locators = list(registry.locators.values())
    chooser = Chooser(TEXAS_COAST, locators, statistics_in_memory(locators, posts, TEXAS_COAST))
    return [chooser.place(post).location for post in posts]


def measure(data: Path, scale: float) -> list[Row]:
    """The feed is read once at any scale, since a second reading would find every word cached."""
    registry, posts = Registry(), read_feed(data)
    analyzer, texts = registry.analyzers["text"], [post.text for post in posts]
    # Loads the models and the place names, which a long run pays for only once.
    others = read_feed(data, "napa_earthquake_2014")[:500]
    reports_among(analyzer, [post.text for post in others])
    locate(registry, others)
    reading_seconds, _ = timed(lambda: reports_among(analyzer, texts))
    placing_seconds, _ = timed(lambda: locate(registry, posts))
    peer_seconds, _ = timed(lambda: list(map(plain_search, texts)))
    return [
        Row(
            f"Text with places, {len(posts):,} posts of the Harvey feed",
            "two-list search in NLTK, no places",
            peer_seconds,
            reading_seconds + placing_seconds,
            f"{reading_seconds:.2f} s reading, {placing_seconds:.2f} s placing",
        )
    ]

"""Scores the locators on posts whose place names people have resolved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError, computed_field
from pyproj import Geod
from rich.table import Table
from rich.text import Text

from damagemap.models import Box, Event, Location, Post
from damagemap.models.geography import Latitude, Longitude

from ..ingest.files import LocalFile
from ..places.chooser import Chooser
from ..places.statistics import statistics_in_memory
from ..plugin.locators import Locator
from ..plugin.registry import Registry
from ..util.errors import DamagemapError, describe
from .baseline_locator import LargestTown

TOLERANCE_M = 25_000
WIDER_THAN_A_TOWN = {"country", "state", "county", "district", "island", "other locations"}
# The box leaves out this share of an event's places on each side, and adds a margin.
BOX_TRIM, BOX_MARGIN_DEGREES = 0.1, 1.0
_EARTH = Geod(ellps="WGS84")


class NamedPlace(BaseModel):
    type: str | None = None
    lat: Latitude | None = None
    lon: Longitude | None = None

    @property
    def is_fine(self) -> bool:
        return (self.type or "").casefold() not in WIDER_THAN_A_TOWN


class Sample(BaseModel):
    text: str
    places: list[NamedPlace]
    source: str = ""
    event: str = ""
    split: str | None = None

    def is_near(self, at: Location) -> bool:
        return any(
            _EARTH.inv(at.longitude, at.latitude, each.lon, each.lat)[2] <= TOLERANCE_M
            for each in self.places
        )


class Score(BaseModel):
    placed: int = 0
    right: int = 0
    findable: int = 0
    """Posts that name a town or something finer."""
    found: int = 0

    def add(self, sample: Sample, at: Location | None) -> None:
        is_right = at is not None and sample.is_near(at)
        is_findable = any(place.is_fine for place in sample.places)
        self.placed += at is not None
        self.right += is_right
        self.findable += is_findable
        self.found += is_findable and is_right

    @computed_field
    def precision(self) -> float | None:
        return self.right / self.placed if self.placed else None

    @computed_field
    def recall(self) -> float | None:
        return self.found / self.findable if self.findable else None

    def cells(self) -> list[str]:
        precision, recall = _share(self.right, self.placed), _share(self.found, self.findable)
        return [f"{self.placed:,}", precision, f"{self.findable:,}", recall]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.3f}" if whole else "-"


class PlaceScores(BaseModel):
    scores: dict[str, dict[str, Score]]
    """By the posts' source, then by method."""
    boxes: dict[str, Box]
    """By event."""

    def table(self) -> Table:
        headings = ("Posts", "Method", "Placed", "Precision", "Naming a town", "Recall")
        table = Table(*headings, title=f"Placed within {TOLERANCE_M // 1000} km of a named place")
        for source, scores in self.scores.items():
            for method, score in scores.items():
                table.add_row(*map(Text, (source, method, *score.cells())))
        return table


def is_geoparsing(path: Path) -> bool:
    return path.is_file() and any("places" in post for post in LocalFile(path).json_sample)


def score_locators(registry: Registry, path: Path, split: str = "test") -> PlaceScores:
    """Score the installed locators, with and without each event's box, beside a baseline."""
    events = read_events(path, split)
    locators, baseline = list(registry.locators.values()), LargestTown()
    scores: dict[str, dict[str, Score]] = defaultdict(lambda: defaultdict(Score))
    boxes = {name: box for name, samples in events.items() if name and (box := box_of(samples))}
    for name, samples in events.items():
        methods: list[tuple[str, Sequence[Locator], Box | None]] = [
            ("locators, given the box", locators, boxes.get(name)),
            ("locators, no box", locators, None),
            ("baseline: largest town", [baseline], None),
        ]
        for method, used, box in methods:
            answers = locate_samples(used, samples, Event(name="scored", box=box))
            for sample, answer in zip(samples, answers, strict=True):
                scores[sample.source or path.stem][method].add(sample, answer)
    return PlaceScores(scores=scores, boxes=boxes)


def locate_samples(
    locators: Sequence[Locator], samples: Sequence[Sample], event: Event
) -> list[Location | None]:
    posts = [Post(source="scored", text=sample.text) for sample in samples]
    chooser = Chooser(event, locators, statistics_in_memory(locators, posts, event))
    return [chooser.place(post).location for post in posts]


def box_of(samples: Sequence[Sample]) -> Box | None:
    """Stands in for the box that an analyst would draw around the event."""
    places = [(each.lon, each.lat) for sample in samples for each in sample.places if each.is_fine]
    if not places:
        return None
    low = np.quantile(np.array(places, float), BOX_TRIM, axis=0) - BOX_MARGIN_DEGREES
    high = np.quantile(np.array(places, float), 1 - BOX_TRIM, axis=0) + BOX_MARGIN_DEGREES
    return Box.from_edges(np.clip([low, high], (-180, -90), (180, 90)).round(1).ravel().tolist())


def read_events(path: Path, split: str) -> dict[str, list[Sample]]:
    """The posts of a split, by event, leaving out those with a place that has no coordinates."""
    events = defaultdict(list)
    for sample in _samples(path):
        is_resolved = all(None not in (place.lon, place.lat) for place in sample.places)
        if sample.split in (split, None) and is_resolved:
            events[sample.event].append(sample)
    if not events:
        raise DamagemapError(f"{path}: no post of the split {split!r} has places with coordinates.")
    return events


def _samples(path: Path) -> Iterator[Sample]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield Sample.model_validate_json(line)
            except ValidationError as error:
                raise DamagemapError(f"{path}: line {number}: {describe(error)}") from error

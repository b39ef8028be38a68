"""The place figures that `damagemap evaluate` cannot give.

Run with `python -m benchmarks.place_accuracy DATA`.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson
import typer

from damagemap.engine import Locator
from damagemap.engine.plugin import Registry
from damagemap.engine.training.locator_scores import Sample, box_of, locate_samples, read_events
from damagemap.models import Event, Location
from damagemap.plugins.places.distances import LonLat, metres_between
from damagemap.plugins.places.tokens import keys_of

from .harness import fresh_engine
from .places import JAKARTA, load_city, place_texts

TEN_LANGUAGES = Path(__file__).with_name("ten_languages.jsonl")
"""Model-written reports that name their town. The `test` half is not for tuning."""
JAKARTA_NAMING = Path(__file__).with_name("jakarta_naming_ids.txt")
"""Model-labelled: the reports of even id that name a street or urban village. Not for tuning."""
NO_AREA = Event(name="scored")


def unseen_disasters(data: Path, locators: Sequence[Locator], split: str) -> None:
    events = defaultdict(list)
    for line in (data / "text/geoparsing.jsonl").read_bytes().splitlines():
        if (post := orjson.loads(line))["source"] == "idrisi_d" and post["split"] == split:
            events[post["event"]].append(post)
    counts = Counter[str]()
    for posts in events.values():
        samples = [Sample(**post) for post in posts]
        box = box_of(samples)
        for post, at in zip(posts, locate_samples(locators, samples, NO_AREA), strict=True):
            gold = [LonLat(each["lon"], each["lat"]) for each in post["places"]]
            is_right = bool(at and any(metres_between(at, each) <= 50_000 for each in gold))
            if any(each["type"] == "City/town" for each in post["places"]):
                counts.update(["towns", "found"] if is_right else ["towns"])
            if at and not is_right:
                is_in_event = box and box.contains(at.longitude, at.latitude)
                counts["unjudged" if is_in_event and not _is_marked(at, post) else "wrong"] += 1
            counts["right"] += is_right
    print(
        f"Unseen disasters: {counts['right']} right, {counts['wrong']} wrong, "
        f"{counts['unjudged']} unjudged; "
        f"precision {counts['right'] / (counts['right'] + counts['wrong']):.3f}, "
        f"recall {counts['found'] / counts['towns']:.3f} of {counts['towns']}"
    )


def _is_marked(at: Location, post: dict[str, Any]) -> bool:
    name = "".join(keys_of(at.place_name or ""))
    return any(name in "".join(keys_of(each["text"])) for each in post["places"])


def ten_languages(locators: Sequence[Locator], split: str) -> None:
    [samples] = read_events(TEN_LANGUAGES, split).values()
    found = locate_samples(locators, samples, NO_AREA)
    right = Counter(s.source for s, at in zip(samples, found, strict=True) if at and s.is_near(at))
    placed = sum(at is not None for at in found)
    print(f"Ten languages: {right.total()} right of {len(samples)}, {placed} placed; {dict(right)}")


def jakarta(data: Path) -> None:
    with (data / "text/feeds/jakarta_floods_2017.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with fresh_engine() as engine:
        load_city(engine, data)
        found = place_texts(engine, JAKARTA, [row["text"] for row in rows])
    naming, placed, right = set(JAKARTA_NAMING.read_text().split()), set(), set()
    for row, at in zip(rows, found, strict=True):
        if int(row["id"]) % 2 == 0 and at and at.precision in ("street", "neighbourhood"):
            placed.add(row["id"])
            if metres_between(at, LonLat(float(row["longitude"]), float(row["latitude"]))) <= 1_500:
                right.add(row["id"])
    print(
        f"Jakarta: {len(right & naming)} of the {len(naming)} that name a street or urban village "
        f"are right, of {len(placed & naming)} placed; in all, {len(right)} of {len(placed)}"
    )


def main(data: Path, split: str = "test") -> None:
    locators = list(Registry().locators.values())
    unseen_disasters(data, locators, split)
    ten_languages(locators, split)
    jakarta(data)


if __name__ == "__main__":
    typer.run(main)

"""Feeds of any size, made from the real geotagged ones."""

import csv
import random
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

COLUMNS = ("id", "created_at", "author", "text", "latitude", "longitude", "photos")
HOUSTON = (-95.8, 29.5, -95.0, 30.1)
LANDFALL = datetime(2017, 8, 25, tzinfo=UTC)


def real_texts(data: Path) -> list[str]:
    with (data / "text/feeds/hurricane_harvey_2017.csv").open(encoding="utf-8") as feed:
        return [row["text"] for row in csv.DictReader(feed)]


def write_feed(
    path: Path,
    data: Path,
    count: int,
    first: int = 0,
    photos: Sequence[str] = (),
    geotagged_share: float = 1,
) -> Path:
    """Posts across Houston, each with its own text and point. The first ones carry the photos."""
    with path.open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(COLUMNS)
        sheet.writerows(
            _rows(real_texts(data), range(first, first + count), photos, geotagged_share)
        )
    return path


def _rows(
    texts: Sequence[str], numbers: range, photos: Sequence[str], geotagged_share: float
) -> Iterator[tuple]:
    chance, carried = random.Random(numbers.start), iter(photos)
    west, south, east, north = HOUSTON
    for number in numbers:
        point = round(chance.uniform(south, north), 6), round(chance.uniform(west, east), 6)
        yield (
            901_000_000_000_000_000 + number,
            (LANDFALL + timedelta(seconds=chance.randrange(14 * 86400))).isoformat(),
            f"user{chance.randrange(200_000)}",
            f"{texts[number % len(texts)]} {number}",
            *(point if chance.random() < geotagged_share else (None, None)),
            next(carried, ""),
        )

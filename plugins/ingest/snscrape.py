"""Tweets as snscrape saves them: JSON Lines, and the four-column CSV of its tutorials."""

from collections.abc import Iterator
from typing import Any

from damagemap.engine import JsonIngestor, open_sheets
from damagemap.engine.plugin import Incoming, InputFile, unbatched
from damagemap.models import Point, Post

from .columns import is_known
from .coordinates import point_of
from .plain import Plain
from .tweets import place_of, tweet

# For a tweet with only a place, snscrape gives a corner of the place's box as the coordinates.
# Nothing tells those from real ones, so they are trusted only to about the place's width.
PLACE_WIDTHS_M = {"poi": None, "neighborhood": 2_000, "city": 15_000, "admin": 300_000}
COUNTRY_WIDTH_M = 1_000_000
CSV_COLUMNS = ("Datetime", "Tweet Id", "Text", "Username")


class Snscrape(JsonIngestor):
    name = "snscrape"
    rank = 30

    def recognises(self, record: dict[str, Any]) -> bool:
        return "renderedContent" in record and "conversationId" in record

    def convert(self, item: dict[str, Any]) -> Post:
        item = item.get("retweetedTweet") or item
        return tweet(
            item["id"],
            text=item["rawContent"] if "rawContent" in item else item["content"],
            created_at=item["date"],
            author=(item.get("user") or {}).get("username"),
            point=_point(item["coordinates"], item.get("place"))
            if item.get("coordinates")
            else None,
            place=place_of((item.get("place") or {}).get("fullName"), None),
            photos=(
                media.get("fullUrl") or media.get("thumbnailUrl")
                for media in item.get("media") or ()
            ),
        )


def _point(position: dict[str, float], place: dict[str, str] | None) -> Point | None:
    radius_m = PLACE_WIDTHS_M.get(place["type"], COUNTRY_WIDTH_M) if place else None
    return point_of(position["longitude"], position["latitude"], radius_m)


class SnscrapeCsv(Plain):
    name = "snscrape_csv"
    rank = 30

    def accepts(self, file: InputFile) -> bool:
        if file.suffix != ".csv" or "tweet id" not in file.head.lower():
            return False
        [sheet] = open_sheets(file, CSV_COLUMNS)
        # With more fields, such as coordinates, it is a sheet like any other.
        return sheet.score[0] == sum(map(is_known, sheet.header)) == len(CSV_COLUMNS)

    def read_batches(self, file: InputFile) -> Iterator[Incoming]:
        for row in unbatched(super().read_batches(file)):
            if isinstance(row, Post) and row.source_id:
                written = row.created_at.isoformat() if row.created_at else None
                row = tweet(row.source_id, text=row.text, created_at=written, author=row.author)
            yield row

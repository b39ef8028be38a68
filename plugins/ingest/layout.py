"""Turns a row of text cells into a post."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any
from unicodedata import normalize

from pydantic import TypeAdapter

from damagemap.engine import parse_time
from damagemap.engine.ingest import header_key
from damagemap.engine.plugin import InputFile
from damagemap.engine.util import DateOrder, InputError
from damagemap.models import Place, Post

from .cells import exact_id, is_blank, parse_point, split_photos, split_position
from .columns import SYNONYMS, more_photo_columns, post_columns

_CLOCK = re.compile(r"\d\d?(:\d\d| ?[ap]m\b)", re.IGNORECASE)
_TOTALS = ("total", "totals", "grand total", "sum")


class Layout:
    """Makes posts of the rows under one header."""

    def __init__(
        self, file: InputFile, header: Sequence[str], date_order: Callable[[], DateOrder | None]
    ) -> None:
        self._file = file
        self._header = header
        self._date_order = date_order
        self.columns = post_columns(header, file.columns)
        # Each row gets an empty last cell, which stands for every absent column.
        self._cells_of = itemgetter(*(self.columns.get(field, -1) for field in SYNONYMS))
        times = (header[self.columns[key]] for key in ("created_at", "time") if key in self.columns)
        self._is_utc = any(re.search("utc|gmt", name, re.IGNORECASE) for name in times)
        # The same checks as `Post(**fields)`, with a tenth less time spent on a million rows.
        self._validate = TypeAdapter(Post).validator.validate_python
        self._more_photos = more_photo_columns(header)

    def post(self, cells: list[str]) -> Post:
        cells.append("")
        id_, text, day, clock, latitude, longitude, both, radius, place, photos, url, author = (
            self._cells_of(cells)
        )
        if not (day and text) and cells[0].strip(" :").lower() in _TOTALS:
            raise InputError("a row of totals, not a post")
        fields: dict[str, Any] = {
            "source": self._file.name,
            "source_id": id_ if id_.isdigit() or not id_ else _id(id_),
            "text": normalize("NFC", text.strip()),
        }
        if day:
            fields["created_at"] = self._time(day, clock)
        if both and is_blank(latitude) and not is_blank(both):
            header = header_key(self._header[self.columns["coordinates"]])
            longitude, latitude = split_position(both, header)
        if latitude or longitude:
            fields["point"] = parse_point(longitude, latitude, _radius(radius) if radius else None)
        if photos or self._more_photos:
            fields["photos"] = self._photos([photos, *(cells[i] for i in self._more_photos)])
        if url and not is_blank(url):
            fields["url"] = url.strip()
        if author:
            fields["author"] = author.strip() or None
        if place and not is_blank(place):
            fields["place"] = Place(name=place.strip())
        if not (text or id_ or day or fields.get("photos") or fields.get("point")):
            raise InputError("no id, text, time, position or photo")
        return self._validate(fields)

    def _time(self, day: str, clock: str) -> datetime | None:
        if is_blank(day):
            return None
        written = _joined(day.strip(), clock.strip()) if clock else day
        moment = parse_time(written, self._file.timezone, self._date_order)
        return moment.replace(tzinfo=UTC) if self._is_utc and not moment.tzinfo else moment

    def _photos(self, cells: list[str]) -> tuple[str, ...]:
        return tuple(self._file.photo(photo) for cell in cells for photo in split_photos(cell))


def _joined(day: str, clock: str) -> str:
    """One time from a date column and a time column, either of which may hold all of it."""
    date_alone = re.sub(r"[T ]00:00(:00)?$", "", day)
    if _CLOCK.search(date_alone) or not _CLOCK.search(clock):
        return day
    return f"{date_alone} {clock}" if _CLOCK.match(clock) else clock


def _id(cell: str) -> str:
    return "" if is_blank(cell) else exact_id(cell)


def _radius(cell: str) -> float | None:
    try:
        return None if is_blank(cell) else float(cell.replace(",", "."))
    except ValueError:
        raise InputError(f"the radius {cell[:60]!r} is not a number of metres") from None

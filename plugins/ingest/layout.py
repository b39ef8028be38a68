"""Turns a row of text cells into a post."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

from pydantic import TypeAdapter

from damagemap.engine.plugin import InputFile
from damagemap.engine.util import DateOrder, InputError
from damagemap.models import Place, Point, Post, Rejected

from .cells import (
    author_of,
    clean_text,
    exact_id,
    is_blank,
    is_photo,
    is_url,
    joined_text,
    split_photos,
)
from .columns import Column
from .coordinates import is_negative_side, metres, parse_point
from .fields import Fields, named
from .grades import grade_of
from .moments import Moments
from .positions import Positions, is_position
from .vocabulary import LINKS

_TOTALS = ("total", "totals", "grand total", "subtotal", "sum")
# The fields that are one cell each, and what joins the parts of any that has several columns.
_CELLS = {
    "id": "", "text": "\n", "created_at": "-", "time": ":", "timezone": "", "latitude": " ",
    "longitude": " ", "coordinates": "", "radius_m": "", "url": "", "author": "",
}  # fmt: skip
# The same checks as `Post(**fields)`, with a tenth less time spent on a million rows.
_validate = TypeAdapter(Post).validator.validate_python


class NotAPostError(InputError):
    """A row that never was a post."""


class Layout:
    """Makes posts of the rows under one header."""

    def __init__(
        self, file: InputFile, columns: Sequence[Column], date_order: Callable[[], DateOrder | None]
    ) -> None:
        self._file = file
        self.columns = columns
        fields = Fields(columns, file)
        self.is_social, self.of = fields.is_social, fields.of
        dates, clocks = self.of.get("created_at", []), self.of.get("time", [])
        self.moments = Moments(file, dates, clocks, {c.key for c in columns}, date_order)
        if not (dates or self.moments.storm_day):
            self.of.pop("time", None)
        self.kept = [column for header in file.keep if (column := named(columns, header))]
        self._index = {column: index for index, column in enumerate(columns)}
        self._at = {field: [self._index[c] for c in found] for field, found in self.of.items()}
        # Each row gets an empty last cell, which stands for every absent column.
        self._cells_of = itemgetter(*(self._at.get(field, [-1])[0] for field in _CELLS))
        self._spread = [f for f in _CELLS if f != "text" and len(self._at.get(f, ())) > 1]
        self._texts = self._at.get("title", []) + self._at.get("text", [])
        self._positions = {
            field: Positions(self.of[field][0], file.timezone)
            for field in ("coordinates", "place")
            if field in self.of
        }
        self._negative = [
            field
            for field, sides in (("latitude", "NS"), ("longitude", "EW"))
            if field in self.of and is_negative_side(self.of[field][0].header, sides)
        ]
        self._grades = self.of.get("severity", []) + self.of.get("fema_grade", [])

    def post(self, cells: list[str]) -> Post:
        cells = [*cells, ""]
        for field in self._spread:
            cells[self._at[field][0]] = self._whole(field, cells)
        id_, text, day, clock, zone, latitude, longitude, both, radius, url, author = (
            self._cells_of(cells)
        )
        if not (day and text) and cells[0].strip(" :").lower() in _TOTALS:
            raise NotAPostError("a row of totals, not a post")
        if len(self._texts) == 1:
            text = clean_text(cells[self._texts[0]])
        else:
            text = joined_text(*map(clean_text, self._filled(self._texts, cells)))
        fields: dict[str, Any] = {
            "source": self._file.name,
            "source_id": id_ if id_.isdigit() or not id_ else _id(id_),
            "text": text,
            "positions": "sender" if self.is_social else "scene",
        }
        if day or clock:
            fields["created_at"] = self.moments.read(day, clock, zone)
        if latitude or both:
            fields["point"] = self._point(latitude, longitude, both, radius)
        if "place" in self._at:
            self._add_place(fields, cells)
        if "photos" in self._at:
            fields["photos"] = self._photos(cells)
        if url and not is_blank(url):
            fields["url"] = url.strip()
            if is_photo(url) and is_url(url) and not fields.get("photos"):
                fields["photos"] = (fields["url"],)
        if author:
            fields["author"] = author_of(author)
        for column in self._grades:
            fields |= self._grade(column, cells[self._index[column]])
        if self.kept:
            kept = ((c.header, cells[self._index[c]].strip()) for c in self.kept)
            fields["kept"] = {header: cell for header, cell in kept if cell} or None
        if not (text or fields.get("photos")):
            fields["text"] = self._categories(cells)
            if not (fields["text"] or id_ or day or fields.get("point")):
                raise NotAPostError("no id, text, time, position or photo")
        return _validate(fields)

    def reject(self, place: str, error: Exception, cells: Sequence[str]) -> Rejected:
        id_, *_, author = self._cells_of([*cells, ""])
        source_id = "" if isinstance(error, NotAPostError) else None
        if source_id is None:
            with suppress(InputError):
                source_id = _id(id_)[:300] or None
        return self._file.reject(place, error, source_id=source_id, author=author_of(author))

    @staticmethod
    def _filled(indexes: Sequence[int], cells: list[str]) -> list[str]:
        return [cells[index].strip() for index in indexes if not is_blank(cells[index])]

    def _whole(self, field: str, cells: list[str]) -> str:
        first, *rest = [cells[index].strip() for index in self._at[field]]
        if is_blank(first):
            return ""
        return _CELLS[field].join([first, *(p.zfill(2) if p.isdigit() else p for p in rest if p)])

    def _point(self, latitude: str, longitude: str, both: str, radius: str) -> Point | None:
        radius_m = self._radius(radius, latitude or both) if radius else None
        if point := parse_point(longitude, latitude, radius_m):
            if not self._negative:
                return point
            written = {"latitude": latitude, "longitude": longitude}
            unsigned = [f for f in self._negative if not written[f].strip(" +°'\"0123456789.,")]
            signs = {field: -getattr(point, field) for field in unsigned}
            return point.model_copy(update=signs)
        if is_blank(both) or not (point := self._positions["coordinates"].read(both.strip())):
            return None
        return point.model_copy(update={"radius_m": radius_m}) if radius_m else point

    def _radius(self, cell: str, coordinate: str) -> float | None:
        """The coordinates show whether the comma of 1,200 is a decimal one."""
        thousands = "." if "," in coordinate and "." not in coordinate else ","
        return metres(cell, self.of["radius_m"][0].header, thousands)

    def _add_place(self, fields: dict[str, Any], cells: list[str]) -> None:
        """Under `Location`, one person writes an address and the next pastes coordinates."""
        parts = self._filled(self._at["place"], cells)
        if parts and is_position(parts[0]):
            fields["point"] = fields.get("point") or self._positions["place"].read(parts[0])
            return
        name = ""
        for part in map(clean_text, parts):
            if f", {part}".lower() not in f", {name}".lower():
                name = f"{name}, {part}" if name else part
        if name and not is_url(name):
            fields["place"] = Place(name=name)

    def _photos(self, cells: list[str]) -> tuple[str, ...]:
        files: list[str] = []
        links: list[str] = []
        for column in self.of["photos"]:
            is_sure = column.is_named("photos") or column.header in self._file.columns.values()
            (links if column.words & LINKS else files).extend(
                self._file.photo(photo)
                for photo in split_photos(cells[self._index[column]])
                if is_photo(photo) or is_url(photo) or (is_sure and photo.lower() != "no")
            )
        # Kobo and others give each photo twice, as a file's name and as a link.
        if len(files) == len(links) and not any(map(is_url, files)):
            pairs = zip(files, links, strict=True)
            return tuple(file if self._file.has(file) else link for file, link in pairs)
        return (*files, *links)

    def _grade(self, column: Column, cell: str) -> dict[str, Any]:
        grade = grade_of(cell)
        if grade is None and self._file.trusted and not is_blank(cell):
            raise InputError(
                f"the grade {cell[:60]!r} is not one of none, affected, minor, major, destroyed "
                "and severe"
            )
        # Beside `severe`, minor is a severity and not FEMA's grade.
        if grade == {"fema_grade": "minor"} and column in self.of.get("severity", ()):
            return {"severity": "minor"}
        return grade or {}

    def _categories(self, cells: list[str]) -> str:
        """What a row says that has no words of its own, such as `Damage: Major`."""
        given = ((c.header, cells[self._index[c]].strip()) for c in self.of.get("category", ()))
        return "\n".join(f"{header}: {cell}" for header, cell in given if not is_blank(cell))


def _id(cell: str) -> str:
    return "" if is_blank(cell) else exact_id(cell)

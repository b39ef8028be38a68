"""Turns rows of text cells into posts, one column at a time."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any

from pydantic import ValidationError

from damagemap.engine.plugin import RECORD_FAULTS, InputFile
from damagemap.engine.util import DateOrder, InputError
from damagemap.models import Place, Point, PostBatch, Rejected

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
from .coordinates import NOWHERE, Coordinates, is_negative_side, metres, parse_coordinates
from .fields import Fields, named
from .grades import grade_of
from .moments import Moments
from .positions import Positions, is_position
from .vocabulary import LINKS

_TOTALS = ("total", "totals", "grand total", "subtotal", "sum")
# What joins the parts of a field that is spread over several columns.
_JOINERS = {"created_at": "-", "time": ":", "latitude": " ", "longitude": " "}

Faults = dict[int, Exception]
"""By the index of the row."""


class NotAPostError(InputError):
    """A row that never was a post."""


class _Block:
    """The cells of some rows by column, and the first fault of each row."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.size = len(rows)
        # The empty last column stands for every absent one.
        self.columns: list[Sequence[str]] = [*zip(*rows, strict=True), [""] * self.size]
        self.faults: Faults = {}

    def map(
        self, rule: Callable[..., Any], *columns: Sequence[Any], default: Any = None
    ) -> list[Any]:
        """What a rule makes of each row. One that is at fault gets the default."""
        values: list[Any] = []
        results = map(rule, *columns)
        while len(values) < self.size:
            try:
                values.extend(results)
            except RECORD_FAULTS as error:
                self.faults.setdefault(len(values), error)
                values.append(default)
        return values

    def filled(self, *columns: Sequence[Any]) -> list[int]:
        """The rows that have something in any of the columns."""
        rows = range(self.size)
        return sorted({row for column in columns for row in compress(rows, column)})

    def lacking(self, *columns: Sequence[Any]) -> list[int]:
        """The rows that have nothing in all of the columns."""
        if any(map(all, columns)):
            return []
        return sorted(set(range(self.size)).difference(self.filled(*columns)))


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
        self._positions = {
            field: Positions(self.of[field][0], file.timezone)
            for field in ("coordinates", "place")
            if field in self.of
        }
        self._negative = [
            field in self.of and is_negative_side(self.of[field][0].header, sides)
            for field, sides in (("longitude", "EW"), ("latitude", "NS"))
        ]

    def posts(self, rows: Sequence[Sequence[str]]) -> tuple[PostBatch, Faults]:
        """The posts of the rows that are not at fault, and the faults of the others."""
        block = _Block(rows)
        fields = self._fields(block)
        while True:
            good = [row for row in range(block.size) if row not in block.faults]
            given = {name: [column[i] for i in good] for name, column in fields if block.faults}
            try:
                return PostBatch.model_validate(given or dict(fields)), block.faults
            except ValidationError as error:
                for fault in error.errors():
                    name, index, *_ = fault["loc"]
                    block.faults.setdefault(good[int(index)], InputError(f"{name}: {fault['msg']}"))

    def reject(self, place: str, error: Exception, cells: Sequence[str]) -> Rejected:
        id_, author = (cells[self._at[f][0]] if f in self._at else "" for f in ("id", "author"))
        source_id = "" if isinstance(error, NotAPostError) else None
        if source_id is None:
            with suppress(InputError):
                source_id = _id(id_)[:300] or None
        return self._file.reject(place, error, source_id=source_id, author=author_of(author))

    def _fields(self, block: _Block) -> list[tuple[str, Any]]:
        for field, joiner in _JOINERS.items():
            if len(parts := self._all(block, field)) > 1:
                block.columns[self._at[field][0]] = block.map(partial(_whole, joiner), *parts)
        ids, bodies, days, clocks, zones, authors = (
            self._first(block, field)
            for field in ("id", "text", "created_at", "time", "timezone", "author")
        )
        for row in block.lacking(days) + block.lacking(bodies):
            if block.columns[0][row].strip(" :").lower() in _TOTALS:
                block.faults[row] = NotAPostError("a row of totals, not a post")
        parts = self._all(block, "title") + self._all(block, "text") or [bodies]
        texts = block.map(_text if parts[1:] else clean_text, *parts, default="")
        fields: dict[str, Any] = {
            "source": [self._file.name] * block.size,
            "source_id": ids if "".join(ids).isdigit() else block.map(_id, ids),
            "text": texts,
            "positions": ["sender" if self.is_social else "scene"] * block.size,
        }
        if any(days) or any(clocks):
            fields["created_at"] = block.map(self.moments.read, days, clocks, zones)
        points = self._points(block)
        if places := self._all(block, "place"):
            located = block.map(self._place, points, *places, default=(NOWHERE, None))
            points, fields["place"] = map(list, zip(*located, strict=True))
        fields |= zip(("longitude", "latitude", "radius_m"), zip(*points, strict=True), strict=True)
        fields |= self._links(block)
        if any(authors):
            fields["author"] = block.map(author_of, authors)
        fields |= self._grades(block)
        if self.kept:
            fields["kept"] = block.map(self._kept, *self._cells(block, self.kept))
        for row in block.lacking(texts, fields.get("photos", [None])):
            texts[row] = self._categories(block, row)
            if not (texts[row] or ids[row] or days[row]) and points[row] == NOWHERE:
                block.faults.setdefault(row, NotAPostError("no id, text, time, position or photo"))
        return list(fields.items())

    def _cells(self, block: _Block, columns: Sequence[Column]) -> list[Sequence[str]]:
        return [block.columns[self._index[column]] for column in columns]

    def _all(self, block: _Block, field: str) -> list[Sequence[str]]:
        return self._cells(block, self.of.get(field, ()))

    def _first(self, block: _Block, field: str) -> Sequence[str]:
        return block.columns[self._at.get(field, [-1])[0]]

    def _points(self, block: _Block) -> list[Coordinates]:
        longitudes, latitudes, *others = (
            self._first(block, field)
            for field in ("longitude", "latitude", "coordinates", "radius_m")
        )
        if any(self._negative) or any(map(any, others)):
            return block.map(self._point, longitudes, latitudes, *others, default=NOWHERE)
        return block.map(parse_coordinates, longitudes, latitudes, default=NOWHERE)

    def _point(self, longitude: str, latitude: str, both: str, radius: str) -> Coordinates:
        if not (latitude or both):
            return NOWHERE
        radius_m = self._radius(radius, latitude or both) if radius else None
        x, y, _ = parse_coordinates(longitude, latitude)
        if x is not None and y is not None:
            is_west, is_south = (
                is_negative and not cell.strip(" +°'\"0123456789.,")
                for is_negative, cell in zip(self._negative, (longitude, latitude), strict=True)
            )
            return -x if is_west else x, -y if is_south else y, radius_m
        point = None if is_blank(both) else self._positions["coordinates"].read(both.strip())
        return _coordinates(point, radius_m)

    def _radius(self, cell: str, coordinate: str) -> float | None:
        """The coordinates show whether the comma of 1,200 is a decimal one."""
        thousands = "." if "," in coordinate and "." not in coordinate else ","
        return metres(cell, self.of["radius_m"][0].header, thousands)

    def _place(self, point: Coordinates, *cells: str) -> tuple[Coordinates, Place | None]:
        """Under `Location`, one person writes an address and the next pastes coordinates."""
        parts = _filled(cells)
        if parts and is_position(parts[0]):
            if point == NOWHERE:
                point = _coordinates(self._positions["place"].read(parts[0]))
            return point, None
        name = ""
        for part in map(clean_text, parts):
            if f", {part}".lower() not in f", {name}".lower():
                name = f"{name}, {part}" if name else part
        return point, Place(name=name) if name and not is_url(name) else None

    def _links(self, block: _Block) -> dict[str, Any]:
        urls, columns = self._first(block, "url"), self._all(block, "photos")
        if not (any(urls) or any(map(any, columns))):
            return {}
        return {
            "url": [None if is_blank(url) else url.strip() for url in urls],
            "photos": block.map(self._photos, urls, *columns, default=()),
        }

    def _photos(self, url: str, *cells: str) -> tuple[str, ...]:
        files: list[str] = []
        links: list[str] = []
        for column, cell in compress(zip(self.of.get("photos", ()), cells, strict=True), cells):
            is_sure = column.is_named("photos") or column.header in self._file.columns.values()
            (links if column.words & LINKS else files).extend(
                self._file.photo(photo)
                for photo in split_photos(cell)
                if is_photo(photo) or is_url(photo) or (is_sure and photo.lower() != "no")
            )
        if not (files or links):
            return (url.strip(),) if is_url(url) and is_photo(url) else ()
        # Kobo and others give each photo twice, as a file's name and as a link.
        if len(files) == len(links) and not any(map(is_url, files)):
            pairs = zip(files, links, strict=True)
            files, links = [file if self._file.has(file) else link for file, link in pairs], []
        return tuple(dict.fromkeys(files + links))

    def _grades(self, block: _Block) -> dict[str, Any]:
        if not (columns := self.of.get("severity", []) + self.of.get("fema_grade", [])):
            return {}
        found: dict[str, Any] = {name: [None] * block.size for name in ("severity", "fema_grade")}
        found["assessed"] = [True] * block.size
        for column, cells in zip(columns, self._cells(block, columns), strict=True):
            for row, grade in enumerate(block.map(partial(self._grade, column), cells, default={})):
                for name, value in grade.items():
                    found[name][row] = value
        return found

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

    def _kept(self, *cells: str) -> dict[str, str] | None:
        given = zip(self.kept, map(str.strip, cells), strict=True)
        return {column.header: cell for column, cell in given if cell} or None

    def _categories(self, block: _Block, row: int) -> str:
        """What a row says that has no words of its own, such as `Damage: Major`."""
        given = zip(self.of.get("category", ()), self._all(block, "category"), strict=True)
        return "\n".join(
            f"{column.header}: {cells[row].strip()}"
            for column, cells in given
            if not is_blank(cells[row])
        )


def _id(cell: str) -> str:
    return "" if is_blank(cell) else exact_id(cell)


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if not is_blank(cell)]


def _text(*cells: str) -> str:
    return joined_text(*map(clean_text, _filled(cells)))


def _whole(joiner: str, *cells: str) -> str:
    first, *rest = map(str.strip, cells)
    if is_blank(first):
        return ""
    return joiner.join([first, *(p.zfill(2) if p.isdigit() else p for p in rest if p)])


def _coordinates(point: Point | None, radius_m: float | None = None) -> Coordinates:
    return (point.longitude, point.latitude, radius_m or point.radius_m) if point else NOWHERE

"""Chooses the columns of each field of a post, by their headers' words and by their values."""

import re
from collections.abc import Callable, Iterable, Sequence

from damagemap.engine.ingest import header_key
from damagemap.engine.plugin import InputFile
from damagemap.engine.util import InputError

from .cells import is_photo, is_url
from .columns import Column, candidates
from .coordinates import is_degrees, metres
from .grades import is_grade
from .moments import has_clock, is_clock, is_date
from .positions import is_position
from .vocabulary import (
    CLOCK,
    DAMAGE,
    EVERYDAY,
    FILLERS,
    GRADING,
    ROWS,
    SOCIAL,
    TERMS,
    WHEN,
    words_of,
)

# Those that `--column FIELD=HEADER` takes.
FIELDS = (
    "id", "title", "text", "created_at", "time", "timezone", "latitude", "longitude", "coordinates",
    "radius_m", "place", "photos", "url", "author", "severity", "fema_grade",
)  # fmt: skip
_NOT_WORDS = re.compile(r"[\d\W]*|yes|no|y|n|true|false|s[ií]|oui|non|https?://\S+", re.IGNORECASE)
_SOCIAL_TEXT = re.compile(r"(?<!\S)[#@][^\W\d]\w\w|//t\.co/|pic\.twitter")
_SOCIAL_LINK = re.compile(r"\b(twitter|x|instagram|facebook|tiktok|bsky|reddit|t)\.(com|app|me)/")
_PRECISE = re.compile(r"\d[.,]\d{3}|[°º]|\d ?[NS]\b|^\w+:")
_DIGITS = re.compile(r"\W*\d")
_SNOWFLAKE = re.compile(r"\d{17,19}")
_STATUS = re.compile("open|closed|new|active|pending|done|resolved|submitted|published", re.I)
_NOT_PROSE = TERMS["description"].vetoes | words_of("name credit source license by street user")

Keep = Callable[[Column], object]


class Fields:
    """`of` has each field's columns. Raises `InputError` rather than read posts without content."""

    def __init__(self, columns: Sequence[Column], file: InputFile) -> None:
        self.of: dict[str, list[Column]] = {}
        self._columns = columns
        self._free = [column for column in columns if column.header]
        for field, header in file.columns.items():
            if chosen := named(columns, header) or named(columns, field):
                self._take(field, [chosen])
        self._chosen = set(self.of)
        self._position()
        self._time()
        self._first("id", _is_id)
        self._first("url", lambda column: not column.holds(is_photo))
        self._take("photos", [column for column in self._free if _is_photos(column)])
        self._first("author", lambda c: c.is_named("author") or (c.is_plain and _is_words(c)))
        self._first("severity", lambda column: _is_grades(column, "severity"))
        self._first("fema_grade", lambda column: _is_grades(column, "fema_grade"))
        self._first("text", lambda c: c.key == "text" or (c.is_plain and _is_words(c)))
        self.is_social = self._is_social(file)
        self._text()
        self._place()
        has_content = self.of.keys() & {"title", "text", "category", "photos"}
        if not has_content and (self._free or not self.of):
            raise no_content(columns)

    def _take(self, field: str, columns: Sequence[Column]) -> None:
        if columns and field not in self.of:
            self.of[field] = list(columns)
            self._free = [column for column in self._free if column not in columns]

    def _found(self, field: str, keep: Keep) -> list[Column]:
        return list(filter(keep, candidates(field, self._free)))

    def _first(self, field: str, keep: Keep) -> None:
        self._take(field, self._found(field, keep)[:1])

    def _position(self) -> None:
        north, east = (self.of.get(field) or self._axis(field) for field in _AXES)
        if north and east:
            # Of several positions, the two halves must be those of the same one.
            self._take("latitude", north[:1])
            self._take("longitude", [min(east, key=lambda c: len(c.words ^ north[0].words))])
            for field, sides in _AXES.items():
                self.of[field] += self._axis_parts(field, sides)
        self._first(
            "coordinates",
            lambda c: c.fits(is_position) or (c.is_named("coordinates") and c.fits(_DIGITS.match)),
        )
        self._take("coordinates", list(filter(_holds_positions, self._free))[:1])
        if self.of.keys() & {"latitude", "coordinates"}:
            self._first("radius_m", lambda c: c.is_named("radius_m") or c.fits(metres))

    def _axis(self, field: str) -> list[Column]:
        """A usual header with unreadable values comes last, so that its rows say what is wrong."""
        [other] = _AXES.keys() - {field}
        found = self._found(
            field,
            lambda c: (
                not c.words & TERMS[other].heads[0]
                and (c.words & TERMS[field].heads[0] or c.is_plain)
            ),
        )
        readable = [column for column in found if column.fits(is_degrees)]
        return readable or [column for column in found if column.is_named(field)]

    def _axis_parts(self, field: str, sides: str) -> list[Column]:
        """The minutes, seconds and hemisphere of a coordinate that is spread over columns."""
        own = [c for c in self._free if c.words & TERMS[field].heads[0] or c.key == sides.lower()]
        units = ({"min", "minutes"}, {"sec", "seconds"})
        has_parts = self.of[field][0].words & {"deg", "degrees"}
        parts = [c for unit in units for c in own if has_parts and c.words & unit]
        parts += [c for c in own if c.holds(lambda cell: cell[0].upper() in sides)][:1]
        self._free = [column for column in self._free if column not in parts]
        return parts

    def _time(self) -> None:
        found = self._found("created_at", _is_dates)
        # Under an unusual header, a bare day gives way to a column that has the time of day too.
        timed = [c for c in found if c.is_named("created_at") or self._has_clock(c)]
        vetoes = TERMS["created_at"].vetoes
        self._take("created_at", ([c for c in timed if c.values] or found)[:1])
        self._first("created_at", lambda c: c.is_named("created_at") and c.words & WHEN)
        self._first("created_at", lambda c: c.key == "createdat")
        parts = [named(self._free, name) for name in ("year", "month", "day")]
        self._take("created_at", list(filter(None, parts)) if all(parts) else [])
        if "created_at" not in self.of:
            unnamed = (c for c in self._free if not c.words & vetoes and c.holds(_is_written_date))
            self._take("created_at", list(unnamed)[:1])
        dates = self.of.get("created_at")
        self._take("time", self._clocks(dates[0] if dates else None)[:1])
        if "time" in self.of and (minute := named(self._free, "minute")):
            self.of["time"].append(minute)
        self._first("timezone", lambda column: dates)

    def _has_clock(self, dates: Column) -> bool:
        return dates.holds(has_clock) or bool(self._clocks(dates))

    def _clocks(self, dates: Column | None) -> list[Column]:
        """`Time reported` goes with `Date reported` or `Date`, but not with `Date inspected`."""
        own = dates.own_words if dates else frozenset()
        allowed = own | CLOCK | FILLERS | {"day"} | (EVERYDAY if own <= WHEN | FILLERS else set())
        return self._found(
            "time",
            lambda c: (
                c is not dates
                and (c.own_words <= allowed or (c.own_words - own) <= CLOCK | {"h", "hr", "hhmm"})
                and (c.fits(is_clock) or (dates and not c.own_words & WHEN) or c.is_named("time"))
            ),
        )

    def _is_social(self, file: InputFile) -> bool:
        words = words_of(file.name).union(*(column.words for column in self._columns))
        bodies = self.of.get("text") or candidates("description", self._free)
        texts = bodies[0].values if bodies else []
        return bool(
            words & SOCIAL
            or any(column.key in ("user", "handle") for column in self.of.get("author", ()))
            or 4 * sum(map(bool, map(_SOCIAL_TEXT.search, texts))) >= len(texts) > 0
            or any(c.holds(_SOCIAL_LINK.search) for c in self.of.get("url", ()))
            or any(c.holds(_SNOWFLAKE.fullmatch) for c in self.of.get("id", ()))
        )

    def _text(self) -> None:
        """A post's own text stands alone. A form's descriptions and notes are read together."""
        if "text" not in self._chosen:
            self._first("title", lambda c: c.is_plain or c.is_named("title"))
        found = self._found("description", _is_words)
        found += [
            column
            for column in self._free
            if column not in found and column.words & DAMAGE and _is_prose(column, 2)
        ]
        if not any(column.values for column in found + self.of.get("title", [])):
            least = 4 if "photos" in self.of else 1.5
            found += [c for c in self._free if c not in found and _is_prose(c, least)]
        if any(column.values for column in found) and not any(
            column.values or "text" in self._chosen for column in self.of.get("text", ())
        ):
            found = self.of.pop("text", []) + found
        self._take("text", found[:1] if self.is_social else found)
        self._first("category", lambda c: (c.is_plain or c.is_named("category")) and _is_words(c))
        if grades := self.of.get("fema_grade") or self.of.get("severity"):
            self.of["category"] = self.of.get("category", []) + grades

    def _place(self) -> None:
        def is_place(column: Column) -> bool:
            # Among tweets, a bare location is that of the author's profile.
            is_home = self.is_social and column.key == "location"
            return len(column.own_words) <= 5 and not is_home and _is_words(column)

        parts = self._found("place", is_place)[:1]
        parts += self._found("town", lambda c: c.is_plain and c not in parts and _is_words(c))[:1]
        if parts:
            parts += self._found("region", lambda c: _is_words(c) and not c.fits(_STATUS.match))[:1]
        self._take("place", parts)


_AXES = {"latitude": "NS", "longitude": "EW"}


def named(columns: Iterable[Column], header: str) -> Column | None:
    """The column with just this header, or else with one that differs only in its spelling."""
    alike = [column for column in columns if column.header and column.key == header_key(header)]
    return min(alike, key=lambda column: column.header != header, default=None)


def check_chosen(columns: Sequence[Column], file: InputFile) -> None:
    """A misspelt `--column` must not fall back on a guess. The field's own name will do."""
    if unknown := file.columns.keys() - FIELDS:
        raise InputError(f"--column takes the fields {', '.join(FIELDS)}, not {min(unknown)!r}")
    for own, header in [*file.columns.items(), *zip(file.keep, file.keep, strict=True)]:
        if not (named(columns, header) or named(columns, own) or header in file.remembered):
            raise InputError(f"there is no column {header!r} among {_listed(columns)}")


def no_content(columns: Sequence[Column]) -> InputError:
    return InputError(
        f"no column of text or photos among {_listed(columns)}; name it with --column text=HEADER"
    )


def _listed(columns: Sequence[Column]) -> str:
    return ", ".join(repr(column.header[:40]) for column in columns[:20] if column.header)


def _is_words(column: Column) -> bool:
    """Neither a count, a link nor an answer of yes or no."""
    return not column.values or column.share(_NOT_WORDS.fullmatch) < 1


def _is_prose(column: Column, least_words: float) -> bool:
    is_other = any(map(column.has_word, ("town", "category", "author"))) or (
        column.has_word("place") and len(column.words) <= 5
    )
    spaced = column.share(lambda cell: " " in cell or not cell.isascii()) >= 0.5
    wordy = column.mean_words >= least_words and spaced
    return wordy and not is_other and not column.words & _NOT_PROSE


def _holds_positions(column: Column) -> bool:
    """Under a header that says nothing, two short numbers could be anything."""
    is_named = column.has_word("place") or column.has_word("latitude") or "position" in column.words
    is_sure = is_named or column.holds(_PRECISE.search)
    is_text = column.has_word("text") or column.has_word("description")
    is_other = is_text or column.words & TERMS["coordinates"].vetoes
    return is_sure and not is_other and column.holds(is_position)


def _is_id(column: Column) -> bool:
    if column.is_named("id") and column.key != "key":
        return True
    heads = ROWS.union(*TERMS["id"].heads, ("of", "de", "del", "do"))
    # In many sheets these are the ids of something that several rows share.
    is_unique = len(set(column.values)) > 0.9 * len(column.values)
    return column.own_words <= heads and is_unique


def _is_dates(column: Column) -> bool:
    """Any number of five digits could be a day, so only a plain header makes it one."""
    if column.is_named("created_at") or (column.is_plain and column.words & (WHEN | CLOCK)):
        return column.fits(is_date)
    return column.fits(_is_written_date) and bool(column.values or column.words & WHEN)


def _is_written_date(cell: str) -> bool:
    """Not a number, a version or a short code that merely could be read as one."""
    return not re.fullmatch(r"[\d.,]+(?<!\.\d{4})|[\d,]+\.\d+|[\d-]{1,8}", cell) and is_date(cell)


def _is_photos(column: Column) -> bool:
    if column.words & TERMS["photos"].vetoes:
        return False
    if column.is_named("photos") and column.key not in ("media", "file", "path"):
        return not column.values or column.share(is_url) > 0 or _is_words(column)
    if column.has_word("photos"):
        has_links = column.share(lambda cell: is_photo(cell) or is_url(cell)) > 0
        return has_links and not column.has_word("description")
    return column.holds(is_photo) and not (column.has_word("text") or column.mean_words > 12)


def _is_grades(column: Column, field: str) -> bool:
    words = EVERYDAY.union(GRADING, DAMAGE, *TERMS["severity"].heads, *TERMS["fema_grade"].heads)
    is_sure = column.key == "femagrade"
    return is_sure or (
        column.own_words <= words and column.fits(is_grade) and column.has_word(field)
    )

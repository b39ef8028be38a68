"""The time of a row, from columns of dates, clocks and zones."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from damagemap.engine import parse_time
from damagemap.engine.plugin import InputFile
from damagemap.engine.util import DateOrder, InputError, at_clock, parse_zone, zone_named_in

from .cells import is_blank
from .columns import Column

# Each export is known by some of its headers. These keep UTC without saying so.
_IN_UTC = (
    {"globalid", "creationdate"},  # Survey123 and ArcGIS Online
    {"globalid", "createddate"},
    {"valid", "wfo"},  # Local storm reports, from the Iowa Environmental Mesonet
)
_UTC_HEADERS = ("CreationDate", "_submission_time")
# These put the month first.
_AMERICAN = (
    {"cztimezone"},  # NOAA's Storm Events
    {"uniquekey", "createddate"},  # 311 requests
    {"srnumber", "createddate"},
)
_ARCGIS_TIME = re.compile(r"[1-9]\d?/[1-9]\d?/\d{4},? \d\d?:\d\d(:\d\d)? [AP]M")
# The Storm Prediction Center names each file for the day that begins at noon UTC.
_STORM_DAY = re.compile(r"(\d{6})_rpts")
_DAY_FIRST = re.compile(r"\b(dd?|jj|tt|gg)[./-]mm?\b", re.IGNORECASE)
_MONTH_FIRST = re.compile(r"(?<![\w./-])mm?[./-]dd?\b", re.IGNORECASE)
_DAY_FRACTION = re.compile(r"0?[.,](\d|\d{3,}|[6-9]\d)|\d[.,]\d+[eE]-\d+")
_DOTTED_CLOCK = re.compile(r"0?[1-9]\d?[.,]\d\d")


def _in_any_order(cell: str) -> datetime | None:
    """None if it is a time whose zone or year is at fault, which its row will say."""
    try:
        return parse_time(cell, date_order=lambda: "day_first")
    except InputError as error:
        if re.match("the (zone|year)|.* time of day", str(error)):
            return None
        raise


def is_date(cell: str) -> bool:
    _in_any_order(cell)
    return True


def has_clock(cell: str) -> bool:
    moment = _in_any_order(cell)
    return moment is None or moment.time() != time()


def is_clock(cell: str) -> bool:
    return bool(_DAY_FRACTION.fullmatch(cell) or at_clock(date(2000, 1, 1), cell))


class Moments:
    """Reads the times under one header. `keys` are those of all its columns."""

    def __init__(
        self,
        file: InputFile,
        dates: Sequence[Column],
        clocks: Sequence[Column],
        keys: Collection[str],
        date_order: Callable[[], DateOrder | None],
    ) -> None:
        headers = " ".join(column.header for column in [*dates, *clocks])
        self._header = headers
        self._found_order = date_order
        self._is_american = any(marks.issubset(keys) for marks in _AMERICAN)
        self._event_zone = file.timezone
        if "cztimezone" in keys:
            self._event_zone = ZoneInfo("America/Chicago")
        is_arcgis = "creationdate" in keys
        self._is_american |= is_arcgis and any(c.holds(_ARCGIS_TIME.fullmatch) for c in dates)
        in_utc = headers in _UTC_HEADERS or any(marks.issubset(keys) for marks in _IN_UTC)
        self.zone = zone_named_in(headers) or ("UTC" if in_utc else "")
        """What the header or the kind of export says."""
        named = _STORM_DAY.match(file.name) if not dates else None
        self.storm_day = named and datetime.strptime(named[1], "%y%m%d")
        values = clocks[0].values if clocks else []
        # A spreadsheet turns 0005 into 5, and 06:00 into 0.25. Other values tell which it did.
        self._is_hhmm = bool(named) or any(value.isdigit() and value[2:] for value in values)
        self._has_dots = any(map(_DOTTED_CLOCK.fullmatch, values))
        self._has_fractions = any(map(_DAY_FRACTION.fullmatch, values))

    def read(self, day: str, clock: str, zone: str) -> datetime | None:
        if self.storm_day and not is_blank(clock):
            moment = self._at(self.storm_day, clock.strip()).replace(tzinfo=UTC)
            return moment + timedelta(days=moment.hour < 12)
        if is_blank(day):
            return None
        moment = parse_time(day, self._event_zone, self._order)
        if clock and moment.time() == time() and not is_blank(clock):
            timed = self._at(moment, clock.strip())
            moment = timed.replace(tzinfo=timed.tzinfo or moment.tzinfo)
        if not moment.tzinfo and (zone or self.zone):
            moment = moment.replace(tzinfo=self._zone(zone, moment.year))
        return moment

    def _order(self) -> DateOrder | None:
        if _DAY_FIRST.search(self._header):
            return "day_first"
        if _MONTH_FIRST.search(self._header):
            return "month_first"
        return self._found_order() or ("month_first" if self._is_american else None)

    def _zone(self, cell: str, year: int) -> tzinfo | None:
        written = self.zone if is_blank(cell) else cell.strip()
        return parse_zone(written, self._event_zone, year) if written else None

    def _at(self, day: datetime, clock: str) -> datetime:
        is_fraction = _DAY_FRACTION.fullmatch(clock)
        is_either = not is_fraction and re.fullmatch(r"0[.,]\d\d", clock)
        if is_either and self._has_dots == self._has_fractions:
            raise InputError(f"the time {clock} may be a part of a day; write it like 00:25")
        if is_fraction or (is_either and self._has_fractions):
            seconds = round(float(clock.replace(",", ".")) * 86_400)
            return day.replace(tzinfo=None) + timedelta(seconds=seconds)
        # A spreadsheet puts a bare clock on a day of its own calendar's first year.
        clock = re.sub(
            r"^(1899-12-3\d|1900-01-0\d|1904-01-01|1970-01-01)[T ]|(?<=\d{3})\.0$", "", clock
        )
        if re.match(r"\d+([./-])\d+\1\d{4}|\d{4}[./-]\d|\d{9}", clock):
            return parse_time(clock, self._event_zone, self._order)
        padded = clock.zfill(4) if self._is_hhmm and clock.isdigit() else clock
        return at_clock(day, padded, self._event_zone)

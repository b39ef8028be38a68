"""Times as people and programs write them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from damagemap.models import Point

from .errors import InputError

DateOrder = Literal["day_first", "month_first"]

_EXCEL_EPOCH = datetime(1899, 12, 30)
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SHORT_DATE = re.compile(
    r"(?:[^\W\d]+,? )?(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d),?\s*(.*)", re.DOTALL
)
_TWITTER_TIME = re.compile(r"\w{3} \w{3} \d\d [\d:]{8} [+-]\d{4} \d{4}")
_CLOCK = re.compile(r"(\d\d?)(:\d\d(?::\d\d)?)")
# In "GMT-0500 (CDT)" the sign is the usual one, which dateutil would turn around.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?")
# Left out are names with several meanings, such as CST, IST and BST.
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10},
    **{"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13},
}


def zone_at(point: Point) -> ZoneInfo:
    """The time zone of a place on Earth."""
    from tzfpy import get_tz

    return ZoneInfo(get_tz(point.longitude, point.latitude) or "UTC")


def date_order_of(text: str) -> DateOrder | None:
    """The order that a date such as 24/08/2017 proves, if it proves one."""
    if not (short := _SHORT_DATE.fullmatch(text.strip())):
        return None
    first, second = int(short[1]), int(short[3])
    if first <= 12 < second:
        return "month_first"
    return "day_first" if second <= 12 and (first > 12 or short[2] == ".") else None


def parse_time(
    text: str, zone: tzinfo = UTC, date_order: Callable[[], DateOrder | None] = lambda: None
) -> datetime:
    """Read ISO 8601, a date in words or numbers, Unix time or a spreadsheet's day number.

    The result is naive if the text has no zone; `zone` only explains names such as CST.
    `date_order` is asked about dates such as 01/02/2024. Raises `InputError`, and never guesses.
    """
    text = text.strip()
    try:
        moment = _parse(text, zone, date_order)
    except InputError:
        raise
    except (ValueError, OverflowError, OSError):
        moment = None
    if moment is None or not 1800 < moment.year < 2200:
        raise InputError(f"{text[:60]!r} is not a time; write it like 2017-08-27T14:30:00Z")
    return moment


def _parse(text: str, zone: tzinfo, date_order: Callable[[], DateOrder | None]) -> datetime | None:
    if text[4:5] == "-":
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if len(text) > 100:
        return None
    if _TWITTER_TIME.fullmatch(text):
        return datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y")
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    if short := _SHORT_DATE.fullmatch(text):
        return _parse(_year_first(short, date_order), zone, date_order)
    return _from_words(text, zone)


def _from_number(text: str) -> datetime | None:
    if len(text) in (8, 12, 14) and text.isdigit() and text.startswith(("19", "20")):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    number = float(text.replace(",", "."))
    if 20_000 < number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    while number > 1e11:  # Milliseconds, microseconds or nanoseconds.
        number /= 1000
    return datetime.fromtimestamp(number, UTC) if number > 1e8 else None


def _year_first(short: re.Match[str], date_order: Callable[[], DateOrder | None]) -> str:
    first, _, second, year, rest = short.groups()
    order = date_order_of(short[0]) or ("day_first" if int(first) == int(second) else date_order())
    if order is None and int(first) <= 12:
        raise InputError(
            f"{short[0]!r} may be day first or month first, and the other dates do not settle it; "
            "write dates as YYYY-MM-DD, or set DAMAGEMAP_PLUGINS__PLAIN__DATE_ORDER "
            "to day_first or month_first"
        )
    month, day = (second, first) if order == "day_first" else (first, second)
    if len(year) == 2:
        year = ("20" if year < "70" else "19") + year
    if clock := _CLOCK.fullmatch(rest):
        rest = f"{clock[1]:0>2}{clock[2]}"
    return f"{year}-{month:0>2}-{day:0>2} {rest}".strip()


def _from_words(text: str, zone: tzinfo) -> datetime | None:
    from dateutil import parser

    def offset_of(name: str | None, seconds: int | None) -> int | tzinfo | None:
        if seconds is not None or name is None:
            return seconds
        if name in (zone.tzname(datetime(2020, month, 1)) for month in (1, 7)):
            return zone if name not in _ZONE_HOURS else _ZONE_HOURS[name] * 3600
        if name not in _ZONE_HOURS:
            raise InputError(f"the zone {name} in {text!r} is ambiguous; write it like -06:00")
        return _ZONE_HOURS[name] * 3600

    text = _NAMED_OFFSET.sub(r"\1", re.sub(r"^(\d{4}):(\d\d):(\d\d) ", r"\1-\2-\3 ", text))
    if re.search(r"(?<![\d./-])\d\d?([./-])\d\d?\1\d\d", text):
        return None  # dateutil would guess the order.
    # dateutil fills in what is missing, so two different defaults show whether anything is.
    first, second = (
        parser.parse(text.replace("·", " "), default=default, tzinfos=offset_of)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    return first if first == second else None

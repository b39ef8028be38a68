"""Times as people and programs write them."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache
from typing import Any, Literal

from .errors import InputError
from .zones import ZONE_PATTERN, parse_zone

DateOrder = Literal["day_first", "month_first"]

YEARS = range(1801, 2200)
MAX_CHARACTERS = 100
# Those in which the names of months are read, besides English.
LANGUAGES = "es pt fr de it nl tr id ru uk pl ro cs el sv da nb fi ar hi bn vi tl".split()  # noqa: SIM905

_EXCEL_EPOCH = datetime(1899, 12, 30)
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_TWITTER_TIME = re.compile(r"\w{3} \w{3} \d\d [\d:]{8} [+-]\d{4} \d{4}")
_COMPACT_ISO = re.compile(r"\d{8}T\d{4}.*")
_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])\.?")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[./:年년-] ?(\d\d?) ?[./:月월-] ?(\d\d?)(?!\d)[.日일]?")
_ZONE = re.compile(
    rf"\(?(?P<zone>{ZONE_PATTERN}|(?<=[\dMm ])[+-]\d\d(?::?\d\d)?(?!\d))\)?"
    r"(?: ?[(\[].*[)\]]| UTC)?$"
)
_MORNING = r"a\.? ?m\.?|a$|vorm\.|öö|ص|午前|上午|凌晨|早上|오전"
_AFTERNOON = r"p\.? ?m\.?|p$|nachm\.|ös|م|午後|下午|晚上|中午|오후"
_CLOCK = re.compile(
    rf"(?:(?:{_MORNING}|(?P<pm_before>{_AFTERNOON})) ?)?"
    r"(?P<hour>\d\d?)(?:(?:[:.,]| ?[h時时点시] ?|)(?P<minute>\d\d)(?:min|[分분])?"
    r"(?:[:.m ]?(?P<second>\d\d(?:[.,]\d+)?)[s秒초]?)?)?"
    rf" ?(?:(?P<pm>{_AFTERNOON})|(?P<am>{_MORNING})|h|hs|hrs?\.?|hours|horas|uhr|uur|[時时点시])?",
    re.IGNORECASE,
)
# Where the clock begins among the words of a date.
_CLOCK_AT_END = re.compile(
    r"(?<![\d:.])(\d\d?[:.]\d\d|\d\d? ?h(?![a-z])|\d\d? ?[ap]\.? ?m\b|noon|midnight"
    r"|(?:(?<=\d{4} )|(?<=\d{4}, ))\d{4}).{0,16}$",
    re.IGNORECASE,
)
_CLOCK_AT_START = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]\.?m\b\.?)?", re.IGNORECASE)
_BEFORE_CLOCK = re.compile(
    r"^(T|\(\w+\)|\b(at|à|a las?|às|um|om|alle( ore)?|klo?\.?|pukul|jam|saat|в)(?= )|[ ,@_-])+"
)
_CLOCK_WORDS = {"noon": "12:00", "12 noon": "12:00", "midnight": "0:00", "12 midnight": "0:00"}
_DIRECTION_MARKS = dict.fromkeys([0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F)])
_PLAINER = _DIRECTION_MARKS | str.maketrans("،·−", ", -")


def date_order_of(text: str) -> DateOrder | None:
    """The order that a date such as 24/08/2017 proves, if it proves one."""
    if len(text) > MAX_CHARACTERS or not (short := _SHORT_DATE.search(_plain(text))):
        return None
    first, second = int(short[1]), int(short[3])
    if first <= 12 < second <= 31:
        return "month_first"
    return "day_first" if second <= 12 and (12 < first <= 31 or short[2] == ".") else None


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
        raise InputError(
            f"{text[:60]!r} is not a time; write it like 2017-08-27T14:30:00Z"
        ) from None
    if moment.year not in YEARS:
        raise InputError(
            f"the year {moment.year} of {text[:60]!r} is not between {YEARS[0]} and {YEARS[-1]}"
        )
    return moment


def at_clock(day: date, text: str, zone: tzinfo = UTC) -> datetime:
    """A day at a time such as 14:30, 1430Z, 14h30 or 2:30 p.m. CDT, or else `InputError`."""
    clock, written_zone = _without_zone(_plain(text[:MAX_CHARACTERS]))
    try:
        moment = datetime.combine(day, time()) + _since_midnight(clock)
    except ValueError:
        raise InputError(f"{text[:60]!r} is not a time of day; write it like 14:30") from None
    return _zoned(moment, written_zone, zone)


def _parse(text: str, zone: tzinfo, date_order: Callable[[], DateOrder | None]) -> datetime:
    # Without the colon, `fromisoformat` would take 14.30 for 14:00:00.30.
    if text[4:5] == "-" and text[13:14] in ("", ":"):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if len(text) > MAX_CHARACTERS:
        raise ValueError
    if _TWITTER_TIME.fullmatch(text):
        return datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y")
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    if _COMPACT_ISO.fullmatch(text):
        return datetime.fromisoformat(text)
    # The `date` command puts the year last: Sun Aug 27 14:30:00 CDT 2017.
    text = re.sub(r"(\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$", r"\2 \1", _plain(text))
    if numbers := _YEAR_FIRST.search(text):
        day = date(*map(int, numbers.groups()))
    elif numbers := _SHORT_DATE.search(text):
        day = _short_date(numbers, date_order)
    else:
        return _from_words(text, zone)
    before, after = text[: numbers.start()], text[numbers.end() :]
    # Words before the date name the day of the week.
    clock = before.strip(" ,-") + after if re.search(r"\d", before) else after
    if not (clock := _BEFORE_CLOCK.sub("", clock.strip())):
        return datetime.combine(day, time())
    if re.fullmatch(ZONE_PATTERN, clock):
        clock = f"0:00 {clock}"
    return at_clock(day, clock, zone)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAINER).split())


def _without_zone(text: str) -> tuple[str, str]:
    found = _ZONE.search(text)
    # The end of 27-Aug-17 is no offset, and 9:30-11:00 may be a span of time.
    span = re.search(r"(?:^| )(\d\d?):\d\d ?-(\d\d):\d\d$", text)
    if not found or (span and int(span[1]) <= int(span[2])):
        return text, ""
    if found["zone"][0] in "+-" and ":" not in text[: found.start()]:
        return text, ""
    return text[: found.start()].strip(), found["zone"]


def _zoned(moment: datetime, written: str, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=parse_zone(written, zone, moment.year)) if written else moment


def _since_midnight(text: str) -> timedelta:
    if not (clock := _CLOCK.fullmatch(_CLOCK_WORDS.get(text.lower(), text))):
        raise ValueError
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    second = float((clock["second"] or "0").replace(",", "."))
    if clock["pm"] or clock["pm_before"]:
        hour += 12 * (hour < 12)
    elif hour == 12 and (clock["am"] or clock.start("hour")):
        hour = 0
    if max(minute, second) >= 60 or (hour, minute, second) > (24, 0, 0):
        raise ValueError
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _from_number(text: str) -> datetime:
    if len(text) in (8, 12, 14) and text.isdigit() and text.startswith(("19", "20")):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    number = float(text.replace(",", "."))
    if 20_000 < number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    while number > 1e11:  # Milliseconds, microseconds or nanoseconds.
        number /= 1000
    if number <= 1e8:
        raise ValueError
    return datetime.fromtimestamp(number, UTC)


def _short_date(short: re.Match[str], date_order: Callable[[], DateOrder | None]) -> date:
    first, second, year = int(short[1]), int(short[3]), int(short[4])
    order = date_order_of(short[0]) or ("day_first" if first == second else date_order())
    if order is None and max(first, second) <= 12:
        raise InputError(
            f"{short.string!r} may be day first or month first, and the other dates do not settle "
            "it; write dates as YYYY-MM-DD, or set DAMAGEMAP_PLUGINS__PLAIN__DATE_ORDER "
            "to day_first or month_first"
        )
    if len(short[4]) == 2:
        year += 2000 if year < 70 else 1900
    return date(year, second, first) if order == "day_first" else date(year, first, second)


def _from_words(text: str, zone: tzinfo) -> datetime:
    text, written_zone = _without_zone(text)
    clock = _CLOCK_AT_START.match(text) or _CLOCK_AT_END.search(text)
    day = _day_in_words(text.replace(clock[0], " ").strip(" ,-@:") if clock else text)
    return _zoned(at_clock(day, clock[0] if clock else "0:00"), written_zone, zone)


@lru_cache(1024)
def _day_in_words(text: str) -> date:
    from dateutil import parser

    if len(re.findall(r"\d+", text)) not in (2, 3) or not re.search(r"[^\W\d]{3}", text):
        raise ValueError
    with suppress(ValueError):
        # dateutil fills in what is missing, so two defaults show whether the text has just a day.
        first, second = (
            parser.parse(text, default=default, ignoretz=True)
            for default in (datetime(2000, 1, 1, 0, 1), datetime(2004, 3, 2, 1, 0))
        )
        if first.date() == second.date() and first.hour != second.hour:
            return first.date()
    moment = _other_languages().get_date_data(text).date_obj
    if moment is None or moment.time() != time():
        raise ValueError
    return moment.date()


@cache
def _other_languages() -> Any:
    from dateparser import DateDataParser

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return DateDataParser(languages=LANGUAGES, settings=settings)

"""The ends of a period, as users give them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from .errors import DamagemapError

Time = datetime | timedelta
"""A moment, in the event's zone unless it has its own, or how long ago."""

_SPAN = re.compile(r"(\d{1,4}(?:\.\d+)?) ?(m|min|minutes?|h|hrs?|hours?|d|days?|w|weeks?)", re.I)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def read_time(given: Time | str | None) -> Time | None:
    if not isinstance(given, str):
        return given
    if span := _SPAN.fullmatch(given.strip()):
        return timedelta(**{_UNITS[span[2][0].lower()]: float(span[1])})
    with suppress(ValueError):
        if 1800 < (moment := datetime.fromisoformat(given.strip())).year < 2200:
            return moment
    raise DamagemapError(
        f"{given[:60]!r} is no time: write one like 2017-08-27T06:00, or a span like 12h or 2d."
    )

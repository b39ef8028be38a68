"""Time zones as people write them: offsets, abbreviations and names."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from damagemap.models import Point

from .errors import InputError

# Hours east of UTC. The first meaning holds unless the event's zone has another of them.
_USUAL_HOURS: dict[str, tuple[float, ...]] = {
    "UTC": (0,), "GMT": (0,), "UT": (0,), "Z": (0,), "ZULU": (0,),
    "EST": (-5, 10), "EDT": (-4, 11), "CDT": (-5,), "MST": (-7, 8), "MDT": (-6,),
    "PST": (-8, 8, 5), "PDT": (-7,), "AKST": (-9,), "AKDT": (-8,), "HST": (-10,), "ADT": (-3,),
    "NDT": (-2.5,), "BRT": (-3,), "BRST": (-2,), "ART": (-3,), "CLT": (-4,), "CLST": (-3,),
    "COT": (-5,), "PET": (-5,), "ECT": (-5,), "VET": (-4,), "BOT": (-4,), "UYT": (-3,),
    "WET": (0,), "WEST": (1,), "CET": (1,), "CEST": (2,), "MEZ": (1,), "MESZ": (2,), "EET": (2,),
    "EEST": (3,), "MSK": (3,), "TRT": (3,), "WAT": (1,), "CAT": (2,), "SAST": (2,), "EAT": (3,),
    "IRST": (3.5,), "AFT": (4.5,), "PKT": (5,), "SLST": (5.5,), "NPT": (5.75,), "BDT": (6,),
    "MMT": (6.5,), "ICT": (7,), "WIB": (7,), "WITA": (8,), "WIT": (9,), "PHT": (8,), "PHST": (8,),
    "SGT": (8,), "MYT": (8,), "HKT": (8,), "AWST": (8,), "JST": (9,), "KST": (9,), "ACST": (9.5,),
    "ACDT": (10.5,), "AEST": (10,), "AEDT": (11,), "CHST": (10,), "PGT": (10,), "VUT": (11,),
    "FJT": (12,), "NZST": (12,), "NZDT": (13,), "TOT": (13,),
}  # fmt: skip
# These have no usual meaning. One holds only near the event's zone.
_AMBIGUOUS_HOURS: dict[str, tuple[float, ...]] = {
    "CST": (-6, 8), "IST": (5.5, 1, 2), "BST": (1, 6), "AST": (-4, 3), "NST": (-3.5, 5.75),
    "SST": (-11, 8), "GST": (4, 10), "AMT": (-4, 4),
}  # fmt: skip
_NEAR_HOURS = 3
_US_ZONES = {
    "ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}  # fmt: skip
_OFFSET = r"[+-] ?\d\d?(?:[:.]?\d\d)?"
_ABBREVIATION = "|".join(sorted([*_USUAL_HOURS, *_AMBIGUOUS_HOURS, *_US_ZONES], key=len)[::-1])
_CONTINENTS = "Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Etc"
_US_NAME = r"(?:Eastern|Central|Mountain|Pacific)(?: Standard| Daylight)?(?: Time)?"
# Any way to write a zone but a bare offset, which only a clock before it marks as one.
ZONE_PATTERN = (
    rf"(?<![^\W\d_])(?:(?:{_CONTINENTS})/[\w/+-]+|{_US_NAME}"
    rf"|(?:{_ABBREVIATION}|(?i:utc|gmt))(?: ?{_OFFSET})?)(?![^\W\d_])"
)


def zone_at(point: Point) -> ZoneInfo:
    """The time zone of a place on Earth."""
    from tzfpy import get_tz

    return ZoneInfo(get_tz(point.longitude, point.latitude) or "UTC")


def zone_named_in(header: str) -> str:
    """The zone that a header such as `Time (UTC-5)` or `created_utc` states, if any."""
    header = re.sub(r"_[a-z]{1,2}[sd]t$", lambda name: name[0].upper(), header.replace("−", "-"))
    found = re.search(rf"{ZONE_PATTERN}|(?<=[a-z])(UTC|Utc|GMT)$", header)
    # In capitals, ET and MT are as often other words.
    is_word = found and found[0] in _US_ZONES and header.isupper() and "(" not in header
    return found[0] if found and not is_word else ""


@lru_cache(256)
def parse_zone(written: str, event_zone: tzinfo, year: int) -> tzinfo:
    """An abbreviation has the meaning that it had in the event's zone that year, if it had one."""
    if "/" in written:
        try:
            return ZoneInfo(written)
        except (KeyError, ValueError, OSError):
            raise InputError(f"there is no time zone {written!r}") from None
    # In "GMT-0500" and "CST-6" the sign is the usual one, unlike in POSIX.
    if offset := re.search(r"([+-]) ?(\d\d?)(?:[:.]?(\d\d))?$", written):
        hours = int(offset[2]) + int(offset[3] or 0) / 60
        return _fixed(-hours if offset[1] == "-" else hours)
    name = written.upper()
    if re.fullmatch(_US_NAME, written):
        name = "".join(word[0] for word in written.removesuffix(" Time").split()) + "T"
    if name in _US_ZONES:
        return ZoneInfo(_US_ZONES[name])
    seasons = [datetime(year, month, 1, tzinfo=event_zone) for month in (1, 7)]
    own = {
        str(season.tzname()).upper(): (season.utcoffset() or timedelta()) / timedelta(hours=1)
        for season in seasons
    }
    if name in own:
        return _fixed(own[name])
    if usual := _USUAL_HOURS.get(name):
        return _fixed(next((hours for hours in usual if hours in own.values()), usual[0]))
    # UTC is the zone of an event that was given none, so it says nothing.
    near = [
        hours
        for hours in _AMBIGUOUS_HOURS.get(name, ())
        if "UTC" not in own and abs(hours - min(own.values())) <= _NEAR_HOURS
    ]
    if len(near) != 1:
        raise InputError(
            f"the zone {written[:40]} is ambiguous or unknown; "
            "give the event its --timezone, or write the zone like -06:00"
        )
    return _fixed(near[0])


def _fixed(hours: float) -> tzinfo:
    return timezone(timedelta(hours=hours))

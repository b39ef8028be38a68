"""Numbers, names and times as people read them."""

import html
import re
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from ..queries.redaction import strip_handles

FEET_PER_METRE = 3.281
KINDS = {
    "building": "buildings",
    "vehicle": "vehicles",
    "tree": "trees",
    "road": "roads",
    "power_outage": "power",
    "telecom": "phones",
}
_LINKS = re.compile(r"https?://\S+|\[link\]|^RT \[user\]:?")
_REPEATED_USERS = re.compile(r"(?<=\[user\])(?: \[user\])+")


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int | None = None) -> str:
    """Such as "A, B and C", or "A, B and 4 more"."""
    names = list(names)
    if most and len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def kinds(damage_types: str | None, most: int = 3) -> str:
    names = (damage_types or "").split(",")[:most]
    return ", ".join(KINDS.get(name, name.replace("_", " ")) for name in names)


def depth(metres: float) -> str:
    return (
        f"{metres:.1f} m ({metres * FEET_PER_METRE:.0f} ft)" if metres >= 0.3 else f"{metres:.2f} m"
    )


def distance(metres: float) -> str:
    return (
        f"{float(f'{metres:.2g}'):g} m"
        if metres < 995
        else f"{float(f'{metres / 1000:.2g}'):,g} km"
    )


def duration(seconds: float) -> str:
    for unit, length, longest in (("minute", 60, 119), ("hour", 3600, 72)):
        if round(seconds / length) <= longest:
            return count(round(seconds / length), unit)
    return count(round(seconds / 86_400), "day")


def local(zone: ZoneInfo, moment: datetime, pattern: str = "%b %H:%M") -> str:
    moment = moment.astimezone(zone)
    return f"{moment.day} {moment:{pattern}}"


def quotable(text: str) -> str:
    """Without handles, or the links that nobody can read out."""
    words = " ".join(_LINKS.sub("", strip_handles(html.unescape(text))).split())
    return _REPEATED_USERS.sub("", words)

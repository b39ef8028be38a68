"""Degrees and radii, as people and devices write them."""

import re
import unicodedata

from damagemap.engine.util import InputError
from damagemap.models import Point

from .cells import is_blank
from .vocabulary import tokens, words_of

_NUMBER = r"\d+(?:\.\d+)?"
SIGNED = rf"[+-]?{_NUMBER}"
_DEGREES = re.compile(
    rf"(?P<before>[NSEW+-]?) ?(?P<degrees>{_NUMBER})(?:(?: ?[°o:d度] ?| |-(?=\d))"
    rf"(?:(?P<minutes>{_NUMBER})(?:(?: ?['′’:m分] ?| |-(?=\d))"
    rf"(?:(?P<seconds>{_NUMBER}) ?[\"”'′’秒]*)?)?)?)? ?(?P<after>[NSEW-]?)"
)
_MARKS = str.maketrans("˚º´‘−–—‐,", "°°''----.")
# O is west in the Romance languages and east in German, so only the words are read.
_SIDES = {
    "N": "n north norte nord lu utara kuzey 北緯 北纬",
    "S": "s south sur sul sud ls selatan 南緯",
    "E": "e east este leste est ost bt timur dogu 東経 东经",
    "W": "w west oeste ouest ovest bb barat 西経",
}
_SIDE_OF = {word: side for side, words in _SIDES.items() for word in words.split()}
_METRES_PER = {"km": 1000, "ft": 0.3048, "feet": 0.3048, "mi": 1609.344, "miles": 1609.344}
_METRES_PER |= {"cm": 0.01, "yd": 0.9144, "yards": 0.9144, "kilometers": 1000, "kilometres": 1000}
_METRES_PER |= dict.fromkeys(("m", "meters", "metres", "metros"), 1)

Coordinates = tuple[float | None, float | None, float | None]
"""Longitude, latitude and radius."""
NOWHERE: Coordinates = (None, None, None)


def point_of(longitude: float, latitude: float, radius_m: float | None = None) -> Point | None:
    return _as_point(_checked(longitude, latitude), radius_m)


def parse_point(longitude: str, latitude: str, radius_m: float | None = None) -> Point | None:
    return _as_point(parse_coordinates(longitude, latitude), radius_m)


def parse_coordinates(longitude: str, latitude: str) -> Coordinates:
    """Nowhere if either half is missing."""
    try:
        return _checked(float(longitude), float(latitude)) if latitude else NOWHERE
    except ValueError:
        if is_blank(longitude) or is_blank(latitude):
            return NOWHERE
    return _checked(degrees(longitude, "EW"), degrees(latitude, "NS"))


def _checked(longitude: float, latitude: float) -> Coordinates:
    """Nowhere at 0,0, which is what programs write for no position."""
    if not (-90.0 <= latitude <= 90.0 and -180.0 <= longitude <= 180.0):
        swapped = abs(longitude) <= 90 and abs(latitude) <= 180
        projected = max(abs(longitude), abs(latitude)) > 1000
        raise InputError(
            f"latitude {latitude}, longitude {longitude} is not a position in degrees"
            + ("; are the two swapped?" if swapped else "")
            + ("; if it is projected, export it in WGS 84 (EPSG:4326)" if projected else "")
        )
    return (longitude, latitude, None) if longitude or latitude else NOWHERE


def _as_point(coordinates: Coordinates, radius_m: float | None) -> Point | None:
    x, y, _ = coordinates
    return None if x is None or y is None else Point(longitude=x, latitude=y, radius_m=radius_m)


def degrees(cell: str, sides: str = "NSEW") -> float:
    if re.fullmatch(rf"{SIGNED}([eE][+-]?\d+)?", number := cell.replace(",", ".").strip()):
        return float(number)
    text = unicodedata.normalize("NFKC", cell[:60].translate(_MARKS)).strip().lstrip("'")
    text = re.sub(r"^\((.*)\)$", r"-\1", text)
    text = re.sub(r"[^\W\d]+\.?", _side_or_word, re.sub(r" *deg(rees)?", "°", text))
    parts = _DEGREES.fullmatch(" ".join(text.split()))
    side = parts["before"] + parts["after"] if parts else "?"
    # A minus beside an S or a W says the same twice.
    side = side[1] if side in ("-S", "-W", "+N", "+E") else side
    if not parts or side not in ("", "+", "-", *sides):
        axis = {"NS": "latitude", "EW": "longitude"}.get(sides, "coordinate")
        raise InputError(f"the {axis} {cell[:60]!r} is not a number of degrees")
    minutes, seconds = float(parts["minutes"] or 0), float(parts["seconds"] or 0)
    if max(minutes, seconds) >= 60:
        raise InputError(f"the coordinate {cell!r} has more than 60 minutes or seconds")
    size = float(parts["degrees"]) + minutes / 60 + seconds / 3600
    return -size if side in ("-", "S", "W") else size


def _side_or_word(word: re.Match[str]) -> str:
    return _SIDE_OF.get(word[0].lower().rstrip("."), word[0])


def is_degrees(cell: str) -> bool:
    return abs(degrees(cell)) <= 180


def is_negative_side(header: str, sides: str) -> bool:
    """Whether a header such as `Longitude (W)` says that its numbers lack their minus."""
    words = tokens(re.sub(r"['’]s\b", "", header))
    # O is west beside `Longitud`, and east beside `Länge`.
    if "o" in words and any(word.startswith("lon") for word in words):
        words.append("w")
    explains_signs = re.search(r"neg|minus|[( =]-[ )=]|[( ]-[SW]", header, re.IGNORECASE)
    return {_SIDE_OF.get(word) for word in words} & set(sides) == {sides[1]} and not explains_signs


def metres(cell: str, header: str = "", thousands: str = ",") -> float | None:
    """A radius, in the unit that the cell or else its header names. Devices write -1 for none."""
    if is_blank(cell):
        return None
    text = re.sub(rf"(?<=\d)[\s'{thousands}](?=\d{{3}}\b)", "", cell.strip().lower())
    text = text.replace(",", ".")
    written = re.fullmatch(rf"(?:±|\+/?-|[~<])? ?({SIGNED}) ?([a-z]*)", text)
    if not written or (written[2] and written[2] not in _METRES_PER):
        raise InputError(f"the radius {cell[:60]!r} is not a number of metres")
    unit = written[2] or min(words_of(header) & _METRES_PER.keys(), default="m")
    return float(written[1]) * _METRES_PER[unit] if float(written[1]) >= 0 else None

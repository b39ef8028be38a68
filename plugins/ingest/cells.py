"""Ids, coordinates and lists of photos, as people and spreadsheets write them."""

import json
import re
import unicodedata

from pydantic import TypeAdapter

from damagemap.engine.plugin import PHOTO_SUFFIXES
from damagemap.engine.util import InputError
from damagemap.models import Point

# What programs write for a value that is not there.
BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown", "\\n"})

_SCIENTIFIC = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d+|\d{16,}\.0+")
_PROTECTED_ID = re.compile(r"""="(.*)"|'(\d+)|(\d+)\.0+""")
_NUMBER = r"\d+(?:\.\d+)?"
_DEGREES = re.compile(
    rf"(?P<before>[NSEW+-]?) ?(?P<degrees>{_NUMBER})(?:(?: ?[°o:] ?| )"
    rf"(?:(?P<minutes>{_NUMBER})(?:(?: ?['′’:] ?| )(?:(?P<seconds>{_NUMBER}) ?[\"”'′]*)?)?)?)?"
    r" ?(?P<after>[NSEW-]?)"
)
_WKT_POINT = re.compile(r"(?:SRID=4326;)?POINT ?Z? ?\( ?(\S+) (\S+?)(?: \S+)? ?\)", re.IGNORECASE)
_GEOJSON_POINT = re.compile(r"coordinates\W: ?\[([^][,]+), ?([^][,]+)\]")
_QUOTED = re.compile(r"""'([^']+)'|"([^"]+)\"""")
_AFTER_A_PHOTO = "|".join(f"(?<={re.escape(suffix)})" for suffix in PHOTO_SUFFIXES)
# Names and links may hold commas and spaces, so those separate only where a photo plainly ends.
_BETWEEN_PHOTOS = re.compile(
    rf"[;|\n]|[, ](?=https?://)|(?:{_AFTER_A_PHOTO})(?:,| (?![ (]))", re.IGNORECASE
)

# The same checks as calling the class, in two thirds of the time.
_validate_point = TypeAdapter(Point).validator.validate_python


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def exact_id(value: object) -> str:
    """An id as text. One that has been through a float has lost digits, and is refused."""
    text = str(value).strip()
    if value is None or isinstance(value, dict | list | bool):
        raise InputError(f"{text[:60]} is not an id")
    if _SCIENTIFIC.fullmatch(text):
        raise InputError(
            f"the id {text} was saved as a number and has lost its last digits; "
            "export it again with the ids as text"
        )
    protected = _PROTECTED_ID.fullmatch(text)
    return protected[protected.lastindex or 0] if protected else text


def point_of(longitude: float, latitude: float, radius_m: float | None = None) -> Point | None:
    """None at 0,0, which is what programs write for no position."""
    if not (-90 <= latitude <= 90 and -180 <= longitude <= 180):
        swapped = abs(longitude) <= 90 and abs(latitude) <= 180
        raise InputError(
            f"latitude {latitude}, longitude {longitude} is not a position in degrees"
            + ("; are the two swapped?" if swapped else "")
        )
    if longitude == 0 and latitude == 0:
        return None
    return _validate_point({"longitude": longitude, "latitude": latitude, "radius_m": radius_m})


def parse_point(longitude: str, latitude: str, radius_m: float | None = None) -> Point | None:
    try:
        return point_of(float(longitude), float(latitude), radius_m)
    except ValueError:
        if is_blank(longitude) and is_blank(latitude):
            return None
    x, y = _degrees(longitude, "longitude", "EW"), _degrees(latitude, "latitude", "NS")
    return point_of(x, y, radius_m)


def _degrees(cell: str, field: str, sides: str) -> float:
    if is_blank(cell):
        raise InputError(f"the {field} is missing, though the other coordinate is given")
    text = unicodedata.normalize("NFKC", cell[:60]).strip().replace(",", ".")
    text = re.sub(r"^\((.*)\)$", r"-\1", re.sub("[−–]", "-", text))
    if re.fullmatch(rf"[+-]?{_NUMBER}([eE][+-]?\d+)?", text):
        return float(text)
    parts = _DEGREES.fullmatch(text)
    side = parts["before"] + parts["after"] if parts else "?"
    if not parts or side not in ("", "+", "-", *sides):
        raise InputError(f"the {field} {cell[:60]!r} is not a number of degrees")
    minutes, seconds = float(parts["minutes"] or 0), float(parts["seconds"] or 0)
    if max(minutes, seconds) >= 60:
        raise InputError(f"the {field} {cell!r} has more than 60 minutes or seconds")
    degrees = float(parts["degrees"]) + minutes / 60 + seconds / 3600
    return -degrees if side in ("-", sides[1]) else degrees


def split_position(cell: str, header: str) -> tuple[str, str]:
    """The longitude and latitude of a cell that holds both. `header` may tell their order."""
    cell = cell.strip()
    if point := _WKT_POINT.fullmatch(cell[:200]) or _GEOJSON_POINT.search(cell[:200]):
        return point[1], point[2]
    pair = cell[:200].strip("[]() ")
    for separator in (";", r"(?<=[NS]),? ", ", ", ",", " +"):
        if len(halves := re.split(separator, pair)) == 2:
            break
    else:
        raise InputError(f"{cell[:60]!r} is not a pair of coordinates")
    first, second = (half.strip() for half in halves)
    if header.startswith("lat") or re.search("[NS]", first):
        return second, first
    if header.startswith(("lon", "lng")) or abs(_degrees(first, "longitude", "EW")) > 90:
        return first, second
    if abs(_degrees(second, "longitude", "EW")) > 90:
        return second, first
    raise InputError(
        f"{cell!r} may be latitude first or longitude first; name the column lat_lon or lon_lat"
    )


def split_photos(cell: str) -> list[str]:
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        try:
            return [link for photo in json.loads(cell) if (link := photo_link(photo))]
        except (json.JSONDecodeError, RecursionError):
            # A list as Python prints it.
            photos = [single or double for single, double in _QUOTED.findall(cell)]
            return photos or [cell]
    pieces = (piece.strip(" ,\r\t") for piece in _BETWEEN_PHOTOS.split(cell))
    return [piece for piece in pieces if not is_blank(piece)]


def photo_link(photo: object) -> str:
    """A photo in a JSON list: its link or path, bare or in an object."""
    if isinstance(photo, dict):
        photo = photo.get("url") or photo.get("path") or photo
    if photo is not None and not isinstance(photo, str):
        raise InputError(f"the photo {str(photo)[:60]} is not a link or a path")
    return (photo or "").strip()

"""When and where a photo was taken, from its EXIF or else its XMP."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from defusedxml.ElementTree import fromstring
from PIL.ExifTags import GPS, IFD, Base

from damagemap.models import Point

from ..util.times import parse_time
from ..util.zones import zone_at
from .decode import opened

Value = TypeVar("Value")
Tags = Mapping[int, Any]


@dataclass(frozen=True)
class Exif:
    point: Point | None = None
    taken_at: datetime | None = None
    """Naive when neither the camera's offset nor its position tells the zone."""


def read_exif(data: bytes) -> Exif:
    """Whatever is readable: one broken tag costs no other, and nothing raises."""
    gps = _attempt(lambda: _directory(data, IFD.GPSInfo)) or {}
    camera = _attempt(lambda: _directory(data, IFD.Exif)) or {}
    xmp = _attempt(lambda: _xmp(data)) or {}
    point = _attempt(lambda: _point(gps)) or _attempt(lambda: _xmp_point(xmp))
    taken_at = (
        _attempt(lambda: _camera_time(camera, point))
        or _attempt(lambda: _gps_time(gps))
        or _attempt(lambda: _xmp_time(xmp, point))
    )
    return Exif(point, taken_at if taken_at and 1900 < taken_at.year < 2200 else None)


def _attempt(read: Callable[[], Value]) -> Value | None:
    try:
        return read()
    except Exception:  # Pillow raises many kinds on malformed EXIF.
        return None


def _directory(data: bytes, which: IFD) -> Tags:
    with warnings.catch_warnings(action="ignore"), opened(data) as image:
        # Asked for EXIF that is not in its header, a PNG decodes all of its pixels to look on.
        if image.format == "PNG" and b"eXIf" not in data and b"Raw profile" not in data:
            return {}
        return image.getexif().get_ifd(which)


def _point(gps: Tags) -> Point | None:
    latitude = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef], "NS")
    longitude = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef], "EW")
    # A receiver without a fix writes zeros, or marks its measurement as void.
    if (latitude, longitude) == (0, 0) or gps.get(GPS.GPSStatus) == "V":
        return None
    error_m = float(gps.get(GPS.GPSHPositioningError, 0))
    return Point(longitude=longitude, latitude=latitude, radius_m=error_m if error_m > 0 else None)


def _degrees(parts: Any, side: str, sides: str) -> float:
    parts = parts if isinstance(parts, tuple) else (parts,)
    # Some cameras write unused seconds as 0/0.
    degrees = float(parts[0]) + sum(
        float(part) / 60**power for power, part in enumerate(parts[1:], 1) if part.numerator
    )
    return -degrees if sides.index(side.strip().upper()[0]) else degrees


def _camera_time(camera: Tags, point: Point | None) -> datetime:
    written = camera.get(Base.DateTimeOriginal) or camera[Base.DateTimeDigitized]
    clock = datetime.fromisoformat(written[:10].replace(":", "-") + written[10:19])
    offset = _attempt(lambda: datetime.strptime(camera[Base.OffsetTimeOriginal][:6], "%z").tzinfo)
    return clock.replace(tzinfo=offset or (zone_at(point) if point else None))


def _gps_time(gps: Tags) -> datetime:
    hour, minute, second = map(int, gps[GPS.GPSTimeStamp])
    day = datetime.strptime(gps[GPS.GPSDateStamp], "%Y:%m:%d")
    return day.replace(hour=hour, minute=minute, second=second, tzinfo=UTC)


def _xmp(data: bytes) -> dict[str, str]:
    """Each property under its name in lower case, be it written as an attribute or an element."""
    with warnings.catch_warnings(action="ignore"), opened(data) as image:
        packet = image.info.get("xmp")
    if not packet:
        return {}
    return {
        name.rpartition("}")[2].lower(): value.strip()
        for element in fromstring(packet.rstrip(b"\0")).iter()
        for name, value in [*element.attrib.items(), (element.tag, element.text or "")]
    }


def _xmp_point(xmp: Mapping[str, str]) -> Point | None:
    latitude = _xmp_degrees(xmp.get("gpslatitude") or xmp["latitude"])
    # Many DJI drones write "GpsLongtitude".
    written = xmp.get("gpslongitude") or xmp.get("gpslongtitude") or xmp["longitude"]
    longitude = _xmp_degrees(written)
    return Point(longitude=longitude, latitude=latitude) if latitude or longitude else None


def _xmp_degrees(written: str) -> float:
    """The standard's `93,55.8W` and `93,55,48W`, or a drone's `-93.93`."""
    parts = re.sub("^[+-]|[NSEW]$", "", written).split(",")
    degrees = sum(float(part) / 60**power for power, part in enumerate(parts))
    return -degrees if re.search("^-|[SW]$", written) else degrees


def _xmp_time(xmp: Mapping[str, str], point: Point | None) -> datetime:
    moment = parse_time(xmp.get("datetimeoriginal") or xmp.get("datecreated") or xmp["createdate"])
    return moment.replace(tzinfo=moment.tzinfo or (zone_at(point) if point else None))

from datetime import datetime
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from damagemap.engine.photos.exif import Exif, read_exif

HOUSTON = {
    GPS.GPSLatitudeRef: "N",
    GPS.GPSLatitude: (29.0, 45.0, 36.0),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (95.0, 22.0, 12.0),
}
CLOCK = {Base.DateTimeOriginal: "2017:08:27 09:30:00"}


def photo(camera, gps, kind="JPEG"):
    exif = Image.Exif()
    exif[IFD.Exif], exif[IFD.GPSInfo] = camera, gps
    data = BytesIO()
    Image.new("RGB", (64, 64)).save(data, kind, exif=exif.tobytes())
    return data.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_the_cameras_clock_is_read_in_the_zone_where_it_stood(kind):
    exif = read_exif(photo(CLOCK, HOUSTON | {GPS.GPSHPositioningError: 12.0}, kind))
    assert dict(exif.point) == pytest.approx(
        {"longitude": -95.37, "latitude": 29.76, "radius_m": 12}
    )
    assert exif.taken_at.isoformat() == "2017-08-27T09:30:00-05:00"


def test_the_cameras_own_offset_comes_first():
    exif = read_exif(photo(CLOCK | {Base.OffsetTimeOriginal: "+02:00"}, HOUSTON))
    assert exif.taken_at.isoformat() == "2017-08-27T09:30:00+02:00"


@pytest.mark.parametrize(
    "gps",
    [
        {},
        HOUSTON | {GPS.GPSStatus: "V"},
        HOUSTON | {GPS.GPSLatitude: (0.0, 0.0, 0.0), GPS.GPSLongitude: (0.0, 0.0, 0.0)},
        HOUSTON | {GPS.GPSLatitude: (129.0, 0.0, 0.0)},
        HOUSTON | {GPS.GPSLongitudeRef: ""},
    ],
)
def test_without_a_usable_position_the_time_has_no_zone(gps):
    assert read_exif(photo(CLOCK, gps)) == Exif(None, datetime(2017, 8, 27, 9, 30))


def test_an_unset_clock_gives_way_to_the_satellites():
    stamp = {GPS.GPSDateStamp: "2017:08:27", GPS.GPSTimeStamp: (14.0, 30.0, 0.0)}
    exif = read_exif(photo({Base.DateTimeOriginal: "0000:00:00 00:00:00"}, HOUSTON | stamp))
    assert exif.point and exif.taken_at.isoformat() == "2017-08-27T14:30:00+00:00"


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.dictionaries(st.integers(0, 260), st.integers(0, 255), max_size=6))
def test_no_damage_to_the_tags_raises(changes):
    data = bytearray(photo(CLOCK, HOUSTON))
    for index, byte in changes.items():
        data[index] = byte
    assert isinstance(read_exif(bytes(data)), Exif)


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF"])
@pytest.mark.parametrize(
    "properties",
    [
        "<GPSLatitude>29,45,36N</GPSLatitude><GPSLongitude>95,22.2W</GPSLongitude>",
        '<d GpsLatitude="+29.76" GpsLongtitude="-95.37"/>',
    ],
)
def test_xmp_stands_in_for_missing_tags(kind, properties):
    data = BytesIO()
    xmp = f'<x xmlns="a:b">{properties}<CreateDate>2017-08-27T09:30:00</CreateDate></x>'
    Image.new("RGB", (64, 64)).save(data, kind, xmp=xmp.encode())
    exif = read_exif(data.getvalue())
    assert (exif.point.longitude, exif.point.latitude) == pytest.approx((-95.37, 29.76))
    assert exif.taken_at.isoformat() == "2017-08-27T09:30:00-05:00"

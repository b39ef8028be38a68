"""The fields of a plain post, and the headers that people give them."""

import re
from collections.abc import Mapping, Sequence

from damagemap.engine.ingest import find_columns, header_key
from damagemap.engine.util import InputError

_HEADERS = {
    "id": "id_str, id, source_id, post_id, tweet_id, status_id, message_id, report_id, record_id, "
    "object_id, uuid",
    "text": "full_text, text, tweet_text, post_text, raw_content, content, message, tweet, post, "
    "body, caption, description, comment, comments, report, details, notes, note, title, texto, "
    "texte",
    "created_at": "created_at, created_at_utc, created_utc, datetime, datetime_utc, timestamp, "
    "timestamp_utc, date_and_time, created, created_time, created_date, created_on, posted_at, "
    "posted, published_at, published, reported_at, taken_at, date_taken, post_date, date_posted, "
    "tweet_created_at, date, date_utc, fecha, datum",
    "time": "time, time_utc, time_of_day, hora",
    "latitude": "latitude, lat, gps_latitude, geo_lat, location_latitude, location_lat, latitud, "
    "point_y, y",
    "longitude": "longitude, lon, lng, long, gps_longitude, geo_lon, geo_lng, location_longitude, "
    "location_lon, location_lng, longitud, point_x, x",
    "coordinates": "lat_lon, lat_lng, lat_long, latitude_longitude, lon_lat, lng_lat, long_lat, "
    "wkt, geometry, geom, coordinates, coords, gps",
    "radius_m": "radius_m, location_radius_m, accuracy_m",
    "place": "place, place_name, address",
    "photos": "photos, photo, photo_urls, photo_url, photo_paths, photo_path, photo_link, images, "
    "image, image_urls, image_url, image_paths, image_path, image_link, media_urls, media_url, "
    "media, pictures, picture, attachments, fotos, foto, filename, file, path",
    "url": "url, post_url, tweet_url, permalink, link",
    "author": "author, username, user_screen_name, screen_name, handle, user, author_id, user_id",
}
SYNONYMS = {field: headers.split(", ") for field, headers in _HEADERS.items()}


def synonyms_with(chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """The usual headers, after those that the user chose with `--column FIELD=HEADER`."""
    taken = set(map(header_key, chosen.values()))
    synonyms = {
        field: [name for name in names if header_key(name) not in taken]
        for field, names in SYNONYMS.items()
    }
    for field, header in chosen.items():
        if field not in synonyms:
            raise InputError(f"--column takes the fields {', '.join(SYNONYMS)}, not {field!r}")
        synonyms[field].insert(0, header)
    return synonyms


def check_chosen(header: Sequence[str], chosen: Mapping[str, str]) -> None:
    """A misspelt `--column` must not fall back on a synonym. The field's own name will do."""
    for field, name in chosen.items():
        if not find_columns(header, {field: (name, field)}):
            raise InputError(f"there is no column {name!r} among {_listed(header)}")


def _listed(header: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in header[:20] if name)


def post_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Where each field is. Raises `InputError` rather than read posts without their content."""
    columns = find_columns(header, synonyms_with(chosen))
    others = [name for index, name in enumerate(header) if name and index not in columns.values()]
    has_content = "text" in columns or "photos" in columns or more_photo_columns(header)
    if not has_content and (others or not columns):
        raise InputError(
            f"no column of text or photos among {_listed(header)}; "
            "name it with --column text=HEADER"
        )
    if "time" in columns and "created_at" not in columns:
        columns["created_at"] = columns.pop("time")
    return columns


def more_photo_columns(header: Sequence[str]) -> list[int]:
    """Forms often give each photo a column: Photo 1, Photo 2, or photos[0], photos[1]."""
    numbered = re.compile(r"(photo|image|picture|foto|media)s?\W*(url|path)?\W*\d+\W*")
    return [
        index
        for index, name in enumerate(header)
        if numbered.fullmatch(name.lower().replace("_", ""))
    ]

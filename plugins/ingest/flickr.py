"""Flickr's lists of photos, in JSON and XML."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from damagemap.engine import JsonIngestor, parse_time
from damagemap.engine.plugin import Incoming, InputFile
from damagemap.engine.util import InputError, zone_at
from damagemap.models import Point, Post

from .cells import exact_id
from .coordinates import parse_point
from .markup import text_of

Json = dict[str, Any]

SOURCE = "flickr"
# Best first. Large is 1,024 pixels, which is ample for analysis and review.
SIZES = ("url_l", "url_c", "url_z", "url_m", "url_h", "url_k", "url_o")
# Accuracy is the zoom of the map that the photo was placed on: 16 a street, 11 a city, 6 a
# region. Each level halves the error.
STREET_ACCURACY = 16
STREET_RADIUS_M = 100


class Flickr(JsonIngestor):
    name = "flickr_file"
    rank = 30

    def recognises(self, record: Json) -> bool:
        is_photo = {"id", "secret", "server"} <= record.keys()
        return is_photo or "photo" in _listing(record) or record.get("stat") == "fail"

    def split(self, record: Json) -> Iterable[Json]:
        if record.get("stat") == "fail":
            raise InputError(f"Flickr's reply is an error: {record.get('message')}")
        return _listing(record).get("photo", (record,))

    def convert(self, item: Json) -> Post:
        source_id = exact_id(item["id"])
        point = _point(item)
        parts = (_content(item.get("title")), text_of(_content(item.get("description"))))
        owner = item.get("owner")
        return Post(
            source=SOURCE,
            source_id=source_id,
            id_is_global=True,
            text="\n".join(filter(None, parts)),
            created_at=_time(item, point),
            author=item.get("ownername") or owner,
            url=f"https://www.flickr.com/photos/{owner}/{source_id}" if owner else None,
            point=point,
            photos=(_link(item),),
        )

    def accepts(self, file: InputFile) -> bool:
        return _is_xml(file) or super().accepts(file)

    def read(self, file: InputFile) -> Iterator[Incoming]:
        return self._read_xml(file) if _is_xml(file) else super().read(file)

    def _read_xml(self, file: InputFile) -> Iterator[Incoming]:
        from defusedxml.ElementTree import iterparse

        with file.open() as stream:
            parents: list[Any] = []
            number = 0
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    continue
                parents.pop()
                if element.tag == "err":
                    yield file.reject("", f"Flickr's reply is an error: {element.get('msg')}")
                elif element.tag == "photo":
                    number += 1
                    photo = element.attrib | {child.tag: child.text for child in element}
                    yield from self.read_record(photo, str(file), f"photo {number}")
                    parents[-1].clear()


def _is_xml(file: InputFile) -> bool:
    return bool(re.match(r"\s*(<[?!][^>]*>\s*)*<rsp\b", file.head))


def _listing(record: Json) -> Json:
    listing = record.get("photos") or record.get("photoset")
    return listing if isinstance(listing, dict) else {}


def _content(value: Json | str | int | None) -> str:
    return str(value["_content"] if isinstance(value, dict) else value or "").strip()


def _link(item: Json) -> str:
    if size := next(filter(item.get, SIZES), None):
        return str(item[size])
    return f"https://live.staticflickr.com/{item['server']}/{item['id']}_{item['secret']}_b.jpg"


def _point(item: Json) -> Point | None:
    accuracy = int(item.get("accuracy") or STREET_ACCURACY) or STREET_ACCURACY
    zoomed_out = STREET_ACCURACY - max(accuracy, 1)
    radius_m = STREET_RADIUS_M * 2**zoomed_out if zoomed_out > 0 else None
    return parse_point(str(item.get("longitude", "")), str(item.get("latitude", "")), radius_m)


def _time(item: Json, point: Point | None) -> datetime | None:
    """When it was taken, by the camera's clock there. If that is not known well, the upload."""
    taken = item.get("datetaken") or "0000"
    vague = any(int(item.get(key) or 0) for key in ("datetakenunknown", "datetakengranularity"))
    if not vague and not taken.startswith("0000") and "-00" not in taken:
        return parse_time(taken).replace(tzinfo=zone_at(point) if point else None)
    return datetime.fromtimestamp(int(item["dateupload"]), UTC) if item.get("dateupload") else None

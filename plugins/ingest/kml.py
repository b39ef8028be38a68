"""The placemarks of a KML file, as objects with a field for each thing that they state."""

import html
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from damagemap.engine.plugin import InputFile
from damagemap.engine.util import InputError

from .markup import text_of

_FIELDS = {"title": "name", "address": "address", "created_at": "when", "begin": "begin"}
_IMAGE = re.compile(r"""<img\b[^>]{0,500}?\bsrc=["'](?!data:)([^"']+)""", re.IGNORECASE)


def placemarks(file: InputFile) -> Iterator[tuple[str, Any]]:
    number = 0
    with file.open() as stream:
        try:
            for _, element in iterparse(stream):
                element.tag = element.tag.rpartition("}")[2]
                if element.tag in ("Placemark", "PhotoOverlay"):
                    number += 1
                    yield f"placemark {number}", _feature(element)
                    element.clear()
        except (ParseError, DefusedXmlException) as error:
            raise InputError(f"not valid KML: {error}") from error
    if not number:
        raise InputError("no placemarks; if it only links to a map, export the map's data as KML")


def _feature(placemark: Element) -> dict[str, Any]:
    # The camera's view of a placemark has a time and a position of its own.
    for view in [*placemark.findall("LookAt"), *placemark.findall("Camera")]:
        placemark.remove(view)
    markup = placemark.findtext("description") or ""
    photos = [html.unescape(link) for link in _IMAGE.findall(markup)]
    photos += [link.text for link in placemark.findall("Icon/href") if link.text]
    fields: dict[str, Any] = {
        **{field: placemark.findtext(f".//{tag}") for field, tag in _FIELDS.items()},
        "id": placemark.get("id"),
        "description": text_of(markup),
        "photos": photos,
    }
    data = {each.get("name"): each.findtext("value") for each in placemark.iter("Data")}
    data |= {each.get("name"): each.text for each in placemark.iter("SimpleData")}
    written = " ".join(each.text or "" for each in placemark.iter("coordinates"))
    points = [point.split(",")[:2] for point in re.sub(r",\s+", ",", written).split()]
    geometry = {"type": "MultiPoint", "coordinates": points} if points else None
    given = {name: value for name, value in fields.items() if value}
    named = {name: value or "" for name, value in data.items() if name}
    return {"geometry": geometry, "properties": {"title": ""} | given | named}

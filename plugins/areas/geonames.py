"""Villages, neighbourhoods and landmarks from GeoNames' country files."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from io import TextIOWrapper
from typing import BinaryIO
from zipfile import ZipFile

from damagemap.engine import PackSource, Settings
from damagemap.engine.plugin import Downloader, GazetteerEntry, NamedPlace, PackPart, PlaceKind
from damagemap.models import Box

from .names import GEONAMES, spoken_names
from .world import countries_in

SETTLEMENTS: dict[str, PlaceKind] = {
    **dict.fromkeys(
        ("PPL", "PPLA", "PPLA2", "PPLA3", "PPLA4", "PPLA5", "PPLC", "PPLL"), "locality"
    ),
    "PPLX": "neighbourhood",
}
LANDMARKS = ("SCH", "UNIV", "HSP", "CH", "MSQE", "BDG", "AIRP", "DAM", "PRK", "STDM", "MALL")


class GeoNamesSettings(Settings):
    url: str = "https://download.geonames.org/export/dump"
    """The folder of the country files. Empty leaves GeoNames out."""


class GeoNames(PackSource):
    """Villages of any size, neighbourhoods, schools, hospitals and other landmarks."""

    name = "geonames"
    settings: GeoNamesSettings = GeoNamesSettings()

    def parts(self, box: Box, downloader: Downloader) -> Iterator[PackPart]:
        for code in countries_in(box) if self.settings.url else ():
            url = f"{self.settings.url.rstrip('/')}/{code}.zip"
            yield PackPart(url, partial(_read, code, box), [GEONAMES])


def _read(country: str, box: Box, file: BinaryIO) -> Iterator[GazetteerEntry | NamedPlace]:
    import shapely

    from .extents import settlement

    with ZipFile(file) as archive, archive.open(f"{country}.txt") as rows:
        for line in TextIOWrapper(rows, "utf-8"):
            id, name, _, others, latitude, longitude, _, code, *rest = line.split("\t")
            position = float(longitude), float(latitude)
            if not box.contains(*position) or name.endswith("(historical)"):
                continue
            names = [name, *spoken_names(others.split(","))]
            if kind := SETTLEMENTS.get(code):
                yield settlement(f"geonames:{id}", names, kind, *position, int(rest[6] or 0))
            elif code in LANDMARKS:
                for each in dict.fromkeys(names):
                    yield GazetteerEntry(each, "landmark", None, shapely.Point(position))

"""The report's map: a panel that fits the damage, and an inset of where it crowds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import Connection

from ..queries.overview import Bounds, bounds_of_most
from ..queries.rows import rows
from ..queries.scope import Scope
from .counts import REPORTS
from .frame import HEIGHT, WIDTH, WORLD_M, Frame, svg_path
from .labels import Labeller
from .places import Place, finest
from .wording import distance

Mark = dict[str, Any]
NARROWEST_M, NARROWEST_INSET_M = 25_000, 1_500
PIN_SPACING_PX = 3
BADGE_PX = 16
# The inset takes the most crowded square of this side, if it holds this many marks.
CROWD_PX, CROWD_MARKS = 70, 12
MOST_NAMES, MOST_SILENT = 12, 3
OUTLINE_LAYERS = ("land", "counties", "lakes", "rivers", "states", "countries")
# In metres per pixel, the scales below which each is drawn.
COUNTIES_BELOW, MAJOR_ROADS_BELOW, STREETS_BELOW = 2_500, 400, 30

_SAMPLE = f"""
    SELECT longitude, latitude, radius_m FROM {REPORTS} WHERE radius_m IS NOT NULL
    ORDER BY radius_m > 100000, hashint4(id) LIMIT 5000"""
# Pins that would overlap become one, which keeps the page small at any count.
_PINS = f"""
    SELECT avg(longitude) AS longitude, avg(latitude) AS latitude, count(*) AS reports,
           mode() WITHIN GROUP (ORDER BY split_part(hazards, ',', 1)) AS hazard,
           bool_or(severity = 'severe') IS TRUE AS severe, bool_or(needs_help) IS TRUE AS needs_help
    FROM {REPORTS} WHERE radius_m <= 1000 AND latitude BETWEEN :south AND :north
    GROUP BY floor(longitude / :step), floor(latitude / :step) ORDER BY needs_help, severe, 1, 2"""
_STREETS = """
    SELECT road_class, ST_AsBinary(ST_LineMerge(ST_CollectionExtract(ST_Collect(geom), 2))) AS shape
    FROM damagemap.gazetteer_features
    WHERE geom && ST_MakeEnvelope(:west, :south, :east, :north, 4326)
      AND road_class = ANY (:classes)
    GROUP BY 1 ORDER BY 1 DESC"""


@dataclass
class Panel:
    scale: tuple[str, float]
    """A distance, and its length in pixels."""
    paths: dict[str, list[str]] = field(default_factory=dict)
    places: list[Mark] = field(default_factory=list)
    silent: list[Mark] = field(default_factory=list)
    pins: list[Mark] = field(default_factory=list)
    badges: list[Mark] = field(default_factory=list)
    labels: list[Mark] = field(default_factory=list)
    inset: list[float] | None = None
    """The left, top, width and height of what the next panel shows."""
    width: int = WIDTH
    height: int = HEIGHT


@dataclass
class MapBuilder:
    connection: Connection
    scope: Scope
    places: Sequence[Place]
    silent: Sequence[Any]
    incidents: Sequence[Mark]

    def draw(self) -> list[Panel]:
        sample = [dict(row) for row in self.scope.rows(self.connection, _SAMPLE)]
        sample = [each for each in sample if each["radius_m"] <= 100_000] or sample
        if not sample:
            return []
        frame = Frame(self._bounds(sample), NARROWEST_M)
        inset = self._crowd(frame, [each for each in sample if each["radius_m"] <= 1000])
        return [self._panel(frame, inset), *([self._panel(inset, None)] if inset else [])]

    def _bounds(self, sample: list[Mark]) -> Bounds:
        """Around most reports, and all that the text leads with."""
        columns = np.array([list(each.values()) for each in sample]).T
        most = Frame(bounds := bounds_of_most(*columns), NARROWEST_M)
        leading = [each for each in finest(self.places) if each["rank"]][:5]
        corners = [{"longitude": x, "latitude": y} for x, y in (bounds[:2], bounds[2:])]
        return _around(most, [*corners, *leading, *self.incidents])

    def _crowd(self, frame: Frame, pins: list[Mark]) -> Frame | None:
        """A frame around the marks that would hide each other most."""
        marks = [
            m for m in (*self.incidents, *finest(self.places)[:300], *pins[:1000]) if frame.shows(m)
        ]
        if not marks:
            return None
        points = np.array([frame.project(m["longitude"], m["latitude"]) for m in marks])
        # A name or a number needs as much room as several dots.
        weights = np.array([4 if each.get("rank") else 1 for each in marks])
        is_near = np.abs(points[:, None] - points).max(axis=2) <= CROWD_PX / 2
        crowd = is_near[np.argmax(is_near @ weights)]
        if weights[crowd].sum() < CROWD_MARKS:
            return None
        crowded = [each for each, is_in in zip(marks, crowd, strict=True) if is_in]
        incidents = [each for each in crowded if "top_report_id" in each]
        return Frame(_around(frame, incidents if incidents[2:] else crowded), NARROWEST_INSET_M)

    def _panel(self, frame: Frame, inset: Frame | None) -> Panel:
        def shown(marks: Sequence[Any], unless_in: Frame | None = None) -> list[Mark]:
            marks = [each for each in marks if not (unless_in and unless_in.shows(each))]
            return [frame.placed(each) for each in marks if frame.shows(each)]

        panel = Panel(_scale(frame), self._basemap(frame), pins=self._pins(frame))
        panel.badges, panel.silent = shown(self.incidents, inset), shown(self.silent, inset)
        towns = shown(finest(self.places))
        towns.sort(key=lambda each: (each["rank"] or math.inf, -each["reports"]))
        most = max([50, *(each["reports"] for each in towns)])
        for town in towns:
            town["radius"] = round(1.5 + 13 * (town["reports"] / most) ** 0.5, 1)
        # Among single streets, a circle would pass for an exact place.
        if frame.metres_per_pixel > STREETS_BELOW:
            panel.places = sorted(towns, key=lambda each: -each["radius"])
        if inset:
            west, south, east, north = inset.edges
            (left, top), (right, bottom) = frame.project(west, north), frame.project(east, south)
            panel.inset = [round(float(px), 1) for px in (left, top, right - left, bottom - top)]
        others = [*shown(towns, inset), *_basemap_towns(frame)]
        _label(panel, [each for each in towns if each["rank"] and panel.places], others)
        return panel

    def _pins(self, frame: Frame) -> list[Mark]:
        _, south, _, north = frame.edges
        step = float(PIN_SPACING_PX * frame.metres_per_pixel / WORLD_M * 360)
        found = self.scope.rows(self.connection, _PINS, south=south, north=north, step=step)
        return [frame.placed(pin) for pin in found if frame.shows(pin)]

    def _basemap(self, frame: Frame) -> dict[str, list[str]]:
        scale = frame.metres_per_pixel
        paths = {
            layer: [path for shape, _ in frame.outline(layer) if (path := svg_path(shape))]
            for layer in OUTLINE_LAYERS
            if layer != "counties" or scale < COUNTIES_BELOW
        }
        classes = ["major"] * (scale < MAJOR_ROADS_BELOW) + ["minor"] * (scale < STREETS_BELOW)
        edges = dict(zip(("west", "south", "east", "north"), frame.edges, strict=True))
        for road in rows(self.connection, _STREETS, classes=classes, **edges):
            paths[road["road_class"]] = [frame.path(road["shape"])]
        if outline := self.scope.found["outline"]:
            paths["area"] = [frame.path(bytes.fromhex(outline))]
        return paths


def _label(panel: Panel, ranked: list[Mark], others: list[Mark]) -> None:
    """Ranked places and incidents get room first, and other names what is left."""
    labeller = Labeller()
    labeller.reserve(0, HEIGHT, 2 * (panel.scale[1] + 90), 44)
    for mark in (*panel.badges, *ranked):
        labeller.reserve(mark["x"], mark["y"], *[mark.get("radius", 2.5) * 1.4] * 2)
    for town in ranked[:MOST_NAMES]:
        labeller.label(town, f"{town['name']} {town['reports']:,}", "ranked", rings=4)
    for badge in panel.badges:
        spot = labeller.place(badge["x"], badge["y"], BADGE_PX, 7, rings=12, height=BADGE_PX)
        badge["spot"] = spot or (badge["x"], badge["y"])
    for mark in panel.places:
        labeller.reserve(mark["x"], mark["y"], mark["radius"], mark["radius"])
    for town in panel.silent[:MOST_SILENT]:
        labeller.label(town, town["name"], "silent")
    named = {each["name"] for each in (*ranked, *panel.silent)}
    for town in others:
        if town["name"] not in named and len(labeller.labels) < MOST_NAMES:
            named.add(town["name"])
            labeller.label(town, town["name"], "town")
    panel.labels = labeller.labels


def _around(frame: Frame, marks: Sequence[Mark]) -> Bounds:
    """Measured from the frame's middle, longitudes run on across the antimeridian."""
    x = [frame.longitude + (m["longitude"] - frame.longitude + 180) % 360 - 180 for m in marks]
    y = [each["latitude"] for each in marks]
    return min(x), min(y), max(x), max(y)


def _scale(frame: Frame) -> tuple[str, float]:
    longest_m = 70 / frame.pixels(1, frame.latitude)
    power = 10 ** math.floor(math.log10(longest_m))
    metres = max(step * power for step in (1, 2, 5) if step * power <= longest_m)
    return distance(metres), round(frame.pixels(metres, frame.latitude), 1)


def _basemap_towns(frame: Frame) -> list[Mark]:
    """The largest few, for bearings."""
    towns = (
        fields | {"x": round(shape.centroid.x), "y": round(shape.centroid.y)}
        for shape, fields in frame.outline("towns")
    )
    return sorted(towns, key=lambda town: -town["thousands"])[:MOST_NAMES]

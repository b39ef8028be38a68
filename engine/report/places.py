"""The report's findings by place: the worst, the changed, the silent, lifelines and grades."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, RowMapping

from ..queries.rows import has_layer, rows
from ..queries.scope import Scope, ago
from .counts import IS_OUTSIDE, REPORTS, count_reports

Place = dict[str, Any]
DAY = timedelta(hours=24)
# One standard error of the difference between the roots of two Poisson counts.
CLEAR_RISE = 0.5**0.5
# A ranked place is hard hit if its score is at least this share of the highest of its kind.
HARD_HIT_SHARE = 0.2
NEARBY_M = 20_000
FEWEST_RESIDENTS = 1_000
LIFELINES = {"power_outage": "Power", "water_supply": "Water", "road": "Roads", "telecom": "Phones"}
# Shown only when they are reported.
OTHER_LIFELINES = {"gas": "Gas", "infrastructure": "Other"}
MOST_LIFELINE_ROWS = 7

_PLACES = """
    SELECT *, ST_X(geom) AS longitude, ST_Y(geom) AS latitude, (
        SELECT c.name FROM damagemap.places p JOIN damagemap.places c ON c.key = p.country_key
        WHERE p.key = place_key
    ) AS country
    FROM {layer} place
    ORDER BY rank, CASE WHEN rank IS NOT NULL THEN witnesses END DESC, name, place_key"""
_SILENT = f"""
    SELECT DISTINCT key, name, population, longitude, latitude
    FROM (
        SELECT town.*, ST_X(town.geom) AS longitude, ST_Y(town.geom) AS latitude
        FROM damagemap.places hit, LATERAL (
            SELECT key, name, population, geom, county_key, 0 AS radius_m FROM damagemap.places
            WHERE kind = 'locality' AND geom && ST_Expand(hit.reach, 1) OFFSET 0
        ) town
        WHERE hit.key = ANY (:keys) AND town.population >= {FEWEST_RESIDENTS} AND (
            town.county_key = hit.key OR hit.kind = 'locality'
            AND damagemap.rough_metres(hit.geom, town.geom) < hit.radius_m + {NEARBY_M}
        ) AND ST_Intersects(CAST(:outline AS geometry), town.geom) IS NOT FALSE
    ) towns
    WHERE NOT {IS_OUTSIDE} AND key NOT IN (
        SELECT DISTINCT locality_key FROM damagemap.layer_posts WHERE locality_key IS NOT NULL
    )
    ORDER BY population DESC, name"""
_LIFELINES = f"""
    SELECT coalesce(locality_key, county_key) AS key, kind, count(*) AS reports,
           max(created_at) AS last_at
    FROM {REPORTS}, string_to_table(damage_types, ',') kind
    WHERE kind = ANY (:kinds) GROUP BY 1, 2"""
_GRADES = f"""
    SELECT county, state, locality, GROUPING(locality) = 1 AS is_county,
           GROUPING(county) = 1 AS is_total, count(*) AS total,
           ARRAY[count(*) FILTER (WHERE fema_grade = 'destroyed'),
                 count(*) FILTER (WHERE fema_grade = 'major'),
                 count(*) FILTER (WHERE fema_grade = 'minor'),
                 count(*) FILTER (WHERE fema_grade = 'affected')] AS counts
    FROM (
        SELECT *, ST_X(geom) AS longitude, ST_Y(geom) AS latitude, location_radius_m AS radius_m
        FROM damagemap.damage_reports WHERE fema_grade IS NOT NULL
    ) graded
    WHERE NOT {IS_OUTSIDE}
    GROUP BY ROLLUP ((state, county), locality) HAVING count(*) > 0
    ORDER BY is_total, county, state, is_county DESC, locality"""
_AREAS = """
    SELECT area_set, rank, name, posts, reports, witnesses, severe
    FROM {layer} area
    ORDER BY area_set, rank, CASE WHEN rank IS NOT NULL THEN score END DESC, name"""


@dataclass
class Changes:
    """A period against one as long just before it."""

    length: timedelta
    reports: int
    reports_before: int
    new: list[Place]
    worse: list[Place]
    """Each with the earlier period's row as `before`."""


def damage_places(connection: Connection, scope: Scope) -> list[Place]:
    """By rank, and those without one by name. `label` tells namesakes apart."""
    if not has_layer(connection, "damage_places"):
        return []
    found = rows(connection, _PLACES.format(layer=scope.layer("damage_places")), **scope.values)
    namesakes = Counter((row["kind"], row["name"]) for row in found)
    return [
        {**row, "label": row["name"]}
        if namesakes[row["kind"], row["name"]] == 1
        else {**row, "label": f"{row['name']} in {row['county'] or row['state'] or row['country']}"}
        for row in found
    ]


def of_kind(places: Sequence[Place], kind: str) -> list[Place]:
    return [each for each in places if each["kind"] == kind]


def finest(places: Sequence[Place]) -> list[Place]:
    """The towns, and the counties in which no town has a report."""
    towns = of_kind(places, "locality")
    covered = {(town["county"], town["state"]) for town in towns}
    counties = of_kind(places, "county")
    return towns + [each for each in counties if (each["name"], each["state"]) not in covered]


def changes(connection: Connection, scope: Scope, places: list[Place]) -> Changes:
    """Of the period that was asked for or, without one, of the last day."""
    latest = ago(connection, scope.event, timedelta())
    end = min(scope.until or latest, latest)
    if scope.since and scope.since >= end:
        end = scope.until or scope.since + DAY
    start = scope.since or end - DAY
    now, before = (
        replace(scope, since=start),
        replace(scope, since=start - (end - start), until=start),
    )
    current = finest(places if scope.since else damage_places(connection, now))
    current.sort(key=lambda each: (-each["needs_help"], -each["evidence"], -each["severe"]))
    earlier = {each["place_key"]: each for each in damage_places(connection, before)}
    whole = replace(scope.everywhere(), since=None, until=None)
    first_at = {each["place_key"]: each["first_at"] for each in damage_places(connection, whole)}
    new = [each for each in current if (first_at.get(each["place_key"]) or start) >= start]
    nothing = dict.fromkeys(("reports", "witnesses", "evidence", "severe", "needs_help"), 0)
    compared = [
        each | {"before": earlier.get(each["place_key"], nothing)}
        for each in current
        if (first_at.get(each["place_key"]) or start) < start
    ]
    return Changes(
        length=end - start,
        reports=count_reports(connection, now)["reports"],
        reports_before=count_reports(connection, before)["reports"],
        new=new,
        worse=[each for each in compared if rise(each)],
    )


def rise(place: Place) -> str | None:
    """The count that shows the place to be worse than before, if one does."""
    before = place["before"]
    if place["needs_help"] > before["needs_help"]:
        return "needs_help"
    for name, fewest in (("witnesses", 2), ("severe", 2), ("reports", 5)):
        is_clear = place[name] ** 0.5 - before[name] ** 0.5 >= CLEAR_RISE
        if is_clear and place[name] >= fewest and place["evidence"] > 1:
            return name
    return None


def silent_places(connection: Connection, scope: Scope, places: list[Place]) -> list[RowMapping]:
    """Towns with no post at all, in a hard-hit county or near a hard-hit town."""
    keys = []
    for kind in ("locality", "county"):
        ranked = [each for each in of_kind(places, kind) if each["rank"]]
        least = HARD_HIT_SHARE * max((each["score"] for each in ranked), default=0)
        keys += [each["place_key"] for each in ranked if each["score"] >= least and each["severe"]]
    # A town astride the area's edge has been heard from if either side has.
    anywhere = replace(scope, found={**scope.everywhere().found, "outline": scope.found["outline"]})
    return anywhere.rows(connection, _SILENT, keys=keys) if keys else []


def lifelines(connection: Connection, scope: Scope, places: list[Place]) -> dict[str, Any]:
    """A row for each of the places with most such reports, and one for all the rest."""
    found = scope.rows(connection, _LIFELINES, kinds=[*LIFELINES, *OTHER_LIFELINES])
    labels = {each["place_key"]: each["label"] for each in places}
    totals: Counter[str] = Counter()
    for row in sorted(found, key=lambda row: labels.get(row["key"], "")):
        totals[row["key"]] += row["reports"] * (row["key"] in labels)
    table: dict[str | None, dict[str, Any]] = {
        key: {} for key, _ in (+totals).most_common(MOST_LIFELINE_ROWS)
    }
    for row in found:
        cells = table.setdefault(row["key"] if row["key"] in table else None, {})
        reports, last_at = cells.get(row["kind"], (0, None))
        times = filter(None, (last_at, row["last_at"]))
        cells[row["kind"]] = reports + row["reports"], max(times, default=None)
    reported = {row["kind"] for row in found}
    return {
        "columns": LIFELINES | {k: name for k, name in OTHER_LIFELINES.items() if k in reported},
        "rows": [(labels.get(key, "Elsewhere or unplaced"), cells) for key, cells in table.items()],
    }


def grades(connection: Connection, scope: Scope) -> list[RowMapping]:
    return scope.rows(connection, _GRADES)


def area_sets(connection: Connection, scope: Scope) -> dict[str, list[RowMapping]]:
    """The user's own areas, by set. A set in which nobody posted is another event's."""
    if not has_layer(connection, "damage_areas"):
        return {}
    found = rows(connection, _AREAS.format(layer=scope.layer("damage_areas")), **scope.values)
    sets = {name: list(areas) for name, areas in groupby(found, lambda row: row["area_set"])}
    return {
        name: areas
        for name, areas in sets.items()
        if scope.event.box or any(area["posts"] for area in areas)
    }

"""Writes posts' locations, with the names of the places that they lie in."""

from collections.abc import Collection, Mapping
from typing import Any

import orjson
from sqlalchemy import Connection, TextClause, text

from ..db.transactions import run_verbatim

_LOCATION = "geom, location_method, location_precision, location_radius_m, place_name"
_NAMES = "neighbourhood_key, locality_key, county_key, state_key, locality, county, state, country"
_WRITTEN = f"{_LOCATION}, unplaced_address, {_NAMES}"
# Turns off the trigger `name_post`, and holds the plan to index lookups whatever the statistics.
_SETTINGS = "SET LOCAL damagemap.naming = {0}; SET LOCAL enable_seqscan = {1}"


def _update(locations: str) -> TextClause:
    """Many posts share a location, which is named once."""
    return text(f"""
        UPDATE damagemap.posts p SET ({_WRITTEN}, is_named)
            = (l.{_WRITTEN.replace(", ", ", l.")}, l.is_named IS TRUE)
        FROM (
            SELECT *, unnest(rows) AS row, unnest(addresses) AS unplaced_address
            FROM (
                SELECT {_LOCATION}, array_agg(row) AS rows, array_agg(unplaced_address) AS addresses
                FROM ({locations}) given GROUP BY {_LOCATION}
            ) shared
            LEFT JOIN damagemap.post_places(geom, location_radius_m, place_name) ON true
        ) l
        WHERE p.ctid = l.row
    """)


LOCATE = _update(f"""
    SELECT p.ctid AS row, l.*
    FROM (
        SELECT id, ST_Point(longitude, latitude, 4326) AS geom, method AS location_method,
               precision AS location_precision, radius_m AS location_radius_m, place_name,
               unplaced_address
        FROM json_to_recordset(CAST(:locations AS json)) given (
            id int, longitude float8, latitude float8, method text, precision text,
            radius_m float8, place_name text, unplaced_address text
        )
    ) l, LATERAL (
        SELECT ctid FROM damagemap.posts
        WHERE id = l.id AND location_method IS DISTINCT FROM 'review'
          AND ({_LOCATION}, unplaced_address) IS DISTINCT FROM (
              l.geom, l.location_method, l.location_precision, l.location_radius_m, l.place_name,
              l.unplaced_address
          ) OFFSET 0
    ) p
""")
NAME = _update("SELECT ctid AS row, * FROM damagemap.posts WHERE id = ANY (CAST(:ids AS int[]))")


def write_locations(connection: Connection, locations: Mapping[int, Mapping[str, Any]]) -> None:
    """Each has the fields of a `Location` and an `unplaced_address`, or some. A pin stands."""
    rows = [{"id": id, **fields} for id, fields in locations.items()]
    _run(connection, LOCATE, {"locations": orjson.dumps(rows).decode()})


def write_names(connection: Connection, post_ids: Collection[int]) -> None:
    _run(connection, NAME, {"ids": list(post_ids)})


def _run(connection: Connection, update: TextClause, values: Mapping[str, Any]) -> None:
    run_verbatim(connection, _SETTINGS.format("on", "off"))
    connection.execute(update, values)
    run_verbatim(connection, _SETTINGS.format("off", "DEFAULT"))

"""Copies named places from their sources into the database, a cell of the globe at a time."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import floor
from typing import Any

import orjson
import sqlalchemy
from sqlalchemy import Connection, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Box, Event, Location
from damagemap.models.tables import place_cells

from ..db.results import merge
from ..db.transactions import any_of, write_transaction
from ..plugin.places import NamedPlace, PlaceSource
from ..util.errors import PluginError, describe
from ..util.hashing import fingerprint_of
from .locations import write_names

# As in `damagemap.place_cell`.
CELLS_PER_DEGREE = 4
COLUMNS, ROWS = 360 * CELLS_PER_DEGREE, 180 * CELLS_PER_DEGREE
# A larger event has places loaded only around its posts.
MAX_EVENT_CELLS = 2_000
BATCH_POSTS = 5_000
ADD_PLACES = text("""
    INSERT INTO damagemap.places (
        key, name, kind, population, radius_m, geom, reach,
        locality_key, county_key, state_key, country_key, gazetteer_id
    )
    SELECT key, name, kind, population, radius_m, spot,
           ST_Expand(spot, radius_m / 111195 / greatest(cosd(latitude), 0.01), radius_m / 111195),
           locality, county, state, country, :gazetteer_id
    FROM json_to_recordset(CAST(:places AS json)) p (
        key text, name text, kind text, population int, radius_m float8, longitude float8,
        latitude float8, locality text, county text, state text, country text
    ), ST_Point(longitude, latitude, 4326) spot
    ON CONFLICT (key) DO UPDATE
    SET population = coalesce(places.population, excluded.population),
        gazetteer_id = CASE WHEN places.gazetteer_id IS NOT NULL THEN excluded.gazetteer_id END
    WHERE excluded.gazetteer_id IS NOT NULL
""")
ADD_BOUNDARY = text("""
    INSERT INTO damagemap.place_boundaries (place_key, gazetteer_id, geom)
    SELECT CAST(:key AS text), CAST(:gazetteer_id AS int),
           ST_Subdivide(ST_MakeValid(ST_GeomFromWKB(:shape, 4326), 'method=structure'), 64)
    WHERE CAST(:gazetteer_id AS int) IS NOT NULL OR NOT EXISTS (
        SELECT FROM damagemap.place_boundaries WHERE place_key = :key AND gazetteer_id IS NULL
    )
""")
FORGET = """
    DELETE FROM damagemap.place_cells;
    DELETE FROM damagemap.place_boundaries WHERE gazetteer_id IS NULL;
    DELETE FROM damagemap.places WHERE gazetteer_id IS NULL;
    UPDATE damagemap.posts SET is_named = false WHERE is_named
"""
UNNAMED = text("""
    SELECT id, damagemap.place_cell(geom) AS cell FROM damagemap.posts
    WHERE event = :event AND location_radius_m IS NOT NULL AND NOT is_named AND geom IS NOT NULL
""")
MAY_WRITE = text("SELECT has_table_privilege('damagemap.place_cells', 'INSERT')")


class PlaceStore:
    def __init__(self, database: sqlalchemy.Engine, sources: Iterable[PlaceSource]) -> None:
        self._database, self._sources = database, list(sources)
        self._fingerprint = fingerprint_of(
            sorted((s.name, s.version, s.settings.model_dump_json()) for s in self._sources)
        )

    def prepare(self) -> None:
        """Have the sources build their indexes now, before the models take up memory."""
        for source in self._sources:
            # `name_posts` meets the same fault later, and reports it.
            with suppress(Exception):
                source.prepare()

    def load_around(self, locations: Iterable[Location]) -> None:
        """Call this before locations are recorded, so that their posts are named at once."""
        # `name_posts` meets the same fault later, and reports it.
        with suppress(PluginError):
            self._load({_row(at.latitude) * COLUMNS + _column(at.longitude) for at in locations})

    def load_within(self, box: Box | None) -> None:
        self._load(cells_of(box) if box else set())

    def name_posts(self, event: Event) -> list[PluginError]:
        """Name the located posts that lack names, and give the fault of any source.

        A role that only reads or reviews leaves the work to the next call by the owner.
        """
        try:
            self._name_posts(event)
        except PluginError as error:
            return [error]
        return []

    def _name_posts(self, event: Event) -> None:
        with self._database.connect() as reader:
            if not reader.scalar(MAY_WRITE):
                return
            self.load_within(event.box)
            query = UNNAMED.execution_options(yield_per=BATCH_POSTS)
            for rows in reader.execute(query, {"event": event.name}).partitions(BATCH_POSTS):
                self._load({row.cell for row in rows})
                with write_transaction(self._database) as connection:
                    post_ids = [row.id for row in rows]
                    write_names(connection, post_ids)
                    merge(connection, post_ids)

    def _load(self, cells: set[int]) -> None:
        loaded = select(place_cells.c.id).where(any_of(place_cells.c.id, cells))
        with self._database.connect() as connection:
            stored = connection.scalar(select(place_cells.c.sources).limit(1))
            missing = cells - set(connection.scalars(loaded))
        if stored not in (None, self._fingerprint):
            with write_transaction(self._database) as connection:
                connection.exec_driver_sql(FORGET)
            missing = cells
        if missing:
            places = [each for cell in sorted(missing) for each in self.places_in(_box_of(cell))]
            rows = [{"id": cell, "sources": self._fingerprint} for cell in missing]
            with write_transaction(self._database) as connection:
                add_places(connection, with_ancestors(places))
                connection.execute(insert(place_cells).on_conflict_do_nothing(), rows)

    def places_in(self, box: Box) -> Iterator[NamedPlace]:
        for source in self._sources:
            try:
                yield from source.places(box)
            except Exception as error:
                message = f"The place source {source.name!r} failed: {describe(error)}"
                raise PluginError(message) from error


def with_ancestors(places: Iterable[NamedPlace]) -> list[NamedPlace]:
    given = {each.key: each for each in places}
    ancestors = {above.key: above for each in given.values() for above in each.ancestors()}
    return list((ancestors | given).values())


def add_places(
    connection: Connection, places: Iterable[NamedPlace], gazetteer_id: int | None = None
) -> None:
    """Store places and their boundaries. A key that is stored keeps its row."""
    given = {each.key: each for each in places}
    rows = orjson.dumps(list(map(_values, given.values()))).decode()
    connection.execute(ADD_PLACES, {"places": rows, "gazetteer_id": gazetteer_id})
    if boundaries := [
        {"key": key, "shape": each.boundary.wkb, "gazetteer_id": gazetteer_id}
        for key, each in given.items()
        if each.boundary
    ]:
        connection.execute(ADD_BOUNDARY, boundaries)


def _values(place: NamedPlace) -> dict[str, Any]:
    fields = ("key", "name", "kind", "population", "radius_m", "longitude", "latitude")
    above = {each.kind: each.key for each in place.ancestors()}
    return {name: getattr(place, name) for name in fields} | above


def cells_of(box: Box) -> set[int]:
    """None at all for a box that is too large to load."""
    rows = range(_row(box.south), _row(box.north) + 1)
    columns = [
        column
        for west, _, east, _ in box.parts()
        for column in range(_column(west), _column(east) + 1)
    ]
    if len(rows) * len(columns) > MAX_EVENT_CELLS:
        return set()
    return {row * COLUMNS + column for row in rows for column in columns}


def _box_of(cell: int) -> Box:
    row, column = divmod(cell, COLUMNS)
    west, south, side = (
        column / CELLS_PER_DEGREE - 180,
        row / CELLS_PER_DEGREE - 90,
        1 / CELLS_PER_DEGREE,
    )
    return Box.from_edges((west, south, west + side, south + side))


def _row(latitude: float) -> int:
    return min(floor((latitude + 90) * CELLS_PER_DEGREE), ROWS - 1)


def _column(longitude: float) -> int:
    return min(floor((longitude + 180) * CELLS_PER_DEGREE), COLUMNS - 1)

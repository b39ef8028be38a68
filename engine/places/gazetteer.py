"""Streets, landmarks and other named features that the user loaded, as locators see them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import sqlalchemy
from sqlalchemy import select, text

from damagemap.models import Box
from damagemap.models.tables import gazetteers

from ..storage.hashing import digest

if TYPE_CHECKING:
    import shapely

Kind = Literal["street", "landmark", "area", "address"]

# Pieces of one name that lie this close, about 300 m, are one feature.
GAP_DEGREES = 0.003
IN_BOX = """(
    geom && ST_MakeEnvelope(:west, :south, CASE WHEN :west > :east THEN 180 ELSE :east END, :north)
    OR :west > :east AND geom && ST_MakeEnvelope(-180, :south, :east, :north)
)"""
NAMES = text(f"SELECT DISTINCT name, kind FROM damagemap.gazetteer_features WHERE {IN_BOX}")
FEATURES = text(f"""
    SELECT min(name), kind, ST_AsBinary(ST_Collect(geom ORDER BY id)) FROM (
        SELECT *, ST_ClusterDBSCAN(geom, {GAP_DEGREES}, 1) OVER (PARTITION BY kind) AS cluster
        FROM damagemap.gazetteer_features
        WHERE name = ANY (:names) AND {IN_BOX}
          AND (house_number = :house_number OR house_number IS NULL AND :house_number = '')
    ) pieces GROUP BY kind, cluster ORDER BY min(id)
""")
WORLD = Box(west=-180, south=-90, east=180, north=90)


class Feature(NamedTuple):
    name: str
    kind: Kind
    geometry: shapely.Geometry


class Gazetteer:
    """The loaded features within an event's area."""

    def __init__(self, database: sqlalchemy.Engine, box: Box, version: str) -> None:
        self._database = database
        self._box: dict[str, Any] = box.model_dump()
        self.version = version
        """Changes when the features or the area do."""

    def names(self) -> Iterator[tuple[str, Kind]]:
        """Each name once for each kind. An address goes by the name of its street."""
        with self._database.connect() as connection:
            rows = connection.execute(NAMES.execution_options(yield_per=10_000), self._box)
            yield from ((name, kind) for name, kind in rows)

    def features(self, names: Sequence[str], house_number: str = "") -> list[Feature]:
        """What has any of these names or, given a number, the addresses on those streets."""
        import shapely

        wanted = self._box | {"names": list(names), "house_number": house_number.lower()}
        with self._database.connect() as connection:
            rows = connection.execute(FEATURES, wanted)
            return [Feature(name, kind, shapely.from_wkb(shape)) for name, kind, shape in rows]


def open_gazetteer(database: sqlalchemy.Engine, box: Box | None) -> Gazetteer | None:
    """None until something is loaded."""
    with database.connect() as connection:
        digests = sorted(connection.scalars(select(gazetteers.c.digest)))
    if not digests:
        return None
    box = box or WORLD
    return Gazetteer(database, box, digest(digests, box.edges).hex())

"""Streets, landmarks and other named features that the user loaded, as locators see them."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy
from sqlalchemy import ColumnElement, func, select, text

from damagemap.models import Box
from damagemap.models.tables import gazetteers

from ..db.events import area_of
from ..plugin.locators import Feature, Gazetteer, Kind
from ..util.hashing import fingerprint_of

# Pieces of one name that lie this close, about 300 m, are one feature.
GAP_DEGREES = 0.003
IN_BOX = """(
    geom && ST_MakeEnvelope(:west, :south, CASE WHEN :west > :east THEN 180 ELSE :east END, :north)
    OR :west > :east AND geom && ST_MakeEnvelope(-180, :south, :east, :north)
)"""
NAMES = text(f"""
    SELECT DISTINCT name, kind FROM damagemap.gazetteer_features WHERE name <> '' AND {IN_BOX}
""")
FEATURES = text(f"""
    SELECT min(name), kind, ST_AsBinary(ST_Collect(geom ORDER BY id)) FROM (
        SELECT *, ST_ClusterDBSCAN(geom, {GAP_DEGREES}, 1) OVER (PARTITION BY kind) AS cluster
        FROM damagemap.gazetteer_features
        WHERE name = ANY (:names) AND {IN_BOX}
          AND (house_number = :house_number OR house_number IS NULL AND :house_number = '')
    ) pieces GROUP BY kind, cluster ORDER BY min(id)
""")
WORLD = Box(west=-180, south=-90, east=180, north=90)


class StoredGazetteer(Gazetteer):
    def __init__(self, database: sqlalchemy.Engine, box: Box, version: str) -> None:
        self._database = database
        self._box: dict[str, Any] = box.model_dump()
        self.version = version

    def names(self) -> Iterator[tuple[str, Kind]]:
        with self._database.connect() as connection:
            rows = connection.execute(NAMES.execution_options(yield_per=10_000), self._box)
            yield from ((name, kind) for name, kind in rows)

    def features(self, names: Sequence[str], house_number: str = "") -> list[Feature]:
        import shapely

        wanted = self._box | {"names": list(names), "house_number": house_number.lower()}
        # One statement needs no transaction, and a run asks thousands of times.
        with self._database.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            rows = connection.execute(FEATURES, wanted)
            return [Feature(name, kind, shapely.from_wkb(shape)) for name, kind, shape in rows]


def serves(box: Box) -> ColumnElement[bool]:
    """Whether a gazetteer may have features in the box. Only a pack's area is known."""
    return func.coalesce(func.ST_Intersects(gazetteers.c.area, area_of(box)), True)


def open_gazetteer(database: sqlalchemy.Engine, box: Box | None) -> Gazetteer | None:
    """None until something is loaded, other than packs for elsewhere."""
    box = box or WORLD
    with database.connect() as connection:
        digests = sorted(connection.scalars(select(gazetteers.c.digest).where(serves(box))))
    if not digests:
        return None
    return StoredGazetteer(database, box, fingerprint_of(digests, box.edges))

"""Stores a gazetteer in the database."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import shapely
import sqlalchemy
from sqlalchemy import Connection, func, text

from damagemap.models import Box
from damagemap.models.record import storable
from damagemap.models.tables import gazetteer_features, gazetteers

from ..db.events import area_of
from ..db.transactions import copy_rows, lock
from ..plugin.locators import Kind
from ..plugin.packs import GazetteerEntry

COLUMNS = ("gazetteer_id", "name", "kind", "house_number", "geom", "road_class")


class GazetteerWriter:
    """Writes one gazetteer in the caller's transaction: `add`, `remove_replaced`, `finish`."""

    def __init__(self, connection: Connection, name: str, box: Box | None = None) -> None:
        self._connection, self._name, self._content = connection, name, blake2b(digest_size=16)
        self._area = box and area_of(box)
        self.counts = Counter[Kind]()
        lock(connection, "gazetteer")
        draft = gazetteers.insert().values(name=f"{name} (loading)", features=0, digest="")
        self.id: int = connection.execute(draft.returning(gazetteers.c.id)).scalar_one()

    def add(self, entries: Iterable[GazetteerEntry]) -> None:
        copy_rows(self._connection, gazetteer_features, COLUMNS, self._rows(entries))

    def remove_replaced(self) -> None:
        """The gazetteer of the same name, and the packs within this one's box."""
        is_covered = func.ST_Covers(self._area, gazetteers.c.area)
        self._connection.execute(
            gazetteers.delete().where((gazetteers.c.name == self._name) | is_covered)
        )

    def finish(self, credits: Sequence[str] = ()) -> None:
        self._connection.execute(
            gazetteers.update()
            .filter_by(id=self.id)
            .values(
                name=self._name,
                features=self.counts.total(),
                digest=self._content.hexdigest(),
                credits=list(credits),
                area=self._area,
            )
        )
        self._connection.execute(text("ANALYZE damagemap.gazetteer_features"))

    def _rows(self, entries: Iterable[GazetteerEntry]) -> Iterator[tuple[object, ...]]:
        for name, kind, house_number, geometry, road_class in entries:
            row = storable(name), kind, house_number, shapely.to_wkb(geometry, output_dimension=2)
            self.counts[kind] += 1
            self._content.update(repr(row).encode())
            yield self.id, *row, road_class


def store_gazetteer(
    database: sqlalchemy.Engine, name: str, entries: Iterable[GazetteerEntry]
) -> Counter[Kind]:
    """Replace the gazetteer of that name, and count its features."""
    with database.begin() as connection:
        gazetteer = GazetteerWriter(connection, name)
        gazetteer.add(entries)
        gazetteer.remove_replaced()
        gazetteer.finish()
    return gazetteer.counts

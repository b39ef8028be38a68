"""Stores a gazetteer in the database."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b

import shapely
import sqlalchemy
from sqlalchemy import text

from damagemap.models.tables import gazetteer_features, gazetteers

from ..db.transactions import copy_rows, lock
from ..plugin.locators import Kind

COLUMNS = ("gazetteer_id", "name", "kind", "house_number", "geom")


def store_gazetteer(
    database: sqlalchemy.Engine,
    name: str,
    entries: Iterable[tuple[str, Kind, str | None, shapely.Geometry]],
) -> Counter[Kind]:
    """Replace the gazetteer of that name, and count its features."""
    counts, content = Counter[Kind](), blake2b(digest_size=16)

    def rows(gazetteer_id: int) -> Iterator[tuple[object, ...]]:
        for label, kind, house_number, geometry in entries:
            row = label, kind, house_number, shapely.to_wkb(geometry)
            counts[kind] += 1
            content.update(repr(row).encode())
            yield gazetteer_id, *row

    with database.begin() as connection:
        lock(connection, "gazetteer")
        connection.execute(gazetteers.delete().filter_by(name=name))
        added = gazetteers.insert().values(name=name, features=0, digest="")
        gazetteer_id = connection.execute(added.returning(gazetteers.c.id)).scalar_one()
        copy_rows(connection, gazetteer_features, COLUMNS, rows(gazetteer_id))
        loaded = gazetteers.update().filter_by(id=gazetteer_id)
        connection.execute(loaded.values(features=counts.total(), digest=content.hexdigest()))
        connection.execute(text("ANALYZE damagemap.gazetteer_features"))
    return counts

"""Loads a gazetteer into the database."""

from __future__ import annotations

from collections import Counter
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

import shapely
from sqlalchemy import text

from damagemap.models.record import storable
from damagemap.models.tables import gazetteer_features, gazetteers

from ..database.writing import copy_rows, lock
from ..errors import DamagemapError
from .gazetteer import Kind
from .gazetteer_files import read_entries

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..core import Engine

COLUMNS = ("gazetteer_id", "name", "kind", "house_number", "geom")


def load_gazetteer(
    engine: Engine,
    path: Path | str,
    *,
    name: str | None = None,
    name_field: str | None = None,
    layer: str | None = None,
    kind: Kind | None = None,
) -> Counter[Kind]:
    """Load a file's named features, in place of the gazetteer of that name, and count them.

    The name defaults to the file's. The next analysis locates every post again.
    """
    path = Path(path)
    name = name or " ".join(filter(None, (path.name, layer)))
    counts, content = Counter[Kind](), blake2b(digest_size=16)

    def rows(gazetteer_id: int) -> Iterator[tuple[object, ...]]:
        for entry in read_entries(path, layer, name_field, kind):
            shape = shapely.to_wkb(entry.geometry)
            row = storable(entry.name), entry.kind, entry.house_number, shape
            counts[entry.kind] += 1
            content.update(repr(row).encode())
            yield gazetteer_id, *row

    with engine.database.begin() as connection:
        lock(connection, "gazetteer")
        connection.execute(gazetteers.delete().filter_by(name=name))
        added = gazetteers.insert().values(name=name, features=0, digest="")
        gazetteer_id = connection.execute(added.returning(gazetteers.c.id)).scalar_one()
        copy_rows(connection, gazetteer_features, COLUMNS, rows(gazetteer_id))
        if not counts:
            raise DamagemapError(f"{path}: it has no feature with both a name and a geometry.")
        loaded = gazetteers.update().filter_by(id=gazetteer_id)
        connection.execute(loaded.values(features=counts.total(), digest=content.hexdigest()))
        connection.execute(text("ANALYZE damagemap.gazetteer_features"))
    return counts

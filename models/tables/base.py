"""The schema, and column shapes that many tables share."""

from typing import Any

from geoalchemy2 import Geometry
from sqlalchemy import Column, DateTime, ForeignKey, Identity, Integer, MetaData, Text

SCHEMA = "damagemap"
metadata = MetaData(schema=SCHEMA)
Timestamp = DateTime(timezone=True)
# Keys are only ever matched, and comparing bytes is several times faster than comparing words.
KeyText = Text(collation="C")


def identity() -> Column[int]:
    return Column("id", Integer, Identity(), primary_key=True)


def owner(name: str, target: str, **options: Any) -> Column[Any]:
    """A reference to the row that this one is deleted with."""
    options.setdefault("nullable", False)
    return Column(name, ForeignKey(target, ondelete="CASCADE", onupdate="CASCADE"), **options)


def geometry(name: str = "geom", kind: str = "POINT") -> Column[Any]:
    """A WGS 84 column. Its table names the index, or it would be created twice."""
    return Column(name, Geometry(kind, srid=4326, spatial_index=False))

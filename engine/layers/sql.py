"""What several of the layers say or do alike."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlalchemy import Connection

BATCH_ROWS = 20_000
WITNESSES = "Independent first-hand reports: one author, one photo and one text count once."


def near_changed(table: str, metres: str) -> str:
    """The event's rows within some metres of `changed`. One on a seam comes twice.

    The boxes are merged first, so that many changes in one crowded spot read it only once.
    """
    return f"""
        SELECT found.* FROM (
            SELECT ST_Subdivide(ST_Union(box), 16) AS piece
            FROM changed, damagemap.surroundings(geom, {metres}) box
        ) pieces, LATERAL (
            SELECT * FROM damagemap.{table} WHERE ST_Intersects(piece, geom) OFFSET 0
        ) found
        WHERE event = :event"""


def split_at_antimeridian(polygon: str) -> str:
    """SQL for a small polygon whose longitudes may jump from 180 to -180, cut in two there."""
    return f"""CASE WHEN ST_XMax({polygon}) - ST_XMin({polygon}) < 180 THEN {polygon}
        ELSE ST_CollectionExtract(
            ST_WrapX(ST_MakeValid(ST_ShiftLongitude({polygon})), 180, -360), 3
        ) END"""


def run(connection: Connection, statement: str, **values: object) -> None:
    from sqlalchemy import text

    connection.execute(text(statement), values)


def stream(connection: Connection, query: str, **values: object) -> Iterable[Any]:
    from sqlalchemy import text

    return connection.execute(text(query), values, execution_options={"yield_per": BATCH_ROWS})

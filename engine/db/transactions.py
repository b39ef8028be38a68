"""Writing to the database: one writer at a time, and rows in bulk."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import psycopg
import sqlalchemy
from geoalchemy2 import Geometry
from psycopg.adapt import PyFormat
from sqlalchemy import ARRAY, ColumnElement, Connection, Table, any_, func, literal, select
from sqlalchemy.dialects import postgresql
from sqlalchemy.types import TypeEngine

from damagemap.models import Point

# Little-endian, a point with an SRID, WGS 84.
_pack_point = partial(struct.Struct("<BIIdd").pack, 1, 0x20000001, 4326)
NO_TIME_LIMITS = """
SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN (
    'statement_timeout', 'lock_timeout', 'transaction_timeout',
    'idle_in_transaction_session_timeout'
)
"""


def lock(connection: Connection, purpose: str = "write") -> None:
    """Wait for others with the same purpose, and keep them waiting until the transaction ends."""
    connection.execute(select(func.pg_advisory_xact_lock(_key(purpose))))


@contextmanager
def write_transaction(database: sqlalchemy.Engine) -> Iterator[Connection]:
    """A transaction that no other writer overlaps, so it cannot deadlock or insert twice."""
    with database.begin() as connection:
        lock(connection)
        yield connection


@contextmanager
def session_lock(database: sqlalchemy.Engine, purpose: str) -> Iterator[None]:
    """Make others with the same purpose wait, across many transactions.

    A transaction of its own holds the lock, since behind a pooler no session is ours.
    """
    with database.connect() as holder:
        try:
            run_verbatim(holder, NO_TIME_LIMITS)
            lock(holder, purpose)
            # A statement with parameters keeps its snapshot, and stops vacuuming, until the next.
            run_verbatim(holder, "SELECT")
            yield
        finally:
            # Dropping the connection frees the lock, even if the server has restarted.
            holder.invalidate()


def _key(purpose: str) -> ColumnElement[int]:
    return func.hashtext(f"damagemap {purpose}")


def run_verbatim(connection: Connection, statement: str) -> sqlalchemy.CursorResult[Any]:
    """Run SQL exactly as written: colons and percent signs are no placeholders."""
    return connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def notify_gis(connection: Connection) -> None:
    """Have open QGIS layers redraw when the transaction commits."""
    run_verbatim(connection, "NOTIFY qgis")


def copy_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    driver = cast(psycopg.Connection[Any], connection.connection.driver_connection)
    statement = f"COPY {table.fullname} ({', '.join(columns)}) FROM STDIN (FORMAT BINARY)"
    with driver.cursor() as cursor:
        # By type, psycopg would find a dumper that is written in Python.
        cursor.adapters.register_dumper(None, cursor.adapters.get_dumper(bytes, PyFormat.BINARY))
        with cursor.copy(statement.encode()) as copy:
            copy.set_types([_wire_type(table.c[name].type) for name in columns])
            for row in rows:
                copy.write_row(row)


def _wire_type(kind: TypeEngine[Any]) -> str:
    if isinstance(kind, Geometry):
        return "bytea"
    return kind.compile(postgresql.dialect()).lower().partition(" collate")[0]


def point_ewkb(point: Point) -> bytes:
    return _pack_point(point.longitude, point.latitude)


def ewkb_points(xs: Iterable[float | None], ys: Iterable[float | None]) -> list[bytes | None]:
    return [None if x is None else _pack_point(x, y) for x, y in zip(xs, ys, strict=True)]


def any_of(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """Like `in_`, but as one parameter however many values there are."""
    return column == any_(literal(list(values), ARRAY(column.type)))

"""Writing to the database: one writer at a time, and rows in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import psycopg
import sqlalchemy
from sqlalchemy import ARRAY, ColumnElement, Connection, Table, any_, func, literal, select


def lock(connection: Connection, purpose: str = "write") -> None:
    """Wait for others with the same purpose, and keep them waiting until the transaction ends."""
    connection.execute(select(func.pg_advisory_xact_lock(_key(purpose))))


@contextmanager
def writing(database: sqlalchemy.Engine) -> Iterator[Connection]:
    """A transaction that no other writer overlaps, so it cannot deadlock or insert twice."""
    with database.begin() as connection:
        lock(connection)
        yield connection


@contextmanager
def exclusively(database: sqlalchemy.Engine, purpose: str) -> Iterator[None]:
    """Make others with the same purpose wait, across many transactions."""
    with database.connect() as holder:
        try:
            holder.execute(select(func.pg_advisory_lock(_key(purpose))))
            holder.commit()
            yield
        finally:
            # Dropping the connection frees the lock, even if the server has restarted.
            holder.invalidate()


def _key(purpose: str) -> ColumnElement[int]:
    return func.hashtext(f"damagemap {purpose}")


def copy_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    driver = cast(psycopg.Connection[Any], connection.connection.driver_connection)
    statement = f"COPY {table.fullname} ({', '.join(columns)}) FROM STDIN"
    with driver.cursor() as cursor, cursor.copy(statement.encode()) as copy:
        for row in rows:
            copy.write_row(row)


def point_text(longitude: float, latitude: float) -> str:
    return f"SRID=4326;POINT({longitude} {latitude})"


def any_of(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """Like `in_`, but as one parameter however many values there are."""
    return column == any_(literal(list(values), ARRAY(column.type)))

"""Runs the user's own SQL."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy
from sqlalchemy import CursorResult, text
from sqlalchemy.exc import DBAPIError

from ..util.errors import DamagemapError
from .transactions import run_verbatim

FIND_OUR_TABLES = text(
    "SELECT set_config('search_path', current_setting('search_path') || ',damagemap', true)"
)


@contextmanager
def query_rows(
    database: sqlalchemy.Engine, query: str, parameters: Mapping[str, Any]
) -> Iterator[CursorResult[Any]]:
    """Without parameters, the query goes exactly as typed, colons and percent signs included."""
    with database.begin() as connection:
        connection.execute(FIND_OUR_TABLES)
        try:
            if parameters:
                yield connection.execute(text(query), parameters)
            else:
                yield run_verbatim(connection, query)
        except DBAPIError as error:
            raise DamagemapError(str(error.orig).strip()) from error

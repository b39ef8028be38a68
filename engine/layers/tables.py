"""The tables that hold aggregators' rows, made from their declarations."""

import hashlib
import re
from collections.abc import Iterable
from typing import get_args

import sqlalchemy
from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection, delete, insert, text
from sqlalchemy.exc import DBAPIError

from damagemap.models.tables import layers

from ..db.ddl import compose, existing_layers, relation, share_like_reports
from ..db.transactions import lock, run_verbatim
from ..plugin.aggregators import Aggregator, ColumnType, GeometryType
from ..util.errors import PluginError, describe
from .scope import column_types, define_function, define_post_functions, drop_function
from .styles import publish_styles

# Short enough for PostgreSQL, and needing no quotes in any tool.
PLAIN_NAME = re.compile(r"[a-z][a-z0-9_]{0,49}")
# One new row renumbers all below it. A row rewritten within its page touches no index.
LEAVE_ROOM = "ALTER TABLE {table} SET (fillfactor = 45)"
COMMON_COLUMNS = {
    "id": "Stays the same for as long as the row exists.",
    "event": "The event's name.",
}


class LayerError(PluginError):
    """An aggregator's failure. Its layer keeps the rows that it had."""

    def __init__(self, layer: str, error: Exception) -> None:
        # Below its first line, a database's message repeats the query or shows rows.
        cause = str(error.orig).split("\n")[0] if isinstance(error, DBAPIError) else describe(error)
        super().__init__(f"The aggregator {layer} failed: {cause}")
        self.layer = layer


def create_layers(
    database: sqlalchemy.Engine, aggregators: Iterable[Aggregator]
) -> dict[str, PluginError]:
    """Make or update the layers' tables, functions and styles. Returns those that failed.

    Under a role that only reads or reviews, nothing is done.
    """
    failures: dict[str, PluginError] = {}
    with database.begin() as connection:
        if not may_refresh(connection):
            return {}
        lock(connection, "layers")
        shapes = existing_layers(connection)
        define_post_functions(connection)
        made = []
        for aggregator in aggregators:
            try:
                with connection.begin_nested():
                    _create(connection, aggregator, shapes.get(aggregator.name))
                    define_function(connection, aggregator)
                made.append(aggregator)
            except Exception as error:
                failures[aggregator.name] = LayerError(aggregator.name, error)
        publish_styles(connection, made)
    return failures


def may_refresh(connection: Connection) -> bool:
    return bool(connection.scalar(text("SELECT has_table_privilege('damagemap.layers', 'INSERT')")))


def _create(connection: Connection, aggregator: Aggregator, stored_shape: str | None) -> None:
    _check(aggregator)
    definition = [*_definition(aggregator), *_comments(aggregator)]
    shape = hashlib.sha256(";\n".join(definition).encode()).hexdigest()
    if shape == stored_shape:
        return
    table = relation(aggregator.name)
    if stored_shape and (additions := _additions(connection, aggregator)) is not None:
        definition = [*additions, *_comments(aggregator)]
    elif stored_shape:
        drop_function(connection, aggregator.name)
        run_verbatim(connection, compose("DROP TABLE {table}", table=table))
    run_verbatim(connection, ";\n".join(definition))
    if aggregator.ranked_by:
        run_verbatim(connection, compose(LEAVE_ROOM, table=table))
    share_like_reports(connection, table)
    connection.execute(delete(layers).where(layers.c.name == aggregator.name))
    connection.execute(insert(layers).values(name=aggregator.name, shape=shape))


def _additions(connection: Connection, aggregator: Aggregator) -> list[str] | None:
    """What extends the stored table, and so spares its ids and users' views, if anything can."""
    stored = {
        name: kind.replace("timestamp with time zone", "timestamptz").replace(",", ", ")
        for name, kind in column_types(connection, aggregator.name).items()
        if name not in COMMON_COLUMNS
    }
    wanted = {name: kind for name, (kind, _) in _columns(aggregator).items()}
    if not stored.items() <= wanted.items() or ("geom" in stored) != ("geom" in wanted):
        return None
    add = "ALTER TABLE {table} ADD {column} {kind}"
    return [
        compose(add, table=relation(aggregator.name), column=Identifier(name), kind=SQL(kind))
        for name, kind in wanted.items()
        if name not in stored
    ]


def _check(aggregator: Aggregator) -> None:
    for name in (aggregator.name, *aggregator.columns):
        if not PLAIN_NAME.fullmatch(name):
            raise PluginError(f"{name!r} must be up to 50 of a-z, 0-9 and _, from a letter")
    for name, (kind, _) in aggregator.columns.items():
        if kind not in get_args(ColumnType):
            raise PluginError(f"the type of {name} must be one of {get_args(ColumnType)}")
    if aggregator.geometry not in (None, *get_args(GeometryType)):
        raise PluginError(f"its geometry must be one of {get_args(GeometryType)}")
    shaded = [aggregator.shading.column] if aggregator.shading else []
    named = {*aggregator.key, *shaded, aggregator.band, aggregator.ranked_by and "rank"}
    if unknown := named - {*aggregator.columns, None}:
        raise PluginError(f"{unknown.pop()!r} is not among its columns")
    if aggregator.shading and not sorted(map(float, aggregator.shading.breaks)):
        raise PluginError("its shading needs at least one break")
    if aggregator.reach_m is not None and not aggregator.geometry:
        raise PluginError("a layer with a reach needs a geometry")
    if aggregator.pixel_degrees and not (aggregator.shading and aggregator.geometry):
        raise PluginError("a layer of pixels needs a geometry, and a shading that names its value")


def _columns(aggregator: Aggregator) -> dict[str, tuple[str, str]]:
    columns: dict[str, tuple[str, str]] = dict(aggregator.columns)
    if aggregator.geometry:
        columns["geom"] = (f"geometry({aggregator.geometry}, 4326)", "In WGS 84.")
    return columns


def _definition(aggregator: Aggregator) -> Iterable[str]:
    table, columns = relation(aggregator.name), _columns(aggregator)
    yield compose(
        "CREATE TABLE {table} (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "
        'event text COLLATE "C" NOT NULL REFERENCES damagemap.events (name) '
        "ON DELETE CASCADE ON UPDATE CASCADE, "
        + ", ".join(f'"{name}" {kind}' for name, (kind, _) in columns.items())
        + ")",
        table=table,
    )
    yield compose("CREATE INDEX ON {table} (event)", table=table)
    if aggregator.geometry:
        yield compose("CREATE INDEX ON {table} USING gist (geom)", table=table)


def _comments(aggregator: Aggregator) -> Iterable[str]:
    table, columns = relation(aggregator.name), _columns(aggregator)
    yield compose("COMMENT ON TABLE {table} IS {text}", table=table, text=aggregator.description)
    comments = COMMON_COLUMNS | {name: comment for name, (_, comment) in columns.items()}
    for name, comment in comments.items():
        yield compose(
            "COMMENT ON COLUMN {table}.{column} IS {text}",
            table=table,
            column=Identifier(name),
            text=comment,
        )

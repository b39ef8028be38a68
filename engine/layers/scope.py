"""Narrows a query to the posts of a period and an area, and gives each layer a function for it."""

import re
from collections.abc import Mapping

from sqlalchemy import Connection, text

from ..db.ddl import compose, relation
from ..db.transactions import run_verbatim
from ..plugin.aggregators import Aggregator
from .changes import WORLD
from .ranks import ranks_of
from .refresh import query_of

POST_LAYERS = ("damage_reports", "post_results")
_PERIOD = """(CAST(:since AS timestamptz) IS NULL OR created_at >= :since)
    AND (CAST(:until AS timestamptz) IS NULL OR created_at < :until)"""
_IN_AREA = """damagemap.lies_in(
    CAST(:area_keys AS text[]), CAST(:outline AS geometry), CAST(:widest_m AS float8),
    ARRAY[neighbourhood_key, locality_key, county_key, state_key], {}, {})"""
_POST_IN_AREA = _IN_AREA.format("geom", "location_radius_m")
_BY_POST = f"""event = :event AND (CAST(:outline AS geometry) IS NULL OR EXISTS (
    SELECT FROM damagemap.posts WHERE id = t.id AND {_POST_IN_AREA} OFFSET 0))"""
_CONDITIONS = {
    "layer_posts": "event_id = :event_id AND "
    + _IN_AREA.format("ST_Point(longitude, latitude, 4326)", "radius_m"),
    "posts": f"event = :event AND {_POST_IN_AREA}",
    **dict.fromkeys(POST_LAYERS, _BY_POST),
}
_READS_POSTS = re.compile(
    rf"\bdamagemap\.({'|'.join(_CONDITIONS)})\b|\b(changed_posts|affected_reports)\b"
)
# As SQLAlchemy finds them.
_PARAMETER = re.compile(r"(?<![:\w\\]):(\w+)(?![:\w])")
# What the function passes to its query, in order.
_ARGUMENTS = {
    "event": "event",
    "since": "since",
    "until": "until",
    "event_id": "e.id",
    "timezone": "e.timezone",
    "area_keys": "a.keys",
    "outline": "a.outline",
    "widest_m": "a.widest_m",
}
# EXECUTE plans for the values given, and so drops the conditions that do not apply.
_BODY = f"""
DECLARE e damagemap.events; a record;
BEGIN
    SELECT * INTO a FROM damagemap.find_area(event, area);
    SELECT * INTO e FROM damagemap.events WHERE name = $1;
    RETURN QUERY EXECUTE {{query}} USING {", ".join(_ARGUMENTS.values())};
END"""
_FUNCTION = """
CREATE OR REPLACE FUNCTION {function}(
    event text, since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL,
    area text DEFAULT NULL
) RETURNS SETOF {table} LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT SET jit = off SET work_mem = '64MB' AS {body};
COMMENT ON FUNCTION {function} IS
'The rows that the layer would have if the event held only the posts of a period and an area.'"""
_STORED = "SELECT prosrc FROM pg_proc WHERE oid = to_regproc('damagemap.' || :name)"
_COLUMNS = """
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
WHERE attrelid = to_regclass('damagemap.' || :table) AND attnum > 0 AND NOT attisdropped
ORDER BY attnum"""


def narrowed(query: str) -> str:
    """The query, seeing only the chosen posts. It takes the names of `_ARGUMENTS` as parameters."""
    relations = "".join(
        f"""{name} AS NOT MATERIALIZED (
            SELECT * FROM damagemap.{name} t WHERE {_PERIOD} AND {condition}), """
        for name, condition in _CONDITIONS.items()
    )
    body = _READS_POSTS.sub(r"\1\2", query)
    return f"""
        WITH {relations} changed (geom) AS ({WORLD}),
             changed_posts AS NOT MATERIALIZED (SELECT *, 1 AS sign FROM layer_posts),
             affected_reports AS NOT MATERIALIZED (SELECT * FROM changed_posts WHERE is_report)
        SELECT * FROM ({body}
        ) narrowed"""


def function_name(layer: str) -> str:
    return f"{layer}_in"


def has_function(connection: Connection, layer: str) -> bool:
    return bool(connection.scalar(text(_STORED), {"name": function_name(layer)}))


def column_types(connection: Connection, table: str) -> dict[str, str]:
    return dict(connection.execute(text(_COLUMNS), {"table": table}).all())


def define_post_functions(connection: Connection) -> None:
    for layer in POST_LAYERS:
        _define(connection, layer, f"SELECT * FROM damagemap.{layer}", {})
    findings = "damagemap.post_findings WHERE post_id IN (SELECT id FROM damagemap.posts)"
    _define(connection, "post_findings", f"SELECT * FROM {findings}", {})


def define_function(connection: Connection, aggregator: Aggregator) -> None:
    """A query that needs Python's help, or reads no posts, cannot be narrowed and gets none."""
    needs_python = type(aggregator).parameters is not Aggregator.parameters
    sql = aggregator.scoped_sql or ("" if needs_python else aggregator.sql)
    if not _READS_POSTS.search(sql):
        return drop_function(connection, aggregator.name)
    types = column_types(connection, aggregator.name)
    rows = f"""
        SELECT row_number() OVER () AS id, CAST(:event AS text) AS event, *
        FROM ({query_of(aggregator, sql)}) filled"""
    ranks = aggregator.ranked_by and f"FULL JOIN ({ranks_of(aggregator, 'fresh')}) r USING (id)"
    query = f"""
        WITH fresh AS ({rows})
        SELECT {", ".join(f'CAST("{name}" AS {kind})' for name, kind in types.items())}
        FROM fresh {ranks or ""}"""
    _define(connection, aggregator.name, query, {"afresh": True, **dict(aggregator.settings)})


def drop_function(connection: Connection, layer: str) -> None:
    if has_function(connection, layer):
        run_verbatim(connection, compose("DROP FUNCTION {f}", f=relation(function_name(layer))))


def _define(
    connection: Connection, layer: str, query: str, constants: Mapping[str, object]
) -> None:
    def value_of(parameter: re.Match[str]) -> str:
        if (name := parameter[1]) in _ARGUMENTS:
            return f"${list(_ARGUMENTS).index(name) + 1}"
        if name not in constants:
            return parameter[0]
        cast = "::float8" if isinstance(constants[name], float) else ""
        return compose("({value})", value=constants[name]) + cast

    body = compose(_BODY, query=_PARAMETER.sub(value_of, narrowed(query)).replace("\\:", ":"))
    name = function_name(layer)
    if body != connection.scalar(text(_STORED), {"name": name}):
        parts = {"function": relation(name), "table": relation(layer), "body": body}
        run_verbatim(connection, compose(_FUNCTION, **parts))

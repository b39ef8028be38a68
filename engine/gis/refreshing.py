"""Runs one aggregator and writes only the rows that differ, so that ids stay."""

from sqlalchemy import Connection, text

from damagemap.models import Event

from ..contracts.aggregators import Aggregator
from ..errors import PluginError

# Gives a point's surroundings an area even when the reach is zero.
LEAST_REACH_M = 0.01


def refresh(
    connection: Connection, aggregator: Aggregator, event: Event, points: bytes | None
) -> None:
    """Bring a layer up to date: within reach of some points (EWKB), or given None, everywhere."""
    partial = points is not None
    _mark_changed(connection, points, aggregator.reach_m or LEAST_REACH_M)
    _compute(connection, aggregator, event, partial)
    _refuse_repeated_keys(connection, aggregator)
    _write_differences(connection, aggregator, event, partial)
    connection.execute(text("DROP TABLE pg_temp.changed, pg_temp.fresh, pg_temp.differences"))


def _mark_changed(connection: Connection, points: bytes | None, reach_m: float) -> None:
    boxes = (
        "SELECT ST_MakeEnvelope(-181, -90, 181, 90, 4326) AS geom"
        if points is None
        else "SELECT box AS geom FROM ST_Dump(ST_GeomFromEWKB(:points)) point, "
        "damagemap.surroundings(point.geom, :reach_m) box"
    )
    connection.execute(
        text(f"CREATE TEMPORARY TABLE changed AS {boxes}"), {"points": points, "reach_m": reach_m}
    )
    connection.execute(text("CREATE INDEX ON changed USING gist (geom); ANALYZE changed"))


def _compute(connection: Connection, aggregator: Aggregator, event: Event, partial: bool) -> None:
    columns = _listed(_columns(aggregator))
    selected = columns
    if (aggregator.geometry or "").startswith("Multi"):
        selected = f"{_listed(list(aggregator.columns))}, ST_Multi(geom)"
    in_reach = "SELECT FROM changed WHERE ST_Intersects(changed.geom, result.geom) OFFSET 0"
    connection.execute(
        text(
            f"CREATE TEMPORARY TABLE fresh AS SELECT {columns} "
            f'FROM damagemap."{aggregator.name}" WITH NO DATA'
        )
    )
    connection.execute(
        text(
            f"INSERT INTO fresh SELECT {selected} "
            f"FROM ({aggregator.sql.strip().removesuffix(';')}\n) result "
            + (f"WHERE EXISTS ({in_reach})" if partial else "")
        ),
        {
            "event": event.name,
            "timezone": event.timezone.key,
            **dict(aggregator.settings),
            **aggregator.parameters(connection, event.name),
        },
    )


def _refuse_repeated_keys(connection: Connection, aggregator: Aggregator) -> None:
    key = _listed(_key(aggregator))
    repeated = f"SELECT EXISTS (SELECT FROM fresh GROUP BY {key} HAVING count(*) > 1)"
    if connection.scalar(text(repeated)):
        raise PluginError(f"two rows have the same {key}; list more columns in its `key`")


def _write_differences(
    connection: Connection, aggregator: Aggregator, event: Event, partial: bool
) -> None:
    table, names = f'damagemap."{aggregator.name}"', _columns(aggregator)
    columns = _listed(names)
    stored = (
        f"SELECT DISTINCT ON (t.id) t.* FROM changed, LATERAL (SELECT * FROM {table} "
        "WHERE ST_Intersects(geom, changed.geom) OFFSET 0) t WHERE t.event = :event"
        if partial
        else f"SELECT * FROM {table} WHERE event = :event"
    )
    # Arrays are equal where both hold NULL and, unlike IS NOT DISTINCT FROM, can be hashed.
    same_key = " AND ".join(f'ARRAY[s."{name}"] = ARRAY[f."{name}"]' for name in _key(aggregator))
    for statement in (
        f"""CREATE TEMPORARY TABLE differences AS
            SELECT s.id, f.* FROM ({stored}) s
            FULL JOIN (SELECT true AS _wanted, * FROM fresh) f ON {same_key}
            WHERE s.id IS NULL OR f._wanted IS NULL
               OR ({_listed(names, "s.")}) IS DISTINCT FROM ({_listed(names, "f.")})""",
        f"""DELETE FROM {table}
            WHERE id = ANY (ARRAY(SELECT id FROM differences WHERE _wanted IS NULL))""",
        f"""UPDATE {table} t SET ({columns}) = ROW({_listed(names, "d.")})
            FROM differences d WHERE d.id = t.id AND d._wanted""",
        f"""INSERT INTO {table} (event, {columns})
            SELECT :event, {columns} FROM differences WHERE id IS NULL
            ORDER BY {_listed(_key(aggregator))}""",
    ):
        connection.execute(text(statement), {"event": event.name})


def _columns(aggregator: Aggregator) -> list[str]:
    return [*aggregator.columns, *(["geom"] if aggregator.geometry else [])]


def _key(aggregator: Aggregator) -> list[str]:
    return list(aggregator.key) or _columns(aggregator)[:1]


def _listed(names: list[str], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{name}"' for name in names)

"""Runs one aggregator and writes only the rows that differ, so that ids stay."""

from collections.abc import Mapping

from sqlalchemy import Connection, text

from damagemap.models import Event

from ..plugin.aggregators import Aggregator
from ..util.errors import PluginError
from .changes import mark_changed, mark_everything
from .ranks import ranks_of


def refresh(
    connection: Connection, aggregator: Aggregator, event: Event, event_id: int, afresh: bool
) -> None:
    """Bring a layer up to date with the posts that were noted, or `afresh` with all of them."""
    if afresh:
        mark_everything(connection, event_id)
    else:
        mark_changed(connection, aggregator, event.name)
    partial = not afresh and aggregator.reach_m is not None
    values = {
        "event": event.name,
        "event_id": event_id,
        "timezone": event.timezone.key,
        "afresh": afresh,
        **dict(aggregator.settings),
        **aggregator.parameters(connection, event.name),
    }
    _compute(connection, aggregator, values, partial)
    _refuse_repeated_keys(connection, aggregator)
    _write_differences(connection, aggregator, event, partial)
    if aggregator.ranked_by:
        _rank(connection, aggregator, event)
    connection.execute(text("DROP TABLE pg_temp.changed, pg_temp.fresh, pg_temp.differences"))
    connection.execute(text("DROP VIEW pg_temp.changed_posts, pg_temp.affected_reports"))


def query_of(aggregator: Aggregator, sql: str) -> str:
    """Selects `filled_columns` from one of the aggregator's queries, which it calls `result`."""
    names = filled_columns(aggregator)
    selected = _listed(names)
    if (aggregator.geometry or "").startswith("Multi"):
        selected = f"{_listed(names[:-1])}, ST_Multi(geom) AS geom"
    return f"SELECT {selected} FROM ({sql.strip().removesuffix(';')}\n) result"


def _compute(
    connection: Connection, aggregator: Aggregator, values: Mapping[str, object], partial: bool
) -> None:
    in_reach = "SELECT FROM changed WHERE ST_Intersects(changed.geom, result.geom) OFFSET 0"
    for statement in (
        f"""CREATE TEMPORARY TABLE fresh AS
            SELECT {_listed(filled_columns(aggregator))} FROM {_table(aggregator)} WITH NO DATA""",
        f"""INSERT INTO fresh {query_of(aggregator, aggregator.sql)}
            {f"WHERE EXISTS ({in_reach})" if partial else ""}""",
    ):
        connection.execute(text(statement), values)


def _refuse_repeated_keys(connection: Connection, aggregator: Aggregator) -> None:
    key = _listed(_key(aggregator))
    repeated = f"SELECT EXISTS (SELECT FROM fresh GROUP BY {key} HAVING count(*) > 1)"
    if connection.scalar(text(repeated)):
        raise PluginError(f"two rows have the same {key}; list more columns in its `key`")


def _write_differences(
    connection: Connection, aggregator: Aggregator, event: Event, partial: bool
) -> None:
    table, names = _table(aggregator), filled_columns(aggregator)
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
        # Sorting by arrays takes three times as long.
        "SET LOCAL enable_mergejoin = off",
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
        "SET LOCAL enable_mergejoin = DEFAULT",
    ):
        connection.execute(text(statement), {"event": event.name})


def _rank(connection: Connection, aggregator: Aggregator, event: Event) -> None:
    statement = f"""
        WITH stored AS (SELECT ctid AS _row, * FROM {_table(aggregator)} WHERE event = :event)
        UPDATE {_table(aggregator)} SET rank = _rank
        FROM (
            SELECT _row, ranks.rank AS _rank
            FROM stored FULL JOIN ({ranks_of(aggregator, "stored")}) ranks USING (id)
            WHERE stored.rank IS DISTINCT FROM ranks.rank ORDER BY _row
        ) moved
        WHERE ctid = _row"""
    connection.execute(text(statement), {"event": event.name})


def _table(aggregator: Aggregator) -> str:
    return f'damagemap."{aggregator.name}"'


def filled_columns(aggregator: Aggregator) -> list[str]:
    """Those that the aggregator's query fills, ending with any geometry."""
    names = [name for name in aggregator.columns if not (aggregator.ranked_by and name == "rank")]
    return [*names, "geom"] if aggregator.geometry else names


def _key(aggregator: Aggregator) -> list[str]:
    return list(aggregator.key) or filled_columns(aggregator)[:1]


def _listed(names: list[str], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{name}"' for name in names)

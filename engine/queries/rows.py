"""Small helpers for the map's queries."""

from typing import Any

from sqlalchemy import Connection, RowMapping, text


def rows(connection: Connection, query: str, /, **values: Any) -> list[RowMapping]:
    return list(connection.execute(text(query), values).mappings())


def has_layer(connection: Connection, table: str) -> bool:
    """Layers belong to aggregators, so one is absent until its plugin has run."""
    found = text("SELECT to_regclass('damagemap.' || :table) IS NOT NULL")
    return bool(connection.scalar(found, {"table": table}))


def by_id(table: str, id: str) -> str:
    """A subquery for one row, which no condition outside it can steer to another index.

    For an event that its statistics lack, the planner takes `event =` to be as selective as `id =`.
    """
    return f"(SELECT * FROM damagemap.{table} WHERE id = {id} OFFSET 0)"

"""Which rows of a layer an export holds."""

from sqlalchemy import Connection, text

from ..queries.filters import Filters

REPORTS, RESULTS, FINDINGS = "damage_reports", "post_results", "findings"
COLUMNS = """
SELECT attname, CASE attname WHEN 'geom' THEN postgis_typmod_type(atttypmod) ELSE typname END
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = CAST(:layer AS regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""


class Selection:
    """A layer's columns, and the FROM and WHERE clauses that give its chosen rows as `t`."""

    def __init__(self, connection: Connection, layer: str, filters: Filters) -> None:
        self.layer = layer
        # The table of findings has no event, time or position.
        relation = "post_findings" if layer == FINDINGS else layer
        described = connection.execute(text(COLUMNS), {"layer": f'damagemap."{relation}"'})
        self.types: dict[str, str] = dict(described.all())
        where = filters.where_in(layer, self.types)
        self.geometry_type = self.types.pop("geom", None)
        self.parameters = filters.values
        self.clauses = f'FROM damagemap."{relation}" t WHERE {where}'

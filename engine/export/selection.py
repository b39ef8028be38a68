"""Which rows and columns of a layer an export holds, and how they are read without handles."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, text

from ..layers.scope import has_function
from ..queries.filters import Filters
from ..queries.redaction import public_link, strip_handles
from ..queries.scope import Scope
from ..util.errors import DamagemapError

REPORTS, RESULTS, FINDINGS = "damage_reports", "post_results", "findings"
BATCH_ROWS = 5000
COLUMNS = """
SELECT attname, CASE attname WHEN 'geom' THEN postgis_typmod_type(atttypmod) ELSE typname END
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = CAST(:layer AS regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
# The columns that formats add.
RESERVED = {"fid", "geom", "longitude", "latitude", "wkt", "timezone", "name", "timestamp"}
# Codes, which may look like phone numbers.
VERBATIM = {"event", "cell", "day", "place_key", "report_ids", "area_set"}


class Column(NamedTuple):
    sql: str
    kind: str
    """PostgreSQL's name for its type, such as `int4`."""


class Selection:
    """A layer's columns, and the FROM and WHERE clauses that give its chosen rows as `t`."""

    def __init__(
        self, connection: Connection, layer: str, filters: Filters, scopes: Sequence[Scope]
    ) -> None:
        """`scopes` has one for each event, or none if no period or area is chosen."""
        self.layer, self._connection = layer, connection
        # The table of findings has no event, time or position.
        layer = "post_findings" if layer == FINDINGS else layer
        described = connection.execute(text(COLUMNS), {"layer": f'damagemap."{layer}"'})
        types: dict[str, str] = dict(described.all())
        source = f'damagemap."{layer}"'
        self.parameters: dict[str, Any] = {}
        if scopes and has_function(connection, layer):
            parts = [each.layer(layer, suffix=f"_{n}") for n, each in enumerate(scopes)]
            source = f"({' UNION ALL '.join(parts)})"
            for n, each in enumerate(scopes):
                self.parameters |= {f"{name}_{n}": value for name, value in each.values.items()}
        elif scopes:
            filters = _by_own_times(layer, filters, scopes)
        self.clauses = f"FROM {source} t WHERE {filters.where_in(layer, types)}"
        self.parameters |= filters.values
        self.geometry_type = types.pop("geom", None)
        self.columns = {name: Column(f't."{name}"', kind) for name, kind in types.items()}
        if layer in (REPORTS, RESULTS):
            self._spread_kept()

    def batches(self, columns: dict[str, Column]) -> Iterator[list[list[Any]]]:
        result = self._connection.execute(
            text(
                f"SELECT {', '.join(each.sql for each in columns.values())} {self.clauses} "
                f"ORDER BY {'t.event, t.rank, ' if 'rank' in self.columns else ''}t.id"
            ),
            self.parameters,
            execution_options={"yield_per": BATCH_ROWS},
        )
        texts = [
            (index, name)
            for index, name in enumerate(columns)
            if columns[name].kind == "text" and name not in VERBATIM
        ]
        for partition in result.partitions(BATCH_ROWS):
            rows = [list(row) for row in partition]
            for row in rows:
                for index, name in texts:
                    row[index] = row[index] and _public(name, row[index])
            yield rows

    def _spread_kept(self) -> None:
        """Each column that the user kept is a column again."""
        del self.columns["kept"]
        query = f"""SELECT DISTINCT jsonb_object_keys(CAST(kept AS jsonb)) {self.clauses}
                    AND kept IS NOT NULL ORDER BY 1"""
        for n, header in enumerate(self._connection.scalars(text(query), self.parameters).all()):
            name = header
            while name.lower() in RESERVED | {each.lower() for each in self.columns}:
                name = f"kept_{name}"
            self.columns[name] = Column(f"CAST(t.kept AS jsonb) ->> :kept_{n}", "text")
            self.parameters[f"kept_{n}"] = header


def _by_own_times(layer: str, filters: Filters, scopes: Sequence[Scope]) -> Filters:
    """A layer that cannot be recomputed can still have its rows picked by their times."""
    periods = {(each.since, each.until) for each in scopes}
    if scopes[0].area or len(periods) > 1:
        advice = "leave out --area" if scopes[0].area else "choose one --event"
        raise DamagemapError(f"The layer {layer} cannot be recomputed: {advice}.")
    return filters.model_copy(update=dict(zip(("since", "until"), periods.pop(), strict=True)))


def _public(column: str, value: str) -> str | None:
    if column == "source_id":
        return _public_id(value)
    if column == "photo_url" and "://" not in value:
        # The folders above a file name their owner.
        return strip_handles(re.split(r"[/\\]", value)[-1])
    return public_link(value) if column in ("url", "photo_url") else strip_handles(value)


def _public_id(source_id: str) -> str:
    """An id that is an address with an account in it keeps the post's own part, and any server."""
    if re.fullmatch(r"[\d-]+", source_id) or strip_handles(source_id) == source_id:
        return source_id
    if own := re.fullmatch(r"(at|https?)://[^/]+/.+/([\w-]*\d[\w-]*)/?", source_id):
        return own[2] if own[1] == "at" else f"{urlsplit(source_id).hostname}/{own[2]}"
    return strip_handles(source_id)

"""Which rows and columns of a layer an export holds, and how they are read without handles."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, text

from ..layers.scope import has_function
from ..queries.filters import Filters
from ..queries.redaction import public_code, public_link, strip_handles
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


class Column(NamedTuple):
    sql: str
    kind: str
    """PostgreSQL's name for its type, such as `int4`."""
    redact: Callable[[str], str | None] = strip_handles
    """Applied to text."""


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
        self.columns = {
            name: Column(f't."{name}"', kind, _REDACTIONS.get(name, strip_handles))
            for name, kind in types.items()
        }
        self._order = "t.event, t.rank, t.id" if "rank" in types else "t.id"
        if layer in (REPORTS, RESULTS):
            self._spread_kept()

    def batches(self, columns: dict[str, Column]) -> Iterator[list[list[Any]]]:
        selected = ", ".join(each.sql for each in columns.values())
        result = self._connection.execute(
            text(f"SELECT {selected} {self.clauses} ORDER BY {self._order}"),
            self.parameters,
            execution_options={"yield_per": BATCH_ROWS},
        )
        texts = [(n, each.redact) for n, each in enumerate(columns.values()) if each.kind == "text"]
        for partition in result.partitions(BATCH_ROWS):
            rows = [list(row) for row in partition]
            for row in rows:
                for index, redact in texts:
                    row[index] = row[index] and redact(row[index])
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
            redact = partial(public_code, header=header)
            self.columns[name] = Column(f"CAST(t.kept AS jsonb) ->> :kept_{n}", "text", redact)
            self.parameters[f"kept_{n}"] = header


def _by_own_times(layer: str, filters: Filters, scopes: Sequence[Scope]) -> Filters:
    """A layer that cannot be recomputed can still have its rows picked by their times."""
    periods = {(each.since, each.until) for each in scopes}
    if scopes[0].area or len(periods) > 1:
        advice = "leave out --area" if scopes[0].area else "choose one --event"
        raise DamagemapError(f"The layer {layer} cannot be recomputed: {advice}.")
    return filters.model_copy(update=dict(zip(("since", "until"), periods.pop(), strict=True)))


def _public_photo(photo: str) -> str | None:
    # The folders above a file name their owner.
    return public_link(photo) if "://" in photo else public_code(re.split(r"[/\\]", photo)[-1])


def _public_id(source_id: str) -> str:
    """An id that is an address with an account in it keeps the post's own part, and any server."""
    if re.fullmatch(r"[\d-]+", source_id) or public_code(source_id) == source_id:
        return source_id
    if own := re.fullmatch(r"(at|https?)://[^/]+/.+/([\w-]*\d[\w-]*)/?", source_id):
        return own[2] if own[1] == "at" else f"{urlsplit(source_id).hostname}/{own[2]}"
    return public_code(source_id)


_REDACTIONS: dict[str, Callable[[str], str | None]] = {
    "source": public_code,
    "source_id": _public_id,
    "url": public_link,
    "photo_url": _public_photo,
    # Ours or the user's own, and may look like phone numbers.
    **dict.fromkeys(("event", "cell", "day", "place_key", "report_ids", "area_set"), str),
}

"""Which rows of a layer an export holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, text

from damagemap.models import Box

from ..errors import DamagemapError

REPORTS, RESULTS = "damage_reports", "post_results"
# A time without a zone is read in the zone of each row's event.
MOMENT = """CASE WHEN :{name}_has_zone THEN CAST(:{name} AS timestamptz)
    ELSE CAST(:{name} AS timestamp) AT TIME ZONE e.timezone END"""
COLUMNS = """
SELECT attname, CASE attname WHEN 'geom' THEN postgis_typmod_type(atttypmod) ELSE typname END
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = CAST(:layer AS regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""


@dataclass(frozen=True)
class Filters:
    event: str | None = None
    box: Box | None = None
    since: datetime | None = None
    until: datetime | None = None
    hazards: Sequence[str] = ()
    severities: Sequence[str] = ()


class Selection:
    """A layer's columns, and the FROM and WHERE clauses that give its chosen rows as `t`."""

    def __init__(self, connection: Connection, layer: str, filters: Filters) -> None:
        self.layer = layer
        described = connection.execute(text(COLUMNS), {"layer": f'damagemap."{layer}"'})
        self.types: dict[str, str] = dict(described.all())
        self.geometry_type = self.types.pop("geom", None)
        source = f'damagemap."{layer}"'
        if layer in (REPORTS, RESULTS):
            # A file has no `reviews` beside it to find the grade in.
            self.types["fema_grade"] = "text"
            source = (
                f"(SELECT r.*, v.fema_grade FROM {source} r "
                "LEFT JOIN damagemap.reviews v ON v.post_id = r.id)"
            )
        self.parameters: dict[str, object] = {}
        self._conditions = ["true"]
        self._filter(filters)
        self.clauses = (
            f"FROM {source} t JOIN damagemap.events e ON e.name = t.event "
            f"WHERE {' AND '.join(self._conditions)}"
        )

    def _filter(self, filters: Filters) -> None:
        if filters.event:
            self._require("t.event = :event", event=filters.event)
        if box := filters.box:
            if not self.geometry_type:
                raise self._cannot("box")
            self._require(
                "ST_Intersects(t.geom, (SELECT ST_Union(box) "
                "FROM damagemap.boxes(:west, :south, :east, :north) box))",
                **dict(box),
            )
        if filters.since:
            column = self._column("time", "created_at", "last_at", "starts_at")
            self._require_time(f"{column} >=", "since", filters.since)
        if filters.until:
            column = self._column("time", "created_at", "first_at", "starts_at")
            self._require_time(f"{column} <", "until", filters.until)
        if filters.hazards:
            column = self._column("hazard", "hazards", "hazard")
            condition = f"string_to_array({column}, ',') && CAST(:hazards AS text[])"
            self._require(condition, hazards=list(filters.hazards))
        if filters.severities:
            column = self._column("severity", "severity")
            condition = f"coalesce({column}, 'unknown') = ANY (:severities)"
            self._require(condition, severities=list(filters.severities))

    def _require(self, condition: str, **parameters: object) -> None:
        self._conditions.append(condition)
        self.parameters |= parameters

    def _require_time(self, comparison: str, name: str, moment: datetime) -> None:
        parameters = {name: moment.isoformat(), f"{name}_has_zone": moment.tzinfo is not None}
        self._require(f"{comparison} {MOMENT.format(name=name)}", **parameters)

    def _column(self, subject: str, *candidates: str) -> str:
        if name := next((name for name in candidates if name in self.types), None):
            return f't."{name}"'
        raise self._cannot(subject)

    def _cannot(self, subject: str) -> DamagemapError:
        return DamagemapError(
            f"The layer {self.layer} cannot be filtered by {subject}: leave that filter out."
        )

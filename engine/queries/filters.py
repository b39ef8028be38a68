"""The one filter of reports, for the map, the situation report and exports."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

from damagemap.models import Box, Flag
from damagemap.models.geography import Precision
from damagemap.models.record import Record, Text
from damagemap.models.tables import damage_reports

from ..util.errors import DamagemapError

UNRESOLVED_CALL = "help_status IN ('open', 'passed_on')"
_OF_ANY_POST = {"event", "bbox", "since", "until", "language", "precision", "place"}
# For each filter: what it selects by, the columns that can hold that, and its condition.
_CONDITIONS = {
    "event": ("event", ["event"], "{column} = :event"),
    "bbox": (
        "box",
        ["geom"],
        "ST_Intersects({column}, (SELECT ST_Union(box) FROM "
        "damagemap.boxes(:bbox_west, :bbox_south, :bbox_east, :bbox_north) box))",
    ),
    "since": ("time", ["created_at", "last_at", "starts_at"], "{column} >= {value}"),
    "until": ("time", ["created_at", "first_at", "starts_at"], "{column} < {value}"),
    "hazard": (
        "hazard",
        ["hazards", "hazard"],
        "string_to_array(coalesce({column}, 'unknown'), ',') && CAST(:hazard AS text[])",
    ),
    "severity": ("severity", ["severity"], "coalesce({column}, 'unknown') = ANY (:severity)"),
    "review": ("review", ["review"], "coalesce({column}, 'unreviewed') = ANY (:review)"),
    "damage_type": (
        "damage type",
        ["damage_types"],
        "string_to_array({column}, ',') && CAST(:damage_type AS text[])",
    ),
    "flag": ("flag", ["flags"], "string_to_array({column}, ',') && CAST(:flag AS text[])"),
    "first_hand": (
        "first-hand reports",
        ["flags"],
        f"(strpos({{column}}, '{Flag.SECOND_HAND}') > 0) IS TRUE <> :first_hand",
    ),
    "help_status": ("the state of a call", ["help_status"], "{column} = ANY (:help_status)"),
    "language": ("language", ["language"], "coalesce({column}, 'unknown') = ANY (:language)"),
    "precision": (
        "precision",
        ["location_precision"],
        "coalesce({column}, 'unlocated') = ANY (:precision)",
    ),
    # Only posts have the keys. The inner `id` is renamed so that it does not hide the layer's.
    "place": (
        "place",
        ["source_id"],
        """(SELECT :place = ANY (keys) FROM (
                SELECT id, ARRAY[neighbourhood_key, locality_key, county_key, state_key]
                FROM damagemap.posts
            ) named (post_id, keys) WHERE post_id = id)""",
    ),
}
_EVENT_ZONE = "(SELECT timezone FROM damagemap.events WHERE name = event)"


class Filters(Record):
    """Repeat a parameter to accept any of its values. One that is left out accepts all."""

    model_config = ConfigDict(defer_build=False)

    event: Text | None
    bbox: Text | None = Field(default=None, description="West, south, east and north: `W,S,E,N`.")
    hazard: list[Text] = Field(default=[], description="A hazard's name, or `unknown`.")
    severity: list[Literal["none", "minor", "severe", "unknown"]] = Field(default=[])
    review: list[Literal["unreviewed", "confirmed"]] = Field(default=[])
    damage_type: list[Text] = Field(default=[])
    flag: list[Text] = Field(default=[], description="Such as `needs_help`.")
    first_hand: bool | None = Field(default=None, description="False is news and hearsay.")
    help_status: list[Literal["open", "passed_on", "resolved"]] = Field(default=[])
    language: list[Text] = Field(default=[], description="An ISO 639-1 code, or `unknown`.")
    precision: list[Precision | Literal["unlocated"]] = Field(default=[])
    place: Text | None = Field(default=None, description="A key of `damagemap.places`.")
    since: datetime | None = Field(default=None, description="Without a zone, in the event's.")
    until: datetime | None = None

    @field_validator("bbox")
    @classmethod
    def _is_a_box(cls, bbox: str | None) -> str | None:
        return ",".join(map(str, Box.parse(bbox).edges)) if bbox else None

    @property
    def is_narrowed(self) -> bool:
        return any(getattr(self, name) not in (None, []) for name in {*_CONDITIONS} - {"event"})

    @property
    def needs_a_report(self) -> bool:
        """Whether any filter describes damage, so that only reports are meant."""
        return self.where != self.for_any_post().where

    def for_any_post(self) -> "Filters":
        """Without the filters that describe damage."""
        return Filters(**self.model_dump(include=_OF_ANY_POST))

    @property
    def where(self) -> str:
        """A condition on `damage_reports`, to be run with `values`."""
        return self.where_in(damage_reports.name, damage_reports.c.keys())

    def where_in(self, layer: str, columns: Collection[str]) -> str:
        """The same condition on any layer with these columns."""
        conditions = []
        for name, (subject, candidates, condition) in _CONDITIONS.items():
            if (given := getattr(self, name)) in (None, []):
                continue
            if not (column := next((each for each in candidates if each in columns), None)):
                raise DamagemapError(
                    f"The layer {layer} cannot be filtered by {subject}: leave that filter out."
                )
            value = f":{name}"
            if isinstance(given, datetime) and not given.tzinfo:
                value = f"(CAST(:{name} AS timestamp) AT TIME ZONE {_EVENT_ZONE})"
            conditions.append(condition.format(column=column, value=value))
        return " AND ".join(conditions) or "true"

    @property
    def values(self) -> dict[str, Any]:
        box = Box.parse(self.bbox) if self.bbox else ()
        return self.model_dump() | {f"bbox_{side}": degrees for side, degrees in box}

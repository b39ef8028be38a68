"""Which reports a request is about."""

from typing import Any, Literal

from pydantic import AwareDatetime, ConfigDict, Field

from damagemap.models.record import Record, Text

NEEDS_HELP = "strpos(flags, 'needs_help') > 0"
_CONDITIONS = {
    "hazard": "string_to_array(coalesce(hazards, 'unknown'), ',') && CAST(:hazard AS text[])",
    "severity": "coalesce(severity, 'unknown') = ANY (:severity)",
    "review": "coalesce(review, 'unreviewed') = ANY (:review)",
    "damage_type": "string_to_array(damage_types, ',') && CAST(:damage_type AS text[])",
    "flag": "string_to_array(flags, ',') && CAST(:flag AS text[])",
    "since": "created_at >= :since",
    "until": "created_at < :until",
}


class Filters(Record):
    """Repeat a parameter to accept any of its values. One that is left out accepts all."""

    model_config = ConfigDict(defer_build=False)

    event: Text
    hazard: list[Text] = Field(default=[], description="A hazard's name, or `unknown`.")
    severity: list[Literal["minor", "severe", "unknown"]] = Field(default=[])
    review: list[Literal["unreviewed", "confirmed"]] = Field(default=[])
    damage_type: list[Text] = Field(default=[])
    flag: list[Text] = Field(default=[], description="Such as `needs_help`.")
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None

    @property
    def where(self) -> str:
        """A condition on the columns of `damage_reports`, to be run with `values`."""
        given = [condition for name, condition in _CONDITIONS.items() if getattr(self, name)]
        return " AND ".join(["event = :event", *given])

    @property
    def values(self) -> dict[str, Any]:
        return self.model_dump()

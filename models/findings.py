"""What an analyzer claims about a photo or a text."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue, field_validator

from .record import Record, Text, storable

Severity = Literal["none", "minor", "severe"]
Share = Annotated[float, Field(ge=0, le=1)]


class Flag(StrEnum):
    """The flags that the engine acts on. A plugin may add others, which are only shown."""

    NEEDS_HELP = "needs_help"
    """A person is in danger now. Such a report leads every queue."""
    SECOND_HAND = "second_hand"
    """News or hearsay. It weighs less than a witness."""
    CASUALTIES = "casualties"
    """People were killed or injured."""


class Finding(Record):
    """One claim of damage or, with severity `none`, the score behind finding nothing."""

    hazard: Text | None = None
    other_hazards: tuple[Text, ...] = ()
    """What else could have done this, likeliest first. The event chooses among them if it rules
    `hazard` out, or if there is none."""
    damage_type: Text | None = None
    severity: Severity | None = None
    """None when there is damage of unknown severity."""
    probability: Share | None = None
    """That there is damage; None for a rule that gives no score."""
    dav: float | None = None
    """Li et al.'s Damage Assessment Value."""
    water_depth_m: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """Of flood water, as stated or as it looks."""
    flags: tuple[Text, ...] = ()
    evidence: Annotated[dict[str, JsonValue], BeforeValidator(storable)] = Field(default={})
    """Shown to the analyst. `words`, a list of strings, is highlighted in the text."""
    heatmap: list[list[Share]] | None = Field(default=None, repr=False)
    """Rows of a small grid over the whole photo; 0 is left clear in the overlay."""

    @field_validator("heatmap")
    @classmethod
    def _is_a_grid(cls, rows: list[list[float]] | None) -> list[list[float]] | None:
        if rows is not None and (len(set(map(len, rows))) != 1 or not rows[0]):
            raise ValueError("its rows must all have the same length, of at least one")
        return rows

    @property
    def is_damage(self) -> bool:
        return self.severity != "none"

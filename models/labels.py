"""The known truth about a photo or text, for training and scoring."""

from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter, model_validator

from .findings import Severity
from .record import Record

_yes_or_no = TypeAdapter(bool, config={"defer_build": True})


class Labels(Record):
    """None is unlabelled, never a negative."""

    damage: bool | None = None
    hazard: str | None = None
    severity: Severity | None = None
    mask: Path | None = None
    """A picture that is white where the damage is."""
    event: str = ""
    """The event or collection that the example comes from."""
    split: str = "train"
    columns: dict[str, str] = Field(default={})
    """The whole row, for labels that only one analyzer knows, such as `outdoor`."""

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A severity settles `damage`, and so does a hazard where nothing else does."""
        damage, hazard, severity = map(given.get, ("damage", "hazard", "severity"))
        if damage is not None:
            try:
                damage = _yes_or_no.validate_python(damage)
            except ValueError:
                raise ValueError(f"damage is {damage!r}, not 1, 0, yes or no") from None
        elif severity or hazard:
            damage = (severity or hazard) != "none"
        if severity and damage != (severity != "none"):
            raise ValueError(f"severity is {severity}, but damage is {damage:d}")
        if damage is False:
            return given | {"damage": False, "hazard": None, "severity": "none"}
        return given | {"damage": damage, "hazard": None if hazard == "none" else hazard}

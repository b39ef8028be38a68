"""The known truth about a photo or text, for training and scoring."""

from pathlib import Path

from pydantic import Field

from .findings import Severity
from .record import Record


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

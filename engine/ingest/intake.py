"""What became of the records of an import."""

from dataclasses import dataclass, fields
from typing import Self

from damagemap.models import SheetSummary


@dataclass(frozen=True)
class SheetChange:
    """How a file relates to a stored sheet."""

    file: str
    sheet: str
    is_version: bool
    """Otherwise the two share only their name, and both are kept."""
    gone: int = 0
    """Rows of the stored sheet that the file lacks."""
    withdrawn: int = 0
    """Those of them that `replace` removed."""
    held: int = 0
    """Those that `replace` left, because they may be among the file's rejected rows."""


@dataclass(frozen=True)
class Intake:
    """`read` is always stored + updated + duplicate + rejected."""

    stored: int = 0
    duplicate: int = 0
    """Seen before: already stored, or purged."""
    rejected: int = 0
    purged: int = 0
    """The duplicates that were purged, and stay out."""
    zoneless: int = 0
    """Stored with a time that was read in the event's zone."""
    deleted: int = 0
    """Removed on a platform's notice."""
    updated: int = 0
    """Rows that corrected their posts."""
    changes: tuple[SheetChange, ...] = ()
    sheets: tuple[SheetSummary, ...] = ()
    """What was understood of each sheet."""
    rejected_files: tuple[str, ...] = ()
    outside: int = 0
    """Posts, new or seen before, whose own coordinates lie outside the event's area."""

    @property
    def read(self) -> int:
        return self.stored + self.updated + self.duplicate + self.rejected

    @property
    def gone(self) -> int:
        return sum(change.gone for change in self.changes)

    @property
    def withdrawn(self) -> int:
        return sum(change.withdrawn for change in self.changes)

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

"""What the data is. The SQLAlchemy tables are in `damagemap.models.tables`."""

from .events import Event
from .findings import Finding, Flag, Severity
from .geography import Box, Location, Place, Point, Precision
from .labels import Labels
from .posts import Deletion, FemaGrade, Positions, Post, Rejected, SheetSummary

__all__ = [
    "Box",
    "Deletion",
    "Event",
    "FemaGrade",
    "Finding",
    "Flag",
    "Labels",
    "Location",
    "Place",
    "Point",
    "Positions",
    "Post",
    "Precision",
    "Rejected",
    "Severity",
    "SheetSummary",
]

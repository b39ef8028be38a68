"""What the data is. The SQLAlchemy tables are in `damagemap.models.tables`."""

from .events import Event
from .findings import Finding, Flag, Severity
from .geography import METRES_PER_DEGREE, Box, Location, Place, Point, Precision
from .labels import Labels
from .posts import Deletion, FemaGrade, Positions, Post, Rejected, SheetSummary

__all__ = [
    "METRES_PER_DEGREE",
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

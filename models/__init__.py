"""What the data is. The SQLAlchemy tables are in `damagemap.models.tables`."""

from .events import Event
from .findings import Finding, Flag, Severity
from .geography import (
    METRES_PER_DEGREE,
    WIDEST_TOWN_M,
    Box,
    Location,
    Place,
    Point,
    Precision,
    town_radius_m,
)
from .labels import Labels
from .post_batch import PostBatch
from .posts import Deletion, FemaGrade, Positions, Post, Rejected, SheetSummary

__all__ = [
    "METRES_PER_DEGREE",
    "WIDEST_TOWN_M",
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
    "PostBatch",
    "Precision",
    "Rejected",
    "Severity",
    "SheetSummary",
    "town_radius_m",
]

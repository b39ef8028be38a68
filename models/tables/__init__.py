"""The tables of the `damagemap` schema. Migrations create them; a test keeps the two in step."""

from .analyses import analyses, analyzers, event_analyzers, findings
from .base import SCHEMA, metadata
from .events import damage_types, events, hazards, secrets
from .photos import discarded_photos, photo_features, photo_links, photos, post_photos
from .posts import posts, purged, rejected_records
from .results import damage_reports, outcomes, reviews

__all__ = [
    "SCHEMA",
    "analyses",
    "analyzers",
    "damage_reports",
    "damage_types",
    "discarded_photos",
    "event_analyzers",
    "events",
    "findings",
    "hazards",
    "metadata",
    "outcomes",
    "photo_features",
    "photo_links",
    "photos",
    "post_photos",
    "posts",
    "purged",
    "rejected_records",
    "reviews",
    "secrets",
]

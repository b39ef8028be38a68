"""The merge of each post's findings."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text, func

from .base import Timestamp, geometry, metadata, owner

# The view `post_results` joins this to `posts`; a post without a row here is pending.
outcomes = Table(
    "outcomes",
    metadata,
    owner("post_id", "posts.id", primary_key=True),
    Column("status", Text, nullable=False),
    Column("hazard", Text),
    Column("hazards", Text),
    Column("severity", Text),
    Column("damage_types", Text),
    Column("probability", Double),
    Column("dav", Double),
    Column("photo_id", Integer),
    Column("photo_url", Text),
    Column("copy_group", Integer),
    Column("flags", Text),
    Column("review", Text),
    # Fingerprints of all the work that is finished for the post, and of the locators' part.
    Column("plan", Text),
    Column("located_with", Text),
    Column("location_error", Text),
    Column("merged_at", Timestamp, nullable=False, server_default=func.now()),
    Column("language", Text),
    Column("water_depth_m", Double),
    Column("fema_grade", Text),
    Column("help_status", Text),
    Index("outcomes_unlocatable", "post_id", postgresql_where="location_error IS NOT NULL"),
)

# A copy of the rows of `post_results` that show damage, so that a box query reads one table.
damage_reports = Table(
    "damage_reports",
    metadata,
    owner("id", "posts.id", primary_key=True, autoincrement=False),
    owner("event", "events.name"),
    Column("source", Text),
    Column("source_id", Text),
    Column("created_at", Timestamp),
    Column("text", Text),
    Column("url", Text),
    Column("status", Text),
    Column("hazard", Text),
    Column("hazards", Text),
    Column("severity", Text),
    Column("damage_types", Text),
    Column("probability", Double),
    Column("dav", Double),
    Column("photo_url", Text),
    Column("copy_group", Integer),
    Column("flags", Text),
    Column("place_name", Text),
    Column("location_method", Text),
    Column("location_precision", Text),
    Column("location_radius_m", Double),
    Column("review", Text),
    geometry(),
    Column("language", Text),
    Column("water_depth_m", Double),
    Column("fema_grade", Text),
    Column("locality", Text),
    Column("county", Text),
    Column("state", Text),
    Column("country", Text),
    Column("help_status", Text),
    Column("kept", Text),
    Column("unplaced_address", Text),
    Index("damage_reports_geom", "geom", postgresql_using="gist"),
)

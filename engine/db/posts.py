"""Stored posts as records."""

from typing import Any

from damagemap.models import Box, Place, Point, Post

POST_COLUMNS = """
    id, source, source_id, text, created_at, longitude, latitude, accuracy_m, platform_place,
    platform_box, at_scene, trusted"""


def post_from(row: Any) -> Post:
    """A stored post as its source gave it, from its `POST_COLUMNS`."""
    box = Box.from_edges(row.platform_box) if row.platform_box else None
    return Post(
        source=row.source[:300],
        source_id=row.source_id,
        text=row.text,
        created_at=row.created_at,
        point=point_from(row),
        place=Place(name=row.platform_place, box=box) if box or row.platform_place else None,
        positions="scene" if row.at_scene else "sender",
        trusted=row.trusted,
    )


def point_from(row: Any) -> Point | None:
    if row.longitude is None:
        return None
    return Point(longitude=row.longitude, latitude=row.latitude, radius_m=row.accuracy_m)

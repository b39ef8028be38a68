"""Reads a batch of posts, with their photos and what has already been done to them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy
from sqlalchemy import Connection, select, text

from damagemap.models import Flag, Point
from damagemap.models.tables import analyses, findings

from ..db.posts import POST_COLUMNS, point_from
from ..db.queue import MAX_ATTEMPTS
from ..db.transactions import any_of
from ..photos.photo import Photo
from ..plugin.analyzers import Medium
from .features import Features, attach_features

SUBJECT_COLUMN: dict[Medium, str] = {"text": "post_id", "image": "photo_id"}
POSTS = text(f"""
    SELECT {POST_COLUMNS}, revision, located_with,
           coalesce(string_to_array(flags, ','), '{{}}') AS flags
    FROM damagemap.posts p LEFT JOIN LATERAL (
        SELECT located_with, flags FROM damagemap.outcomes WHERE post_id = p.id OFFSET 0
    ) o ON true
    WHERE id = ANY (CAST(:ids AS int[])) ORDER BY id
""")
LINKS = text("""
    SELECT pp.post_id, l.link, l.attempts, l.photo_id, p.sha256, p.accuracy_m,
           ST_X(p.geom) AS longitude, ST_Y(p.geom) AS latitude
    FROM damagemap.post_photos pp
    JOIN damagemap.photo_links l ON l.id = pp.link_id
    LEFT JOIN damagemap.photos p ON p.id = l.photo_id
    WHERE pp.post_id = ANY (CAST(:ids AS int[])) ORDER BY pp.post_id, pp.position
""")


@dataclass
class Subjects:
    """A batch's texts by post id, or its photos by photo id."""

    by_id: dict[int, Any]
    attempts: dict[tuple[int, int], int] = field(default_factory=dict)
    """By subject and analyzer version. One that is done has none left."""
    done: set[tuple[int, int]] = field(default_factory=set)
    damaged: set[tuple[int, int]] = field(default_factory=set)
    """The subjects and analyzer versions with a finding of damage."""
    second_hand: set[tuple[int, int]] = field(default_factory=set)
    """Those of them whose finding has that flag."""

    def due(self, version_id: int) -> list[int]:
        return [id for id in self.by_id if self.attempts.get((id, version_id), 0) < MAX_ATTEMPTS]


@dataclass
class Batch:
    rows: dict[int, Any]
    links: dict[int, list[Any]]
    subjects: dict[Medium, Subjects]
    new_features: dict[int, Features]
    """What analyzers have added to each photo's stored features."""

    def photo_points(self, post_id: int) -> list[Point]:
        return [point for link in self.links.get(post_id, ()) if (point := point_from(link))]

    def carriers(self, photo_ids: Collection[int]) -> set[int]:
        """The posts that have any of these photos."""
        return {
            id for id, links in self.links.items() for each in links if each.photo_id in photo_ids
        }

    def awaiting_photos(self) -> set[int]:
        """The posts with a link that may yet give a photo."""
        return {
            id
            for id, links in self.links.items()
            if any(each.photo_id is None and each.attempts < MAX_ATTEMPTS for each in links)
        }


def read_batch(
    database: sqlalchemy.Engine,
    post_ids: Sequence[int],
    version_ids: Collection[int],
    photo_for: Callable[[str, str], Photo],
) -> Batch:
    wanted = {"ids": list(post_ids)}
    links, photos = defaultdict(list), {}
    with database.connect() as connection:
        rows = {row.id: row for row in connection.execute(POSTS, wanted)}
        for link in connection.execute(LINKS, wanted):
            links[link.post_id].append(link)
            if link.photo_id:
                photos[link.photo_id] = photo_for(link.sha256, link.link)
        texts = {row.id: row.text for row in rows.values() if row.text}
        subjects: dict[Medium, Subjects] = {
            "text": _with_history(connection, "post_id", texts, version_ids),
            "image": _with_history(connection, "photo_id", photos, version_ids),
        }
    return Batch(rows, dict(links), subjects, attach_features(database, photos))


def _with_history(
    connection: Connection, column: str, by_id: dict[int, Any], version_ids: Collection[int]
) -> Subjects:
    subjects = Subjects(by_id)
    if not by_id:
        return subjects
    tried = select(*analyses.c[column, "analyzer_id", "status", "attempts"]).where(
        any_of(analyses.c[column], by_id), any_of(analyses.c.analyzer_id, version_ids)
    )
    for subject, version, status, attempts in connection.execute(tried):
        subjects.attempts[subject, version] = MAX_ATTEMPTS if status == "done" else attempts
        if status == "done":
            subjects.done.add((subject, version))
    found = select(*findings.c[column, "analyzer_id", "flags"]).where(
        any_of(findings.c[column], by_id), findings.c.severity.is_distinct_from("none")
    )
    for subject, version, flags in connection.execute(found):
        subjects.damaged.add((subject, version))
        if Flag.SECOND_HAND in flags:
            subjects.second_hand.add((subject, version))
    return subjects

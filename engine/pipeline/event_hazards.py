"""Works out an event's hazards from its posts, for findings that cannot tell their cause."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy
from sqlalchemy import text

from damagemap.models import Event

from ..db.connection import retry_on_disconnect
from ..db.results import merge
from ..db.transactions import write_transaction
from ..plugin.hazards import Hazard

SAMPLE_POSTS = 3000
MIN_SHARE = 0.25
MIN_SHARE_OF_POSTS = 0.01
"""Among posts in a language that the keywords lack, a stray word settles nothing."""

SAMPLE = text("""
    SELECT p.text, o.status = 'damage' AS is_report, ARRAY(
        SELECT hazard FROM damagemap.findings WHERE post_id = p.id AND o.status = 'damage'
    ) AS in_text, ARRAY(
        SELECT unnest(ARRAY(
            SELECT hazard FROM damagemap.findings WHERE photo_id = (
                SELECT photo_id FROM damagemap.photo_links WHERE id = pp.link_id
            ) AND severity IS DISTINCT FROM 'none'
        )) FROM damagemap.post_photos pp WHERE pp.post_id = p.id AND o.status = 'damage'
    ) AS in_photos
    FROM (
        SELECT id, text FROM damagemap.posts WHERE event = :event
        ORDER BY source_id, source LIMIT :size
    ) p
    LEFT JOIN LATERAL (SELECT status FROM damagemap.outcomes WHERE post_id = p.id OFFSET 0) o
        ON true
""")
SAVE = text("""
    WITH changed AS (
        UPDATE damagemap.events SET observed_hazards = CAST(:hazards AS text[])
        WHERE name = :event AND observed_hazards <> CAST(:hazards AS text[]) RETURNING name
    )
    SELECT id FROM damagemap.damage_reports WHERE event = :event AND EXISTS (TABLE changed)
""")


@retry_on_disconnect
def update_observed_hazards(
    database: sqlalchemy.Engine, event: Event, hazards: Collection[Hazard]
) -> None:
    """Reads a sample of fixed size, and merges the reports again only if the answer changes."""
    with write_transaction(database) as connection:
        # Index lookups, even before a new event has statistics.
        for setting in ("enable_sort", "enable_seqscan", "jit"):
            connection.execute(text(f"SET LOCAL {setting} = off"))
        posts = connection.execute(SAMPLE, {"event": event.name, "size": SAMPLE_POSTS}).all()
        observed = {"event": event.name, "hazards": _observed(posts, hazards)}
        merge(connection, connection.scalars(SAVE, observed).all())


def _observed(posts: Sequence[Any], hazards: Iterable[Hazard]) -> list[str]:
    """Those in a fair share of the texts that name a hazard, or in the photos of as many reports.

    Photos are counted against all reports, so that a few mistaken ones cannot name the rest.
    """
    patterns = {hazard.name: _pattern(hazard.keywords) for hazard in hazards if hazard.keywords}
    texts = [
        {
            *filter(None, post.in_text),
            *(n for n, p in patterns.items() if p.search(post.text.lower())),
        }
        for post in posts
    ]
    photos = [set(filter(None, post.in_photos)) for post in posts if post.is_report]
    least = max(MIN_SHARE * sum(map(bool, texts)), MIN_SHARE_OF_POSTS * len(posts))
    return sorted(_frequent(texts, least) | _frequent(photos, MIN_SHARE * len(photos)))


def _pattern(keywords: Iterable[str]) -> re.Pattern[str]:
    words = "|".join(re.escape(keyword.lower()) for keyword in keywords)
    return re.compile(rf"\b(?:{words})(?:e?s|ed|ing)?\b")


def _frequent(posts: Sequence[set[str]], least: float) -> set[str]:
    counts = Counter(name for names in posts for name in names)
    return {name for name, count in counts.items() if count >= least}

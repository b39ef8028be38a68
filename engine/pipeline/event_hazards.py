"""Works out an event's hazards from its posts, for findings that cannot tell their cause."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy
from sqlalchemy import text

from damagemap.models import Event

from ..db.connection import retry_on_disconnect
from ..db.results import merge
from ..db.transactions import run_verbatim, write_transaction
from ..plugin.hazards import Hazard, any_form_of
from ..util.hashing import fingerprint_of

SAMPLE_POSTS = 3000
MIN_SHARE = 0.25
MIN_SHARE_OF_POSTS = 0.01
"""Among posts in a language that the keywords lack, a stray word settles nothing."""

_SAMPLED = """(
    SELECT id, text, revision FROM damagemap.posts WHERE event = :event
    ORDER BY source_id, source LIMIT :size
) p LEFT JOIN LATERAL (
    SELECT status, plan FROM damagemap.outcomes WHERE post_id = p.id OFFSET 0
) o ON true"""
NEW_FINGERPRINT = text(f"""
    SELECT nullif(
        md5(:keywords || string_agg(concat_ws(' ', id, revision, status, plan), ',')),
        (SELECT hazard_sample FROM damagemap.events WHERE name = :event)
    ) FROM {_SAMPLED}
""")
SAMPLE = text(f"""
    SELECT p.text, o.status = 'damage' AS is_report, ARRAY(
        SELECT hazard FROM damagemap.findings WHERE post_id = p.id AND o.status = 'damage'
    ) AS in_text, ARRAY(
        SELECT unnest(ARRAY(
            SELECT hazard FROM damagemap.findings WHERE photo_id = (
                SELECT photo_id FROM damagemap.photo_links WHERE id = pp.link_id
            ) AND severity IS DISTINCT FROM 'none'
        )) FROM damagemap.post_photos pp WHERE pp.post_id = p.id AND o.status = 'damage'
    ) AS in_photos
    FROM {_SAMPLED}
""")
# The last query sees the event as it was before the update.
SAVE = text("""
    WITH saved AS (
        UPDATE damagemap.events SET observed_hazards = :hazards, hazard_sample = :fingerprint
        WHERE name = :event
    )
    SELECT id FROM damagemap.damage_reports WHERE event = :event AND CAST(:hazards AS text[]) <> (
        SELECT observed_hazards FROM damagemap.events WHERE name = :event
    )
""")


@retry_on_disconnect
def update_observed_hazards(
    database: sqlalchemy.Engine, event: Event, hazards: Collection[Hazard]
) -> None:
    """Reads a sample of fixed size if that has changed, and merges again if the answer has."""
    keywords = fingerprint_of([(hazard.name, hazard.keywords) for hazard in hazards])
    wanted = {"event": event.name, "size": SAMPLE_POSTS, "keywords": keywords}
    with database.begin() as connection:
        # Index lookups, even before a new event has statistics.
        run_verbatim(connection, "SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off")
        if not (fingerprint := connection.scalar(NEW_FINGERPRINT, wanted)):
            return
        posts = connection.execute(SAMPLE, wanted).all()
    observed = {
        "event": event.name,
        "hazards": _observed(posts, hazards),
        "fingerprint": fingerprint,
    }
    with write_transaction(database) as connection:
        merge(connection, connection.scalars(SAVE, observed).all())


def _observed(posts: Sequence[Any], hazards: Iterable[Hazard]) -> list[str]:
    """Those in a fair share of the texts that name a hazard, or in the photos of as many reports.

    Photos are counted against all reports, so that a few mistaken ones cannot name the rest.
    """
    patterns = {each.name: any_form_of(map(str.lower, each.keywords)) for each in hazards}
    texts = [
        {*filter(None, post.in_text), *(name for name, p in patterns.items() if p.search(lowered))}
        for post in posts
        for lowered in [post.text.lower()]
    ]
    photos = [set(filter(None, post.in_photos)) for post in posts if post.is_report]
    least = max(MIN_SHARE * sum(map(bool, texts)), MIN_SHARE_OF_POSTS * len(posts))
    return sorted(_frequent(texts, least) | _frequent(photos, MIN_SHARE * len(photos)))


def _frequent(posts: Sequence[set[str]], least: float) -> set[str]:
    counts = Counter(name for names in posts for name in names)
    return {name for name, count in counts.items() if count >= least}

"""Turns reviewers' verdicts into training examples."""

from collections import defaultdict
from functools import partial
from typing import Any

from sqlalchemy import text

from damagemap.models import Labels

from ..core import Engine
from ..photos.photo import Photo
from ..plugin.analyzers import Medium
from ..plugin.training import Example

# A verdict is on the whole post. A confirmation labels only the part that showed the damage: the
# post's only part, or one in which a deciding analyzer found some. An old photo may be rejected
# for its age while it does show damage, so rejecting it labels nothing.
_LABELLED = text("""
    WITH parts AS (
        SELECT r.post_id, 'text' AS medium, p.text AS subject, p.id AS text_id,
               NULL::integer AS photo_id, NULL::timestamptz AS seen_at, false AS evicted
        FROM damagemap.reviews r JOIN damagemap.posts p ON p.id = r.post_id
        WHERE p.text <> ''
        UNION ALL
        SELECT r.post_id, 'image', ph.sha256, NULL, ph.id, least(ph.first_seen_at, ph.taken_at),
               ph.evicted
        FROM damagemap.reviews r
        JOIN damagemap.post_photos pp USING (post_id)
        JOIN damagemap.photo_links l ON l.id = pp.link_id
        LEFT JOIN damagemap.photos ph ON ph.id = l.photo_id
    )
    SELECT s.subject, p.event, r.verdict = 'confirmed' AS damage, p.hazard, r.severity
    FROM (SELECT *, count(*) OVER (PARTITION BY post_id) = 1 AS alone FROM parts) s
    JOIN damagemap.reviews r USING (post_id)
    JOIN damagemap.post_results p ON p.id = s.post_id
    JOIN damagemap.events e ON e.name = p.event
    WHERE s.medium = :medium AND NOT s.evicted AND p.event = coalesce(:event, p.event)
      AND CASE r.verdict
          WHEN 'rejected' THEN
              (s.seen_at < damagemap.old_before(e.starts_at, p.created_at)) IS NOT TRUE
          WHEN 'confirmed' THEN s.alone OR EXISTS (
              SELECT FROM damagemap.findings f
              JOIN damagemap.analyzers a ON a.name = f.analyzer
              JOIN damagemap.event_analyzers d ON d.analyzer_id = a.id
              WHERE (f.post_id = s.text_id OR f.photo_id = s.photo_id)
                AND d.event = p.event AND d.decides AND f.severity IS DISTINCT FROM 'none')
      END
    ORDER BY r.reviewed_at, r.post_id
""")


def reviewed_examples(
    engine: Engine, medium: Medium, event: str | None = None
) -> list[Example[Any]]:
    """The photos or texts that verdicts label, each once, less those with opposite verdicts."""
    if event is not None:
        engine.event(event)
    labels_of: dict[str, list[Labels]] = defaultdict(list)
    with engine.database.connect() as connection:
        for row in connection.execute(_LABELLED, {"medium": medium, "event": event}).mappings():
            fields = dict(row)
            subject = fields.pop("subject")
            if not fields["damage"]:
                fields["severity"] = None
            labels_of[subject].append(Labels(**fields))
    return [
        Example(_subject(engine, medium, key), labels[-1])
        for key, labels in labels_of.items()
        if len({each.damage for each in labels}) == 1
    ]


def _subject(engine: Engine, medium: Medium, key: str) -> Photo | str:
    return key if medium == "text" else Photo(key, partial(engine.photo_store.read, key))

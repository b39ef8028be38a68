"""Finding posts by the words of their text, and reports by what their photos show."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
import sqlalchemy
from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, text

from damagemap.models.record import Text

from ..plugin.analyzers import Embedding
from ..util.devices import DEVICE_MARK
from .filters import Filters
from .post_lists import ROW_COLUMNS, Row, RowId
from .rows import by_id, rows

# A common word fills a page from the latest posts. For any other, the word index is quicker.
LATEST_POSTS = 20_000
SHORTEST_PREFIX_BYTES = 3

_EVENT_ID = "(SELECT id FROM damagemap.events WHERE name = :event)"
_MATCHES = "words @@ CAST(:words AS tsquery)"
_WORDS = f"damagemap.post_words WHERE event_id = {_EVENT_ID} AND post_id < :before"
_AMONG_LATEST = f"""
    SELECT post_id FROM (SELECT * FROM {_WORDS} ORDER BY post_id DESC LIMIT {LATEST_POSTS}) latest
    WHERE {_MATCHES}"""
# OFFSET 0 keeps the planner to the word index, whatever it guesses about the event.
_AMONG_ALL = f"""
    SELECT post_id
    FROM (SELECT post_id, event_id FROM damagemap.post_words WHERE {_MATCHES} OFFSET 0) found
    WHERE event_id = {_EVENT_ID} AND post_id < :before"""
_PLAN = """SELECT set_config('enable_seqscan', 'off', true),
                  set_config('enable_bitmapscan', :bitmaps, true)"""
_UNINDEXED = f"""
    SELECT coalesce(sum(cardinality(post_ids)), 0) FROM damagemap.search_queue
    WHERE event_id = {_EVENT_ID}"""
_FEATURES = f"""
    SELECT r.id, r.copy_group, f.photo_id, f.npy
    FROM (SELECT * FROM damagemap.damage_reports WHERE {{where}} AND photo_url IS NOT NULL) r,
    LATERAL (
        SELECT f.photo_id, f.npy FROM damagemap.post_photos p
        JOIN damagemap.photo_links l ON l.id = p.link_id
        JOIN damagemap.photo_features f ON f.photo_id = l.photo_id
         AND split_part(f.key, '{DEVICE_MARK}', 1) = :feature
        WHERE p.post_id = r.id OFFSET 0
    ) f"""


class Search(Filters):
    q: Text = Field(max_length=200, description="Words, or a description of a photo.")
    after_id: RowId = Field(default=0, description="For texts: the last row seen.")
    limit: int = Field(default=50, ge=1, le=1000)


class Found(BaseModel):
    rows: list[Row]
    unindexed: int = Field(default=0, description="Posts that cannot be found by their text yet.")


def index_batch(database: sqlalchemy.Engine, event: str) -> bool:
    """Make some more of the event's posts searchable. False if none could be, for now."""
    with database.begin() as connection:
        return bool(connection.scalar(func.damagemap.index_for_search(event)))


def search_texts(connection: Connection, search: Search) -> Found:
    """Posts with a word that starts with each word given, the last stored first."""
    # Lower case, so that a hashtag is sought whole.
    words = connection.scalar(func.damagemap.search_words(search.q.lower())) or []
    terms = [f"'{word}'" + ":*" * (len(word.encode()) >= SHORTEST_PREFIX_BYTES) for word in words]
    values = search.values | {"words": " & ".join(terms), "before": search.after_id or 2**31 - 1}
    found = []
    for matches in (_AMONG_LATEST, _AMONG_ALL) if terms else ():
        connection.execute(text(_PLAN), {"bitmaps": str(matches is _AMONG_ALL)})
        if matches is _AMONG_ALL and search.needs_a_report:
            matches += f" INTERSECT SELECT id FROM damagemap.damage_reports WHERE {search.where}"
        query = f"""
            SELECT {ROW_COLUMNS}, 0 AS urgency FROM ({matches} ORDER BY post_id DESC OFFSET 0) m,
            LATERAL {by_id("post_results", "m.post_id")} post WHERE {search.where} LIMIT :limit"""
        found = rows(connection, query, **values)
        if len(found) == search.limit:
            break
    unindexed = connection.scalar(text(_UNINDEXED), values)
    return Found(rows=[Row(**row) for row in found], unindexed=unindexed)


def search_photos(connection: Connection, search: Search, wanted: Embedding) -> Found:
    """Reports by how close a photo's stored features are to `wanted`, each photo once."""
    query = text(_FEATURES.format(where=search.where)).execution_options(yield_per=1000)
    scored = [
        (float(np.load(BytesIO(npy)) @ wanted.vector), -post_id, group or -photo_id, photo_id)
        for post_id, group, photo_id, npy in connection.execute(
            query, search.values | {"feature": wanted.feature}
        )
    ]
    best: dict[int, dict[str, float]] = {}
    groups = set()
    for score, negated_id, group, photo_id in sorted(scored, reverse=True):
        if group not in groups and len(best) < search.limit:
            groups.add(group)
            best.setdefault(-negated_id, {"urgency": score, "photo_id": photo_id})
    found = {row["id"]: row for row in _rows_of(connection, list(best))}
    return Found(rows=[Row(**{**found[id], **more}) for id, more in best.items() if id in found])


def _rows_of(connection: Connection, ids: Sequence[int]) -> list[sqlalchemy.RowMapping]:
    query = f"SELECT {ROW_COLUMNS} FROM damagemap.damage_reports post WHERE id = ANY (:ids)"
    return rows(connection, query, ids=ids)

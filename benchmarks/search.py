"""Searching the texts of a million posts, for words from the commonest to absent ones."""

from pathlib import Path
from statistics import median

from damagemap.engine import Engine
from damagemap.engine.queries.search import Search, index_batch, search_texts

from .feeds import real_texts
from .harness import Row, fresh_engine, timed

POSTS = 1_000_000
# Each post has a word of its own. "landfallen" is in a fifth of all, but in none of the latest.
FILL = """
WITH sample AS (SELECT * FROM unnest(CAST(:texts AS text[])) WITH ORDINALITY t (text, number))
INSERT INTO damagemap.posts (event, source, source_id, text)
SELECT 'storm', 'invented', n, concat_ws(
    ' ', text, 'w' || n, CASE WHEN n < :count / 5 THEN 'landfallen' END,
    CASE WHEN n % 5000 = 0 THEN '家が浸水しました' END
)
FROM generate_series(1, :count) n JOIN sample ON number = n % (SELECT count(*) FROM sample) + 1
ORDER BY n"""
QUERIES = ["the", "harvey", "water rescue", "roof collapsed", "landfallen", "浸水", "w123457"]
QUERIES += ["the harvey qqq", "hurricane harvey w99999"]


def fill(engine: Engine, data: Path, count: int) -> float:
    """Stores the posts, and gives the seconds that indexing them took."""
    engine.save_event("storm")
    engine.sql(FILL, count=count, texts=real_texts(data))
    return timed(lambda: sum(iter(lambda: index_batch(engine.database, "storm"), False)))[0]


def search_seconds(engine: Engine, words: str) -> float:
    def once() -> float:
        with engine.database.connect() as connection:
            return timed(lambda: search_texts(connection, Search(event="storm", q=words)))[0]

    return median(once() for _ in range(5))


def measure(data: Path, scale: float) -> list[Row]:
    count = round(POSTS * scale)
    with fresh_engine() as engine:
        indexing = fill(engine, data, count)
        seconds = {words: search_seconds(engine, words) for words in QUERIES}
    slowest = max(seconds, key=seconds.__getitem__)
    typical = median(seconds.values())
    note = f"the slowest of {len(seconds)} queries, {slowest!r}; their median is {typical:.2g} s"
    return [
        Row(f"Searching {count:,} texts", "0.3 s", None, seconds[slowest], note),
        Row("Indexing them, once", "", None, indexing, "in the background, while the map is open"),
    ]

"""Hao & Wang's counts: by medium and kind of damage (Table 5), and by day (Figure 5)."""

from damagemap.engine import Aggregator
from damagemap.engine.layers import WITNESSES

_REPORTS = "SELECT * FROM damagemap.layer_posts WHERE event_id = :event_id AND is_report"
# Reports are first gathered into groups that count in the same rows, which are far fewer.
_GATHERED = """
    count(*) AS reports,
    array_agg(author) FILTER (WHERE weight = 1 AND repeat_key IS NULL) AS authors,
    array_agg((repeat_key, NOT is_confirmed, created_at, id, author))
        FILTER (WHERE weight = 1 AND repeat_key IS NOT NULL) AS copies
"""
_CLAIM = "analyzer, hazard, other_hazards, damage_type, severity"
_DAY = "CAST(created_at AT TIME ZONE :timezone AS date)"
_OF_FACET = "groups WHERE (medium, kind, name) = (facet.medium, facet.kind, facet.name)"


def _witnesses(groups: str) -> str:
    """The first-hand ones that `damagemap.witnesses` finds in some `_GATHERED` groups."""
    return f"""(
        SELECT count(DISTINCT author) FROM (
            SELECT unnest(authors) AS author FROM {groups}
            UNION ALL (
                SELECT DISTINCT ON (repeat_key) author
                FROM (SELECT copies FROM {groups}) chosen, unnest(copies) AS (
                    repeat_key bigint, unconfirmed boolean, created_at timestamptz, id integer,
                    author bigint
                )
                ORDER BY repeat_key, unconfirmed, created_at, id
            )
        ) originals
    )"""


class DamageCounts(Aggregator):
    name = "damage_counts"
    description = "Reports by medium, hazard, damage type and severity, located or not."
    reads = "reports"
    key = ("medium", "kind", "name")
    columns = {
        "medium": ("text", "What showed the damage: photo, text, or any for the merged report."),
        "kind": ("text", "What name is: hazard, damage_type, severity, or total."),
        "name": ("text", "The hazard, damage type or severity; all for a total."),
        "reports": ("integer", "Posts that report it. A post can count in several rows."),
        "witnesses": ("integer", WITNESSES),
    }
    sql = f"""
    WITH alike AS (
        SELECT r.hazards, r.damage_types, r.severity, v.hazard AS reviewed_hazard,
               v.severity AS reviewed_severity, ARRAY(
                   SELECT (text 'text', {_CLAIM}) FROM damagemap.findings WHERE post_id = r.id
                   UNION ALL
                   SELECT (text 'photo', {_CLAIM})
                   FROM damagemap.post_photos p, LATERAL (
                       SELECT * FROM damagemap.findings WHERE photo_id = (
                           SELECT photo_id FROM damagemap.photo_links WHERE id = p.link_id
                       ) OFFSET 0
                   ) f
                   WHERE p.post_id = r.id
               ) AS findings, {_GATHERED}
        FROM ({_REPORTS} ORDER BY id) r LEFT JOIN damagemap.reviews v ON v.post_id = r.id
        GROUP BY 1, 2, 3, 4, 5, 6
    ), scope AS MATERIALIZED (
        SELECT hazards, ARRAY(
            SELECT a.name FROM damagemap.event_analyzers e
            JOIN damagemap.analyzers a ON a.id = e.analyzer_id WHERE e.event = :event AND e.decides
        ) AS deciders
        FROM damagemap.events WHERE name = :event
    ), groups AS MATERIALIZED (
        SELECT facets.*, reports, authors, copies
        FROM scope s, alike r, LATERAL (
            SELECT DISTINCT medium, kind, name
            FROM (
                SELECT medium, coalesce(reviewed_hazard, h.hazard) AS hazard, damage_type,
                       coalesce(reviewed_severity, f.severity) AS severity
                FROM unnest(findings) AS f (
                         medium text, analyzer text, hazard text, other_hazards text[],
                         damage_type text, severity text
                     ), damagemap.hazard_in_event(f.hazard, other_hazards, s.hazards) h (hazard)
                WHERE analyzer = ANY (s.deciders) AND f.severity IS DISTINCT FROM 'none'
                  AND (f.hazard IS NULL OR h.hazard IS NOT NULL)
                UNION ALL
                SELECT 'any', NULL, NULL, r.severity
                UNION ALL
                SELECT 'any', *, NULL
                FROM unnest(string_to_array(r.hazards, ','), string_to_array(r.damage_types, ','))
            ) claims, LATERAL (VALUES
                ('total', 'all'), ('hazard', hazard), ('damage_type', damage_type),
                ('severity', claims.severity)
            ) AS named (kind, name)
            WHERE name IS NOT NULL
        ) facets
    )
    SELECT *, {_witnesses(_OF_FACET)} AS witnesses
    FROM (SELECT medium, kind, name, sum(reports) AS reports FROM groups GROUP BY 1, 2, 3) facet
    """


class DailyCounts(Aggregator):
    name = "daily_counts"
    description = "Posts and reports by day in the event's time zone, located or not."
    columns = {
        "day": ("text", "YYYY-MM-DD. NULL for the posts that have no time."),
        "starts_at": ("timestamptz", "The day's first moment."),
        "posts": ("integer", "All posts of the day."),
        "reports": ("integer", "Posts that report damage."),
        "witnesses": ("integer", WITNESSES),
        "severe": ("integer", "Reports of severe damage."),
    }
    sql = f"""
    WITH days AS (
        SELECT day, sum(posts) AS posts FROM (
            SELECT CAST(day AS date), posts FROM damagemap.daily_counts
            WHERE event = :event AND NOT :afresh
            UNION ALL
            SELECT {_DAY}, sign FROM changed_posts
        ) tallies
        GROUP BY day HAVING sum(posts) > 0
    ), reported AS (
        SELECT {_DAY} AS day, count(*) FILTER (WHERE severity = 'severe') AS severe, {_GATHERED}
        FROM ({_REPORTS}) r GROUP BY 1
    )
    SELECT to_char(d.day, 'YYYY-MM-DD') AS day,
           d.day::timestamp AT TIME ZONE :timezone AS starts_at, posts,
           coalesce(reports, 0) AS reports, coalesce(severe, 0) AS severe,
           {_witnesses("(SELECT) one")} AS witnesses
    FROM days d LEFT JOIN reported r ON ARRAY[r.day] = ARRAY[d.day]
    """

"""Hao & Wang's counts: by medium and kind of damage (Table 5), and by day (Figure 5)."""

from damagemap.engine import Aggregator
from damagemap.engine.layers import WITNESSES

# Reports are first gathered into groups that count in the same rows, which are far fewer.
_GATHERED = """
    count(*) AS reports,
    array_agg(author) FILTER (WHERE weight = 1 AND repeat_key IS NULL) AS authors,
    array_agg((repeat_key, NOT is_confirmed, created_at, id, author))
        FILTER (WHERE weight = 1 AND repeat_key IS NOT NULL) AS copies
"""
_DAY = "CAST(created_at AT TIME ZONE :timezone AS date)"
_OF_FACET = "groups WHERE (medium, kind, name, sign) = (f.medium, f.kind, f.name, f.sign)"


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
        SELECT sign, hazards, damage_types, severity, findings, {_GATHERED}
        FROM affected_reports GROUP BY 1, 2, 3, 4, 5
    ), groups AS MATERIALIZED (
        SELECT facets.*, sign, reports, authors, copies
        FROM alike r, LATERAL (
            SELECT DISTINCT medium, kind, name
            FROM (
                SELECT * FROM jsonb_to_recordset(findings)
                    AS f (medium text, hazard text, damage_type text, severity text)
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
    SELECT medium, kind, name, sum(reports) AS reports, sum(witnesses) AS witnesses
    FROM (
        SELECT medium, kind, name, reports, witnesses FROM damagemap.damage_counts
        WHERE event = :event AND NOT :afresh
        UNION ALL
        SELECT medium, kind, name, sign * reports, sign * {_witnesses(_OF_FACET)}
        FROM (
            SELECT medium, kind, name, sign, sum(reports) AS reports FROM groups GROUP BY 1, 2, 3, 4
        ) f
    ) terms
    GROUP BY 1, 2, 3 HAVING sum(reports) > 0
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
    SELECT to_char(day, 'YYYY-MM-DD') AS day, day::timestamp AT TIME ZONE :timezone AS starts_at,
           sum(posts) AS posts, sum(reports) AS reports, sum(severe) AS severe,
           sum(witnesses) AS witnesses
    FROM (
        SELECT CAST(day AS date), posts, reports, severe, witnesses FROM damagemap.daily_counts
        WHERE event = :event AND NOT :afresh
        UNION ALL
        SELECT {_DAY}, sum(sign), 0, 0, 0 FROM changed_posts GROUP BY 1
        UNION ALL
        SELECT day, 0, sign * reports, sign * severe, sign * {_witnesses("(SELECT) one")}
        FROM (
            SELECT {_DAY} AS day, sign, count(*) FILTER (WHERE severity = 'severe') AS severe,
                   {_GATHERED}
            FROM affected_reports GROUP BY 1, 2
        ) reported
    ) terms
    GROUP BY terms.day HAVING sum(posts) > 0
    """

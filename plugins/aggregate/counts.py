"""Hao & Wang's counts: by medium and kind of damage (Table 5), and by day (Figure 5)."""

from damagemap.engine import Aggregator

WITNESSES = "Independent reports: one author, and one photo with its near copies, count once."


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
    sql = """
    WITH reports AS MATERIALIZED (
        SELECT r.id, string_to_array(r.hazards, ',') AS hazards, r.damage_types, r.severity,
               v.hazard AS reviewed_hazard, v.severity AS reviewed_severity
        FROM damagemap.damage_reports r LEFT JOIN damagemap.reviews v ON v.post_id = r.id
        WHERE r.event = :event
    ), scope AS (
        SELECT hazards, ARRAY(
            SELECT a.name FROM damagemap.event_analyzers e
            JOIN damagemap.analyzers a ON a.id = e.analyzer_id WHERE e.event = :event AND e.decides
        ) AS deciders
        FROM damagemap.events WHERE name = :event
    ), claims AS (
        SELECT r.id, f.medium, coalesce(r.reviewed_hazard, h.hazard) AS hazard, f.damage_type,
               coalesce(r.reviewed_severity, f.severity) AS severity
        FROM scope s, reports r, LATERAL (
            SELECT 'text' AS medium, * FROM damagemap.findings WHERE post_id = r.id
            UNION ALL
            SELECT 'photo', f.*
            FROM damagemap.post_photos p,
                 LATERAL (SELECT * FROM damagemap.photo_links WHERE id = p.link_id OFFSET 0) l,
                 LATERAL (SELECT * FROM damagemap.findings WHERE photo_id = l.photo_id OFFSET 0) f
            WHERE p.post_id = r.id
            OFFSET 0
        ) f, damagemap.hazard_in_event(f.hazard, f.other_hazards, s.hazards) h (hazard)
        WHERE f.analyzer = ANY (s.deciders) AND f.severity IS DISTINCT FROM 'none'
          AND (f.hazard IS NULL OR h.hazard IS NOT NULL)
        UNION ALL
        SELECT id, 'any', hazard, damage_type, severity
        FROM reports
        LEFT JOIN LATERAL unnest(hazards, string_to_array(damage_types, ','))
            AS named (hazard, damage_type) ON true
    ), tallies AS (
        SELECT medium, kind, name, array_agg(DISTINCT id) AS ids
        FROM claims, LATERAL (VALUES
            ('total', 'all'), ('hazard', hazard), ('damage_type', damage_type),
            ('severity', severity)
        ) AS facets (kind, name)
        WHERE name IS NOT NULL
        GROUP BY medium, kind, name
    )
    SELECT medium, kind, name, cardinality(ids) AS reports,
           (SELECT count(*) FROM damagemap.witnesses(ids)) AS witnesses
    FROM tallies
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
    sql = """
    WITH days AS (
        SELECT (created_at AT TIME ZONE :timezone)::date AS day, count(*) AS posts
        FROM damagemap.posts WHERE event = :event GROUP BY 1
    ), reported AS (
        SELECT (created_at AT TIME ZONE :timezone)::date AS day, array_agg(id) AS ids,
               count(*) FILTER (WHERE severity = 'severe') AS severe
        FROM damagemap.damage_reports WHERE event = :event GROUP BY 1
    )
    SELECT to_char(d.day, 'YYYY-MM-DD') AS day,
           d.day::timestamp AT TIME ZONE :timezone AS starts_at, posts,
           coalesce(cardinality(ids), 0) AS reports, coalesce(severe, 0) AS severe,
           (SELECT count(*) FROM damagemap.witnesses(ids)) AS witnesses
    FROM days d LEFT JOIN reported r ON ARRAY[r.day] = ARRAY[d.day]
    """

"""Damage by town, county and state, from coarse and exact reports alike."""

from damagemap.engine import Aggregator, Shading
from damagemap.engine.layers import WITNESSES

from .ranking import IS_RANKED, IS_WITNESSED, RANK, by_score

# Added to every population, so that three voices from a hamlet do not top the list.
PRIOR_RESIDENTS = 20_000
_WEIGHTED = "counting 2 if severe, and 3 for a call for help or a casualty"
_SUMMED = (
    "reports", "severe", "needs_help", "casualties", "witnesses", "second_hand", "danger",
    "second_hand_danger",
)  # fmt: skip
_EXTREMES = {"water_depth_m": "max", "first_at": "min", "last_at": "max"}
_TOTALS = ", ".join(
    f"{function}({name}) AS {name}"
    for name, function in (dict.fromkeys(_SUMMED, "sum") | _EXTREMES).items()
)
_KEYS = "unnest(ARRAY[locality_key, county_key, state_key]) key"
_COUNTS_THERE = """is_report AND key IS NOT NULL AND NOT damagemap.lies_outside(
    (SELECT area FROM damagemap.events WHERE id = :event_id), longitude, latitude, radius_m
)"""


class Places(Aggregator):
    name = "damage_places"
    description = "Towns, counties and states with reports in the event's box, ranked by kind."
    reads = "reports"
    ranked_by = by_score(within="kind")
    geometry = "Point"
    shading = Shading("evidence", (1, 3, 10, 30))
    columns = {
        "place_key": ("text", "The key in places."),
        "rank": ("integer", RANK),
        "name": ("text", "The place's name."),
        "kind": ("text", "locality, county or state. A report counts at each that it supports."),
        "county": ("text", "The county that a locality lies in."),
        "state": ("text", "The state that a locality or county lies in."),
        "population": ("integer", "Its residents, where known."),
        "basis": ("text", "Of the rank: witnesses, second-hand reports or too little evidence."),
        "score": ("double precision", "Witnesses, weighted by danger, per 100,000 residents."),
        "reports": ("integer", "Posts that report damage there."),
        "witnesses": ("integer", WITNESSES),
        "second_hand": ("integer", "Independent reports that are second-hand or an old photo."),
        "evidence": ("double precision", "witnesses + second_hand / 4."),
        "severe": ("integer", "Reports of severe damage."),
        "needs_help": ("integer", "Calls for help that are not resolved."),
        "casualties": ("integer", "Reports of people killed or injured."),
        "hazards": ("text", "All hazards named, comma-separated."),
        "damage_types": ("text", "All damage types named, the commonest first, comma-separated."),
        "water_depth_m": ("double precision", "The deepest water reported."),
        "first_at": ("timestamptz", "When the earliest report was posted."),
        "last_at": ("timestamptz", "When the latest report was posted."),
        "radius_m": ("double precision", "How far the place reaches from the point."),
        "danger": ("double precision", f"Witnesses, {_WEIGHTED}."),
        "second_hand_danger": ("double precision", f"A quarter of second_hand, {_WEIGHTED}."),
        "reports_by_kind": ("text", "Its reports of each hazard and damage type, as JSON."),
    }
    sql = f"""
    WITH stored AS (
        SELECT place_key COLLATE "C" AS key, * FROM damagemap.damage_places
        WHERE event = :event AND NOT :afresh
    ), recounted AS (
        -- Sums can be corrected, but a place that loses its first, last or deepest report cannot.
        SELECT DISTINCT key
        FROM (
            SELECT * FROM changed_posts, {_KEYS} WHERE sign = -1 AND NOT :afresh AND {_COUNTS_THERE}
        ) gone
        FULL JOIN stored s USING (key)
        WHERE coalesce(gone.sign, 0) = -1 AND (
            s.id IS NULL OR created_at IN (first_at, last_at)
            OR gone.water_depth_m = s.water_depth_m
        )
    ), kept AS (
        SELECT * FROM stored WHERE key NOT IN (TABLE recounted)
    ), reports AS MATERIALIZED (
        SELECT key, sign, id, author, created_at, weight, is_confirmed, hazards, damage_types,
               severity, water_depth_m, coalesce(repeat_key, -id) AS repeat_key, needs_help,
               casualties,
               CASE WHEN needs_help OR casualties THEN 3 WHEN severity = 'severe' THEN 2 ELSE 1 END
                   AS danger
        FROM (
            SELECT * FROM affected_reports, {_KEYS} WHERE key NOT IN (TABLE recounted)
            UNION ALL
            SELECT r.*, 1, key FROM damagemap.layer_posts r, {_KEYS}
            WHERE EXISTS (TABLE recounted) AND event_id = :event_id
              AND (key IN (TABLE recounted)) IS TRUE
        ) r WHERE {_COUNTS_THERE}
    ), sources AS (
        -- The same choice as `damagemap.witnesses`, for all places at once.
        SELECT key, sign, max(weight) = 1 AS is_witness, max(weight * danger) AS danger
        FROM (
            SELECT DISTINCT ON (repeat_key, key, sign) key, sign, author, weight, danger
            FROM reports
            ORDER BY repeat_key, key, sign, weight DESC, is_confirmed DESC, created_at, id
        ) originals
        GROUP BY author, key, sign
    ), alike AS (
        SELECT key, hazards, damage_types, sum(sign) AS reports,
               sum(sign) FILTER (WHERE severity = 'severe') AS severe,
               sum(sign) FILTER (WHERE needs_help) AS needs_help,
               sum(sign) FILTER (WHERE casualties) AS casualties,
               max(water_depth_m) FILTER (WHERE sign = 1) AS deepest,
               min(created_at) FILTER (WHERE sign = 1) AS first_at,
               max(created_at) FILTER (WHERE sign = 1) AS last_at
        FROM reports GROUP BY 1, 2, 3
    ), counted AS (
        SELECT key, {_TOTALS}
        FROM (
            SELECT key, {", ".join([*_SUMMED, *_EXTREMES])} FROM kept
            UNION ALL
            SELECT key, reports, severe, needs_help, casualties, 0, 0, 0, 0, deepest, first_at,
                   last_at
            FROM alike
            UNION ALL
            SELECT key, 0, 0, 0, 0, sign * is_witness::integer, sign * (NOT is_witness)::integer,
                   sign * danger * is_witness::integer, sign * danger * (NOT is_witness)::integer,
                   NULL, NULL, NULL
            FROM sources
        ) terms
        GROUP BY key
    ), kinds AS (
        SELECT key, jsonb_object_agg(kind || ':' || name, reports) AS reports_by_kind,
               string_agg(name, ',' ORDER BY name) FILTER (WHERE kind = 'hazard') AS hazards,
               string_agg(name, ',' ORDER BY reports DESC, name) FILTER (WHERE kind = 'damage_type')
                   AS damage_types
        FROM (
            SELECT key, kind, name, sum(reports) AS reports
            FROM (
                SELECT key, split_part(label, ':', 1), substr(label, strpos(label, ':') + 1),
                       CAST(total AS integer)
                FROM kept, jsonb_each_text(CAST(reports_by_kind AS jsonb)) counts (label, total)
                UNION ALL
                SELECT key, kind, string_to_table(names, ','), reports FROM alike, LATERAL (
                    VALUES ('hazard', hazards), ('damage_type', damage_types)
                ) lists (kind, names)
            ) terms (key, kind, name, reports)
            GROUP BY 1, 2, 3 HAVING sum(reports) > 0
        ) each_kind GROUP BY key
    )
    SELECT key AS place_key, *,
           CASE WHEN {IS_WITNESSED} THEN 'witnesses'
                WHEN {IS_RANKED} THEN 'second-hand reports'
                ELSE 'too little evidence' END AS basis,
           -- News follows news, so each further story says less.
           round(CAST(
               1e5 * (danger + ln(1 + second_hand_danger)) / (residents + {PRIOR_RESIDENTS})
               AS numeric
           ), 4) AS score
    FROM (SELECT * FROM counted WHERE reports > 0) counted FULL JOIN kinds USING (key),
         LATERAL (SELECT witnesses + second_hand / 4.0 AS evidence) e,
         LATERAL (
             SELECT name, kind, population, radius_m, geom,
                    (SELECT name FROM damagemap.places WHERE key = p.county_key) AS county,
                    (SELECT name FROM damagemap.places WHERE key = p.state_key) AS state,
                    CASE WHEN population IS NOT NULL OR kind = 'locality'
                         THEN coalesce(population, 0) ELSE (
                        SELECT coalesce(sum(population), 0) FROM damagemap.places
                        WHERE kind = 'locality' AND reach && p.reach
                          AND p.key IN (county_key, state_key)
                    ) END AS residents
             FROM damagemap.places p WHERE p.key = counted.key OFFSET 0
         ) place
    """

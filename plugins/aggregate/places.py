"""Damage by town, county and state, from coarse and exact reports alike."""

from damagemap.engine import Aggregator, Shading
from damagemap.engine.layers import WITNESSES

from .ranking import IS_RANKED, IS_WITNESSED, RANK, by_score

# Added to every population, so that three voices from a hamlet do not top the list.
PRIOR_RESIDENTS = 20_000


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
    }
    sql = f"""
    WITH reports AS MATERIALIZED (
        SELECT key, id, author, created_at, weight, is_confirmed, hazards, damage_types, severity,
               water_depth_m, coalesce(repeat_key, -id) AS repeat_key, needs_help, casualties,
               CASE WHEN needs_help OR casualties THEN 3 WHEN severity = 'severe' THEN 2 ELSE 1 END
                   AS danger
        FROM damagemap.layer_posts, unnest(ARRAY[locality_key, county_key, state_key]) key
        WHERE event_id = :event_id AND is_report AND key IS NOT NULL AND NOT damagemap.lies_outside(
            (SELECT area FROM damagemap.events WHERE id = :event_id), longitude, latitude, radius_m
        )
    ), sources AS (
        -- The same choice as `damagemap.witnesses`, for all places at once.
        SELECT key, max(weight) = 1 AS is_witness, max(weight * danger) AS danger
        FROM (
            SELECT DISTINCT ON (repeat_key, key) key, author, weight, danger FROM reports
            ORDER BY repeat_key, key, weight DESC, is_confirmed DESC, created_at, id
        ) originals
        GROUP BY author, key
    ), weighed AS (
        SELECT key, count(*) FILTER (WHERE is_witness) AS witnesses,
               count(*) FILTER (WHERE NOT is_witness) AS second_hand,
               -- News follows news, so each further story says less.
               coalesce(sum(danger) FILTER (WHERE is_witness), 0)
                   + ln(1 + coalesce(sum(danger) FILTER (WHERE NOT is_witness), 0)) AS danger
        FROM sources GROUP BY key
    ), alike AS (
        SELECT key, hazards, damage_types, count(*) AS reports,
               count(*) FILTER (WHERE severity = 'severe') AS severe,
               count(*) FILTER (WHERE needs_help) AS needs_help,
               count(*) FILTER (WHERE casualties) AS casualties, max(water_depth_m) AS deepest,
               min(created_at) AS first_at, max(created_at) AS last_at
        FROM reports GROUP BY 1, 2, 3
    ), counted AS (
        SELECT key, sum(reports) AS reports, sum(severe) AS severe, sum(needs_help) AS needs_help,
               sum(casualties) AS casualties, max(deepest) AS water_depth_m,
               min(first_at) AS first_at, max(last_at) AS last_at, string_agg(hazards, ',') AS named
        FROM alike GROUP BY key
    ), kinds AS (
        SELECT key, string_agg(kind, ',' ORDER BY reports DESC, kind) AS damage_types
        FROM (
            SELECT key, kind, sum(reports) AS reports
            FROM alike, string_to_table(damage_types, ',') kind GROUP BY 1, 2
        ) each_kind GROUP BY key
    )
    SELECT key AS place_key, place.*, reports, witnesses, second_hand, evidence, severe, needs_help,
           casualties, damage_types, water_depth_m, first_at, last_at,
           CASE WHEN {IS_WITNESSED} THEN 'witnesses'
                WHEN {IS_RANKED} THEN 'second-hand reports'
                ELSE 'too little evidence' END AS basis,
           round(CAST(1e5 * danger / (residents + {PRIOR_RESIDENTS}) AS numeric), 4) AS score,
           (SELECT string_agg(DISTINCT hazard, ',') FROM string_to_table(named, ',') hazard)
               AS hazards
    FROM counted FULL JOIN weighed USING (key) FULL JOIN kinds USING (key),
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

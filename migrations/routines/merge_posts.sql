-- A photo is old if it was seen before the event or, when that has no start, long before the post.
CREATE OR REPLACE FUNCTION damagemap.old_before(event_starts_at timestamptz, posted_at timestamptz)
RETURNS timestamptz LANGUAGE sql STABLE
AS $$ SELECT coalesce(event_starts_at, posted_at - interval '30 days') $$;

CREATE OR REPLACE FUNCTION damagemap.hazard_in_event(hazard text, other_hazards text[], event_hazards text[])
RETURNS SETOF text LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1 AS $$
    SELECT CASE
        WHEN cardinality(event_hazards) = 0 THEN hazard
        WHEN hazard IS NULL AND cardinality(other_hazards) = 0 AND cardinality(event_hazards) = 1
            THEN event_hazards[1]
        ELSE (SELECT name FROM unnest(hazard || other_hazards) WITH ORDINALITY c (name, n)
              WHERE name = ANY (event_hazards) ORDER BY n LIMIT 1)
    END
$$;

-- Derives `outcomes` and `damage_reports` from findings and reviews, touching only rows that
-- change. The settings hold it to index lookups even before a new table has statistics.
CREATE OR REPLACE FUNCTION damagemap.merge_posts(
    ids integer[], finished_plan text DEFAULT NULL, finished_locators text DEFAULT NULL
) RETURNS void LANGUAGE sql
SET search_path FROM CURRENT SET enable_seqscan = off SET enable_mergejoin = off SET jit = off
AS $$
WITH batch AS MATERIALIZED (
    SELECT p.id, p.event, e.id AS event_id, p.text <> '' AS has_text, e.hazards, e.observed_hazards,
           -- Field data is its own review.
           CASE WHEN p.trusted AND p.own_severity = 'none' AND p.own_grade IS NULL THEN 'rejected'
                WHEN p.trusted THEN 'confirmed' END AS own_verdict,
           CASE WHEN p.trusted THEN nullif(p.own_severity, 'none') END AS own_severity,
           CASE WHEN p.trusted THEN p.own_grade END AS own_grade,
           damagemap.old_before(e.starts_at, p.created_at) AS old_before
    FROM damagemap.posts p JOIN damagemap.events e ON e.name = p.event
    WHERE p.id = ANY (ids)
), enabled AS MATERIALIZED (
    -- Every version of an enabled analyzer counts: old results stand until they are replaced.
    SELECT e.event, a.name, a.medium, a.languages, e.decides,
           ARRAY(SELECT id FROM damagemap.analyzers v WHERE v.name = a.name) AS versions
    FROM damagemap.event_analyzers e JOIN damagemap.analyzers a ON a.id = e.analyzer_id
), subjects AS MATERIALIZED (
    SELECT b.*, 'text' AS medium, b.id AS text_id, NULL::integer AS photo_id,
           NULL::integer AS position, NULL AS link, false AS unfetchable
    FROM batch b WHERE b.has_text
    UNION ALL
    SELECT b.*, 'image', NULL, l.photo_id, l.position, l.link, l.error IS NOT NULL
    FROM batch b, LATERAL (
        SELECT pp.position, l.*
        FROM damagemap.post_photos pp JOIN damagemap.photo_links l ON l.id = pp.link_id
        WHERE pp.post_id = b.id OFFSET 0
    ) l
), progress AS (
    SELECT s.id, bool_or(a.done IS NULL AND NOT s.unfetchable) AS pending,
           bool_or(s.unfetchable OR NOT a.done) AS failed, max(a.score) AS score,
           max(a.language) AS language,
           -- One decider that knows the language is enough.
           bool_and(a.unread) FILTER (WHERE s.medium = 'text') AS unread
    FROM subjects s
    LEFT JOIN enabled e ON (e.event, e.medium) = (s.event, s.medium) AND e.decides
    CROSS JOIN LATERAL (
        SELECT bool_or(status = 'done') AS done, max(score) AS score, max(language) AS language,
               bool_or(language <> ALL (e.languages)) IS TRUE AS unread
        FROM (
            SELECT * FROM damagemap.analyses WHERE post_id = s.text_id
            UNION ALL
            SELECT * FROM damagemap.analyses WHERE photo_id = s.photo_id
            OFFSET 0
        ) a
        WHERE analyzer_id = ANY (e.versions)
    ) a
    GROUP BY s.id
), claims AS MATERIALIZED (
    SELECT s.id, s.medium, s.photo_id, s.position, s.link, s.old_before, f.damage_type,
           f.severity, f.probability, f.dav, f.water_depth_m, f.flags, h.hazard,
           CASE WHEN f.hazard IS NULL AND cardinality(s.hazards) = 0 THEN (
               SELECT name FROM unnest(f.other_hazards) WITH ORDINALITY c (name, n)
               WHERE name = ANY (s.observed_hazards) ORDER BY n LIMIT 1
           ) END AS observed_hazard,
           split_part(f.analyzer, ':', 2) = h.hazard AS by_specialist,
           e.decides AND f.severity IS DISTINCT FROM 'none'
               AND (f.hazard IS NULL OR h.hazard IS NOT NULL) AS counts
    FROM subjects s
    CROSS JOIN LATERAL (
        SELECT * FROM damagemap.findings WHERE post_id = s.text_id
        UNION ALL
        SELECT * FROM damagemap.findings WHERE photo_id = s.photo_id
        OFFSET 0
    ) f
    JOIN enabled e ON (e.event, e.medium, e.name) = (s.event, s.medium, f.analyzer)
    CROSS JOIN damagemap.hazard_in_event(f.hazard, f.other_hazards, s.hazards) h (hazard)
), damage AS (
    SELECT c.id, true AS found,
           -- A hazard's own analyzer has weighed the others, and a general one has not weighed it.
           (array_agg(c.hazard ORDER BY c.by_specialist DESC, c.probability DESC NULLS LAST, c.hazard)
               FILTER (WHERE c.hazard IS NOT NULL))[1] AS hazard,
           string_agg(DISTINCT c.hazard, ',' ORDER BY c.hazard) AS hazards,
           (array_agg(c.observed_hazard ORDER BY c.probability DESC NULLS LAST, c.observed_hazard)
               FILTER (WHERE c.observed_hazard IS NOT NULL))[1] AS observed_hazard,
           -- The later word, 'severe', is also the worse.
           max(c.severity) AS severity,
           string_agg(DISTINCT c.damage_type, ',' ORDER BY c.damage_type) AS damage_types,
           max(c.probability) AS probability,
           -- A stated depth beats one that is judged from a photo.
           coalesce(max(c.water_depth_m) FILTER (WHERE c.medium = 'text'), max(c.water_depth_m))
               AS water_depth_m,
           string_agg(DISTINCT flag, ',' ORDER BY flag) AS flags
    FROM claims c
    LEFT JOIN LATERAL unnest(c.flags || ARRAY(
        SELECT 'old_photo' FROM damagemap.photos
        WHERE id = c.photo_id AND least(first_seen_at, taken_at) < c.old_before
    )) flag ON true
    WHERE c.counts
    GROUP BY c.id
), measured AS (
    SELECT id, max(dav) AS dav FROM claims WHERE dav IS NOT NULL GROUP BY id
), shown AS (
    -- A post is shown with its worst damage photo, or else with its first.
    SELECT DISTINCT ON (id) id, photo_id, link
    FROM (
        SELECT id, photo_id, link, position,
               CASE severity WHEN 'severe' THEN 3 ELSE 1 END + coalesce(probability, 0) AS weight
        FROM claims WHERE counts AND medium = 'image'
        UNION ALL
        SELECT id, photo_id, link, position, 0 FROM subjects WHERE medium = 'image'
    ) candidates
    ORDER BY id, weight DESC, position
), parts AS (
    -- Full joins are always hashed, so they stay linear whatever sizes the planner guesses.
    SELECT *
    FROM (
        SELECT id, event_id, hazards AS event_hazards, own_verdict, own_severity, own_grade FROM batch
    ) b
    FULL JOIN progress USING (id)
    FULL JOIN damage USING (id)
    FULL JOIN measured USING (id)
    FULL JOIN shown USING (id)
), merged AS (
    SELECT m.id, m.event_id,
           CASE WHEN v.damaged THEN 'damage'
                WHEN r.verdict = 'rejected' THEN 'no_damage'
                WHEN m.pending THEN 'pending'
                WHEN m.failed OR o.location_error IS NOT NULL THEN 'failed'
                WHEN m.unread THEN 'unread'
                ELSE 'no_damage' END AS status,
           CASE WHEN v.damaged THEN coalesce(r.hazard, m.hazard, m.observed_hazard) END AS hazard,
           CASE WHEN v.damaged THEN coalesce(r.hazard, m.hazards, m.observed_hazard) END AS hazards,
           CASE WHEN v.damaged THEN coalesce(r.severity, m.severity)
                WHEN r.verdict = 'rejected' THEN 'none'
                WHEN m.pending OR m.failed OR m.unread OR o.location_error IS NOT NULL THEN NULL
                ELSE 'none' END AS severity,
           CASE WHEN v.damaged THEN m.damage_types END AS damage_types,
           CASE WHEN m.found THEN m.probability ELSE m.score END AS probability,
           m.dav, m.photo_id, m.link,
           (SELECT copy_group FROM damagemap.photos WHERE id = m.photo_id) AS copy_group,
           CASE WHEN v.damaged THEN f.flags END AS flags, r.verdict, m.language,
           CASE WHEN v.damaged THEN m.water_depth_m END AS water_depth_m,
           CASE WHEN v.damaged THEN r.fema_grade END AS fema_grade,
           CASE WHEN v.damaged THEN h.status END AS help_status
    FROM parts m
    LEFT JOIN LATERAL (SELECT * FROM damagemap.reviews WHERE post_id = m.id OFFSET 0) given ON true
    CROSS JOIN LATERAL (
        SELECT coalesce(given.verdict, m.own_verdict) AS verdict, given.help_status,
               coalesce(given.hazard, CASE WHEN m.own_verdict = 'confirmed' AND m.hazard IS NULL
                   AND cardinality(m.event_hazards) = 1 THEN m.event_hazards[1] END) AS hazard,
               coalesce(given.severity, CASE WHEN given.fema_grade IS NULL THEN coalesce(
                   m.own_severity,
                   CASE WHEN m.own_grade IN ('major', 'destroyed') THEN 'severe'
                        WHEN m.own_grade IS NOT NULL THEN 'minor' END
               ) END) AS severity,
               -- A reviewer's severity sets aside the row's grade, which might contradict it.
               coalesce(given.fema_grade, CASE WHEN given.severity IS NULL THEN m.own_grade END)
                   AS fema_grade
    ) r
    LEFT JOIN LATERAL (SELECT * FROM damagemap.outcomes WHERE post_id = m.id OFFSET 0) o ON true
    CROSS JOIN LATERAL (
        SELECT nullif(coalesce(r.help_status, CASE
            WHEN 'needs_help' = ANY (string_to_array(m.flags, ',')) THEN 'open'
        END), 'dismissed') AS status
    ) h
    CROSS JOIN LATERAL (
        SELECT CASE WHEN r.help_status IS NULL THEN m.flags ELSE (
            SELECT string_agg(flag, ',' ORDER BY flag) FROM unnest(
                array_remove(string_to_array(m.flags, ','), 'needs_help')
                || CASE WHEN h.status IS NOT NULL THEN ARRAY['needs_help'] END
            ) flag
        ) END AS flags
    ) f
    CROSS JOIN LATERAL (
        SELECT coalesce(r.verdict = 'confirmed', m.found, h.status IS NOT NULL) AS damaged
    ) v
)
INSERT INTO damagemap.outcomes AS old (
    post_id, event_id, status, hazard, hazards, severity, damage_types, probability, dav, photo_id,
    photo_url, copy_group, flags, review, language, water_depth_m, fema_grade, help_status, plan,
    located_with, merged_at
)
SELECT *, finished_plan, finished_locators, clock_timestamp() FROM merged
ON CONFLICT (post_id) DO UPDATE SET (
    status, hazard, hazards, severity, damage_types, probability, dav, photo_id, photo_url,
    copy_group, flags, review, language, water_depth_m, fema_grade, help_status, plan, located_with,
    merged_at
) = (
    excluded.status, excluded.hazard, excluded.hazards, excluded.severity, excluded.damage_types,
    excluded.probability, excluded.dav, excluded.photo_id, excluded.photo_url,
    excluded.copy_group, excluded.flags, excluded.review, excluded.language,
    excluded.water_depth_m, excluded.fema_grade, excluded.help_status, coalesce(finished_plan, old.plan),
    coalesce(finished_locators, old.located_with), excluded.merged_at
)
WHERE (
    old.status, old.hazard, old.hazards, old.severity, old.damage_types, old.probability, old.dav,
    old.photo_id, old.photo_url, old.copy_group, old.flags, old.review, old.language,
    old.water_depth_m, old.fema_grade, old.help_status, old.plan, old.located_with
) IS DISTINCT FROM (
    excluded.status, excluded.hazard, excluded.hazards, excluded.severity, excluded.damage_types,
    excluded.probability, excluded.dav, excluded.photo_id, excluded.photo_url,
    excluded.copy_group, excluded.flags, excluded.review, excluded.language,
    excluded.water_depth_m, excluded.fema_grade, excluded.help_status, coalesce(finished_plan, old.plan),
    coalesce(finished_locators, old.located_with)
);

DELETE FROM damagemap.damage_reports d
WHERE d.id = ANY (ids)
  AND ROW(d.*)::text IS DISTINCT FROM
      (SELECT ROW(r.*)::text FROM damagemap.post_results r WHERE r.id = d.id);

INSERT INTO damagemap.damage_reports
SELECT r.*
FROM damagemap.outcomes o,
     LATERAL (SELECT * FROM damagemap.post_results WHERE id = o.post_id OFFSET 0) r
WHERE o.post_id = ANY (ids) AND o.status = 'damage'
ON CONFLICT (id) DO NOTHING;
$$;

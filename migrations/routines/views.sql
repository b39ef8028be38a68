CREATE OR REPLACE VIEW damagemap.post_results AS
SELECT p.id, p.event, p.source, p.source_id, p.created_at, p.text, p.url,
       coalesce(o.status, 'pending') AS status,
       o.hazard, o.hazards, o.severity, o.damage_types, o.probability, o.dav, o.photo_url,
       o.copy_group, o.flags,
       p.place_name, p.location_method, p.location_precision, p.location_radius_m,
       o.review, p.geom, o.language, o.water_depth_m, o.fema_grade,
       p.locality, p.county, p.state, p.country, o.help_status, p.kept::text AS kept,
       p.unplaced_address
FROM damagemap.posts p
LEFT JOIN damagemap.outcomes o ON o.post_id = p.id;

CREATE OR REPLACE VIEW damagemap.post_findings AS
SELECT (row_number() OVER (ORDER BY p.id, f.id))::integer AS id,
       p.id AS post_id, p.event, p.source, p.source_id, p.created_at, found.photo_url, f.analyzer,
       e.decides::integer, f.hazard, f.damage_type, f.severity, f.probability, f.dav,
       f.water_depth_m, nullif(array_to_string(f.flags, ','), '') AS flags, f.evidence::text,
       p.location_precision, p.location_radius_m, p.geom
FROM damagemap.posts p
CROSS JOIN LATERAL (
    SELECT id, NULL AS photo_url FROM damagemap.findings WHERE post_id = p.id
    UNION ALL
    SELECT f.id, l.link FROM damagemap.post_photos pp
    JOIN damagemap.photo_links l ON l.id = pp.link_id
    JOIN damagemap.findings f ON f.photo_id = l.photo_id
    WHERE pp.post_id = p.id
    OFFSET 0
) found
JOIN damagemap.findings f ON f.id = found.id
JOIN damagemap.analyzers a ON a.name = f.analyzer
JOIN damagemap.event_analyzers e ON (e.event, e.analyzer_id) = (p.event, a.id);

-- Each OFFSET 0 makes the plan start from the failures, whatever size it guesses for an event.
CREATE OR REPLACE VIEW damagemap.failures AS
WITH enabled AS (
    SELECT e.event, a.id, a.name
    FROM damagemap.event_analyzers e JOIN damagemap.analyzers a ON a.id = e.analyzer_id
)
SELECT p.id AS post_id, p.event, p.source, p.source_id, f.step, f.link, f.cause
FROM (
    SELECT pp.post_id, NULL AS event, 'fetch' AS step, l.link, l.error AS cause
    FROM damagemap.photo_links l,
         LATERAL (SELECT post_id FROM damagemap.post_photos WHERE link_id = l.id OFFSET 0) pp
    WHERE l.error IS NOT NULL
    UNION ALL
    SELECT a.post_id, e.event, e.name, NULL, a.error
    FROM damagemap.analyses a JOIN enabled e ON e.id = a.analyzer_id
    WHERE a.status = 'failed' AND a.post_id IS NOT NULL
    UNION ALL
    SELECT pp.post_id, e.event, e.name, l.link, a.error
    FROM damagemap.analyses a JOIN enabled e ON e.id = a.analyzer_id,
         LATERAL (SELECT * FROM damagemap.photo_links WHERE photo_id = a.photo_id OFFSET 0) l,
         LATERAL (SELECT post_id FROM damagemap.post_photos WHERE link_id = l.id OFFSET 0) pp
    WHERE a.status = 'failed'
    UNION ALL
    SELECT post_id, NULL, 'locate', NULL, location_error
    FROM damagemap.outcomes WHERE location_error IS NOT NULL
) f, LATERAL (SELECT * FROM damagemap.posts WHERE id = f.post_id OFFSET 0) p
WHERE p.event = coalesce(f.event, p.event);

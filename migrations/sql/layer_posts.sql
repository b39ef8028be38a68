CREATE TABLE damagemap.layer_posts (
    id integer,
    event_id integer,
    author bigint NOT NULL,
    created_at timestamptz,
    longitude double precision,
    latitude double precision,
    radius_m double precision,
    strip integer,
    is_analyzed boolean NOT NULL,
    is_report boolean NOT NULL,
    is_confirmed boolean NOT NULL,
    copy_group integer,
    weight real,
    severity text,
    hazards text,
    damage_types text,
    PRIMARY KEY (id, event_id)
);
CREATE INDEX layer_posts_place ON damagemap.layer_posts (event_id, strip, longitude, radius_m);
CREATE INDEX layer_posts_reports ON damagemap.layer_posts (event_id) WHERE is_report;

CREATE FUNCTION damagemap.strip(latitude float8) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN floor(latitude / 0.005);

-- A foreign key would do the same, but check every row that is added.
CREATE FUNCTION damagemap.forget_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM damagemap.layer_posts WHERE event_id = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER forget_event AFTER DELETE ON damagemap.events
FOR EACH ROW EXECUTE FUNCTION damagemap.forget_event();

CREATE FUNCTION damagemap.witness_weight(review text, flags text)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN review IS DISTINCT FROM 'confirmed'
                 AND string_to_array(flags, ',') && '{second_hand,old_photo}'
            THEN 0.25 ELSE 1 END;

CREATE OR REPLACE FUNCTION damagemap.witnesses(report_ids integer[])
RETURNS TABLE (id integer, weight float8, severity text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT DISTINCT ON (author_hash, CASE WHEN author_hash IS NULL THEN id END) id, weight, severity
    FROM (
        SELECT DISTINCT ON (coalesce(r.copy_group, -r.id)) r.*,
               (SELECT author_hash FROM damagemap.posts p WHERE p.id = r.id),
               damagemap.witness_weight(r.review, r.flags) AS weight
        FROM unnest(report_ids) wanted,
             LATERAL (
                 SELECT d.id, copy_group, review, flags, d.severity, probability, created_at
                 FROM damagemap.damage_reports d WHERE d.id = wanted OFFSET 0
             ) r
        ORDER BY coalesce(r.copy_group, -r.id), weight DESC, r.review, r.created_at, r.id
    ) originals
    ORDER BY author_hash, CASE WHEN author_hash IS NULL THEN id END,
             weight DESC, review, severity DESC NULLS LAST, probability DESC NULLS LAST, id
$$;

-- A note commits with its change, so a refresh misses neither a slow writer nor a deletion.
CREATE OR REPLACE FUNCTION damagemap.note_changed_posts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.layer_changes
    SELECT e.id, t.ids
    FROM (SELECT event, array_agg(id) AS ids FROM touched GROUP BY event) t
    JOIN damagemap.events e ON e.name = t.event;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION damagemap.note_changed_outcomes() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off AS $$
BEGIN
    INSERT INTO damagemap.layer_changes
    SELECT (SELECT id FROM damagemap.events WHERE name = p.event), array_agg(t.post_id)
    FROM touched t, LATERAL (SELECT event FROM damagemap.posts WHERE id = t.post_id OFFSET 0) p
    GROUP BY p.event;
    RETURN NULL;
END $$;

-- Each event's next refresh copies all its posts, and so computes its layers in full.
TRUNCATE damagemap.layer_changes, damagemap.layer_states;
ALTER TABLE damagemap.layer_changes
    DROP of_reports, DROP everywhere, DROP points, ADD post_ids integer[] NOT NULL;
-- Ids do not compress, and trying takes longer than storing them.
ALTER TABLE damagemap.layer_changes ALTER post_ids SET STORAGE EXTERNAL;
INSERT INTO damagemap.layer_changes
SELECT e.id, array_agg(p.id)
FROM damagemap.posts p JOIN damagemap.events e ON e.name = p.event GROUP BY e.id;

ALTER TABLE IF EXISTS damagemap.incidents SET (fillfactor = 45);

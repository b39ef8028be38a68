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

-- A note commits with its change, so a refresh misses neither a slow writer nor a deletion.
CREATE OR REPLACE FUNCTION damagemap.note_changed_posts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.layer_changes
    SELECT e.id, t.ids
    FROM (SELECT event, array_agg(id) AS ids FROM touched GROUP BY event) t
    JOIN damagemap.events e ON e.name = t.event;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION damagemap.note_changed_outcomes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.layer_changes SELECT event_id, array_agg(post_id) FROM touched GROUP BY 1;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER note_added AFTER INSERT ON damagemap.posts
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_posts();
CREATE OR REPLACE TRIGGER note_moved_from AFTER UPDATE ON damagemap.posts
REFERENCING OLD TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_posts();
CREATE OR REPLACE TRIGGER note_moved_to AFTER UPDATE ON damagemap.posts
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_posts();
CREATE OR REPLACE TRIGGER note_deleted AFTER DELETE ON damagemap.posts
REFERENCING OLD TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_posts();

-- The merge replaces a report and never updates it.
CREATE OR REPLACE TRIGGER note_added AFTER INSERT ON damagemap.damage_reports
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_posts();
CREATE OR REPLACE TRIGGER note_deleted AFTER DELETE ON damagemap.damage_reports
REFERENCING OLD TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_posts();

CREATE OR REPLACE TRIGGER note_added AFTER INSERT ON damagemap.outcomes
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_outcomes();
CREATE OR REPLACE TRIGGER note_updated AFTER UPDATE ON damagemap.outcomes
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.note_changed_outcomes();

-- A foreign key would do the same, but check every row that is added.
CREATE OR REPLACE FUNCTION damagemap.forget_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM damagemap.layer_posts WHERE event_id = OLD.id;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER forget_event AFTER DELETE ON damagemap.events
FOR EACH ROW EXECUTE FUNCTION damagemap.forget_event();

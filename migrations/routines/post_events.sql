-- Together these do the work of a foreign key from posts to events, but check once a statement.
CREATE OR REPLACE FUNCTION damagemap.check_event() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    names text[];
    wanted text;
BEGIN
    IF TG_OP = 'INSERT' THEN
        names := ARRAY(SELECT DISTINCT event FROM added);
    ELSE
        names := ARRAY[NEW.event];
    END IF;
    FOREACH wanted IN ARRAY names LOOP
        PERFORM FROM damagemap.events WHERE name = wanted FOR KEY SHARE;
        IF NOT FOUND THEN
            RAISE foreign_key_violation USING MESSAGE = format('There is no event %L.', wanted);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER check_added AFTER INSERT ON damagemap.posts
REFERENCING NEW TABLE AS added EXECUTE FUNCTION damagemap.check_event();
CREATE OR REPLACE TRIGGER check_moved AFTER UPDATE OF event ON damagemap.posts
FOR EACH ROW WHEN (OLD.event <> NEW.event) EXECUTE FUNCTION damagemap.check_event();

CREATE OR REPLACE FUNCTION damagemap.cascade_to_posts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        UPDATE damagemap.posts SET event = NEW.name WHERE event = OLD.name AND NEW.name <> OLD.name;
    ELSIF TG_OP = 'DELETE' THEN
        DELETE FROM damagemap.posts WHERE event = OLD.name;
    ELSE
        DELETE FROM damagemap.posts;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER cascade_to_posts AFTER DELETE OR UPDATE OF name ON damagemap.events
FOR EACH ROW EXECUTE FUNCTION damagemap.cascade_to_posts();
CREATE OR REPLACE TRIGGER cascade_truncation AFTER TRUNCATE ON damagemap.events
EXECUTE FUNCTION damagemap.cascade_to_posts();

-- Runs with the owner's rights, so that a reviewer needs to write only to `reviews`.
CREATE OR REPLACE FUNCTION damagemap.apply_review() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND NEW.post_id <> OLD.post_id THEN
        RAISE EXCEPTION 'A review cannot be moved to another post; delete it and add one.';
    END IF;
    IF NEW.geom IS NOT NULL THEN
        IF OLD.geom IS NULL THEN
            UPDATE damagemap.reviews SET replaced_location = (
                SELECT to_jsonb(l) FROM (
                    SELECT geom::text, location_method, location_precision, location_radius_m,
                           place_name
                    FROM damagemap.posts WHERE id = NEW.post_id
                ) l
            ) WHERE post_id = NEW.post_id;
        END IF;
        UPDATE damagemap.posts
        SET (geom, location_method, location_precision, location_radius_m, place_name)
            = (NEW.geom, 'review', 'exact', 25, NULL)
        WHERE id = NEW.post_id;
    ELSIF OLD.geom IS NOT NULL THEN
        UPDATE damagemap.posts
        SET (geom, location_method, location_precision, location_radius_m, place_name) = (
            SELECT geom, location_method, location_precision, location_radius_m, place_name
            FROM jsonb_populate_record(NULL::damagemap.posts, OLD.replaced_location)
        )
        WHERE id = OLD.post_id;
        -- The locators passed over the post while it was pinned.
        PERFORM damagemap.reopen_posts(ARRAY[OLD.post_id]);
    END IF;
    PERFORM damagemap.merge_posts(ARRAY[coalesce(NEW.post_id, OLD.post_id)]);
    UPDATE damagemap.outcomes SET merged_at = clock_timestamp()
    WHERE post_id = coalesce(NEW.post_id, OLD.post_id);
    NOTIFY qgis;
    RETURN NULL;
END $$;

REVOKE EXECUTE ON FUNCTION damagemap.apply_review FROM PUBLIC;

CREATE OR REPLACE TRIGGER apply_review
AFTER INSERT OR DELETE OR UPDATE OF post_id, verdict, hazard, severity, fema_grade, geom, help_status
ON damagemap.reviews FOR EACH ROW EXECUTE FUNCTION damagemap.apply_review();

-- A grade sets the severity, and a later severity that contradicts the grade removes it.
CREATE OR REPLACE FUNCTION damagemap.match_grade() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    implied text := CASE WHEN NEW.fema_grade IN ('major', 'destroyed') THEN 'severe' ELSE 'minor' END;
    contradicts boolean := NEW.severity <> implied AND NEW.severity IS DISTINCT FROM OLD.severity;
BEGIN
    IF contradicts IS NOT TRUE THEN
        NEW.severity := implied;
    ELSIF NEW.fema_grade = OLD.fema_grade THEN
        NEW.fema_grade := NULL;
    ELSE
        RAISE check_violation USING MESSAGE = 'The FEMA grade ' || NEW.fema_grade
            || ' means the severity ' || implied || ', not ' || NEW.severity || '.';
    END IF;
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER match_grade BEFORE INSERT OR UPDATE OF severity, fema_grade
ON damagemap.reviews FOR EACH ROW WHEN (NEW.fema_grade IS NOT NULL)
EXECUTE FUNCTION damagemap.match_grade();

-- A verdict waits for the batch that is being written, which would otherwise overwrite it.
CREATE OR REPLACE FUNCTION damagemap.wait_for_writers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('damagemap write'));
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER wait_for_writers BEFORE INSERT OR UPDATE OR DELETE ON damagemap.reviews
FOR EACH STATEMENT EXECUTE FUNCTION damagemap.wait_for_writers();

CREATE OR REPLACE FUNCTION damagemap.review_json(review damagemap.reviews) RETURNS jsonb
LANGUAGE sql STABLE SET search_path FROM CURRENT SET extra_float_digits = 1 AS $$
    SELECT jsonb_strip_nulls(jsonb_build_object(
        'verdict', review.verdict, 'hazard', review.hazard, 'severity', review.severity,
        'fema_grade', review.fema_grade, 'note', review.note, 'help_status', review.help_status,
        'pin', CASE WHEN review.geom IS NOT NULL THEN
            jsonb_build_object('longitude', ST_X(review.geom), 'latitude', ST_Y(review.geom)) END
    ))
$$;

-- Only a trigger on the column can tell `SET reviewer = 'Ann'` from a row that was Ann's already.
-- It fires first, by name, and leaves the time empty as a sign for the second.
CREATE OR REPLACE FUNCTION damagemap.sign_review() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_NAME = 'name_given' THEN
        NEW.reviewed_at := NULL;
    ELSE
        NEW.reviewer := coalesce(
            CASE WHEN NEW.reviewed_at IS NULL THEN NEW.reviewer END, session_user
        );
        NEW.reviewed_at := now();
    END IF;
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER name_given BEFORE UPDATE OF reviewer ON damagemap.reviews
FOR EACH ROW EXECUTE FUNCTION damagemap.sign_review();
CREATE OR REPLACE TRIGGER sign_review
BEFORE UPDATE OF reviewer, verdict, hazard, severity, fema_grade, geom, note, help_status
ON damagemap.reviews FOR EACH ROW EXECUTE FUNCTION damagemap.sign_review();

-- Runs with the owner's rights, so that no reviewer can rewrite the history.
CREATE OR REPLACE FUNCTION damagemap.record_review() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    -- What the map and the API know of a change beyond the row.
    described jsonb := nullif(current_setting('damagemap.change', true), '');
    was jsonb := damagemap.review_json(OLD);
    became jsonb := damagemap.review_json(NEW);
    -- A field that is stated again counts too: to agree with a verdict is to give it.
    touched text[] := ARRAY(
        SELECT field FROM jsonb_object_keys(was || became) field
        WHERE was -> field IS DISTINCT FROM became -> field
        UNION
        SELECT field FROM jsonb_array_elements_text(described -> 'fields') field
        WHERE became ? field
        ORDER BY 1
    );
BEGIN
    INSERT INTO damagemap.review_history (
        post_id, reviewer, role, changed_at, fields, before, after, undoes, session, key
    )
    SELECT id, coalesce(described ->> 'reviewer', NEW.reviewer, session_user), session_user,
           clock_timestamp(), touched, was, became, CAST(described ->> 'undoes' AS integer),
           described ->> 'session', described ->> 'key'
    -- A purged post has gone by now, and its history with it.
    FROM damagemap.posts
    WHERE id = coalesce(NEW.post_id, OLD.post_id) AND (touched <> '{}' OR described IS NOT NULL);
    RETURN NULL;
END $$;

-- Moves a withdrawn post's review and its history back from a row of `post_versions`. A post that
-- has a history of its own keeps that.
CREATE OR REPLACE FUNCTION damagemap.restore_review(version_id integer) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    kept damagemap.post_versions := (SELECT v FROM damagemap.post_versions v WHERE id = version_id);
    heir jsonb := jsonb_build_object('post_id', kept.post_id);
BEGIN
    IF EXISTS (SELECT FROM damagemap.review_history WHERE post_id = kept.post_id) THEN
        RETURN;
    END IF;
    INSERT INTO damagemap.reviews
    SELECT * FROM jsonb_populate_record(NULL::damagemap.reviews, kept.review || heir)
    WHERE kept.review IS NOT NULL ON CONFLICT DO NOTHING;
    -- The trigger has just recorded it as a new review.
    DELETE FROM damagemap.review_history
    WHERE post_id = kept.post_id AND kept.review_history IS NOT NULL;
    INSERT INTO damagemap.review_history
    SELECT h.* FROM jsonb_array_elements(kept.review_history) entry,
        jsonb_populate_record(NULL::damagemap.review_history, entry || heir) h
    ON CONFLICT DO NOTHING;
    UPDATE damagemap.post_versions SET review = NULL, review_history = NULL WHERE id = version_id;
END $$;

REVOKE EXECUTE ON FUNCTION damagemap.record_review FROM PUBLIC;

CREATE OR REPLACE TRIGGER record_review
AFTER INSERT OR DELETE OR UPDATE OF verdict, hazard, severity, fema_grade, geom, note, help_status
ON damagemap.reviews FOR EACH ROW EXECUTE FUNCTION damagemap.record_review();

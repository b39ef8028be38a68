-- Every change to a post or its result leaves a note, and the refresh that takes it leaves a time.
-- Runs with the owner's rights, since readers do not see the notes.
CREATE OR REPLACE FUNCTION damagemap.event_revision(event_name text) RETURNS text LANGUAGE sql STABLE
SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT md5(concat_ws(' ',
        (SELECT count(*) FROM damagemap.layer_changes WHERE event_id = e.id),
        (SELECT max(refreshed_at) FROM damagemap.layer_states WHERE event_id = e.id),
        (SELECT max(id) FROM damagemap.review_history)
    ))
    FROM damagemap.events e WHERE name = event_name
$$;
COMMENT ON FUNCTION damagemap.event_revision IS
'Changes whenever the event''s posts, results or reviews do. Cheap enough to poll.';

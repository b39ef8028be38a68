-- Queues finished posts again, and returns them. Their results stand until they are replaced.
CREATE OR REPLACE FUNCTION damagemap.reopen_posts(ids integer[]) RETURNS SETOF integer LANGUAGE sql AS $$
    UPDATE damagemap.outcomes SET plan = NULL, located_with = NULL WHERE post_id = ANY (ids)
    RETURNING post_id
$$;

-- Queues finished posts again, and returns them. Their results stand until they are replaced.
CREATE OR REPLACE FUNCTION damagemap.reopen_posts(ids integer[]) RETURNS SETOF integer LANGUAGE sql AS $$
    UPDATE damagemap.outcomes SET plan = NULL, located_with = NULL WHERE post_id = ANY (ids)
    RETURNING post_id
$$;

CREATE OR REPLACE FUNCTION damagemap.queue_new_posts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.post_queue (event_id, step, post_ids)
    SELECT e.id, step, a.ids
    FROM (SELECT event, array_agg(id) AS ids FROM added GROUP BY event, id / 1000) a
    JOIN damagemap.events e ON e.name = a.event, unnest(ARRAY['clues', 'analysis']) step;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER queue_added AFTER INSERT ON damagemap.posts
REFERENCING NEW TABLE AS added EXECUTE FUNCTION damagemap.queue_new_posts();

CREATE OR REPLACE FUNCTION damagemap.queue_unfinished() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.post_queue (event_id, step, post_ids)
    SELECT e.id, 'analysis', array_agg(o.post_id)
    FROM updated o JOIN damagemap.events e ON e.id = o.event_id
    WHERE o.plan IS DISTINCT FROM e.plan GROUP BY e.id;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER queue_unfinished AFTER UPDATE ON damagemap.outcomes
REFERENCING NEW TABLE AS updated EXECUTE FUNCTION damagemap.queue_unfinished();

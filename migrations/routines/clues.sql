CREATE OR REPLACE FUNCTION damagemap.clue_key(locator text, clue text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN hashtextextended(locator || E'\t' || clue, 0);

-- Takes the posts' clues out of the tallies.
CREATE OR REPLACE FUNCTION damagemap.remove_clues(ids integer[]) RETURNS void LANGUAGE sql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
    WITH removed AS (DELETE FROM damagemap.post_clues WHERE post_id = ANY (ids) RETURNING *),
    by_author AS (SELECT clue_key, event_id, author, count(*) FROM removed GROUP BY 1, 2, 3),
    noted AS (
        UPDATE damagemap.surveys SET changes = changes + 1
        WHERE event_id IN (SELECT event_id FROM removed)
    )
    -- Every row conflicts: unlike a join, that is an index lookup under any plan. The statement
    -- still sees the rows that it removes.
    INSERT INTO damagemap.clue_tallies AS stored
    SELECT clue_key, event_id, '', '', sum(count), count(*) FILTER (WHERE NOT EXISTS (
        SELECT FROM damagemap.post_clues
        WHERE (clue_key, event_id, author) = (a.clue_key, a.event_id, a.author) OFFSET a.count
    ))
    FROM by_author a GROUP BY 1, 2
    ON CONFLICT (clue_key, event_id) DO UPDATE
    SET (posts, authors) = (stored.posts - excluded.posts, stored.authors - excluded.authors);

    DELETE FROM damagemap.clue_tallies WHERE posts = 0;
$$;

CREATE OR REPLACE FUNCTION damagemap.remove_deleted_clues() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM damagemap.remove_clues(ARRAY(SELECT id FROM deleted));
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER remove_clues AFTER DELETE ON damagemap.posts
REFERENCING OLD TABLE AS deleted EXECUTE FUNCTION damagemap.remove_deleted_clues();

CREATE OR REPLACE FUNCTION damagemap.queue_for_clues() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.post_queue (event_id, step, post_ids)
    SELECT id, 'clues', ARRAY[NEW.id] FROM damagemap.events WHERE name = NEW.event;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER queue_for_clues
AFTER UPDATE OF text, author_hash, longitude, latitude, platform_place, platform_box
ON damagemap.posts FOR EACH ROW EXECUTE FUNCTION damagemap.queue_for_clues();

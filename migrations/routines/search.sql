-- `post_words` holds its values, so a change needs every post queued again.
CREATE OR REPLACE FUNCTION damagemap.search_words(written text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    -- Thai, Lao, Burmese, Khmer, kana and Han are written without spaces.
    unspaced CONSTANT text := '[\u0E00-\u0EFF\u1000-\u109F\u1780-\u17FF\u3041-\u30FA\u30FC-\u30FF\u3400-\u9FFF]+';
    folded text := regexp_replace(written COLLATE "C", 'https?://\S+', ' ', 'g');
    pairs text[] := '{}';
BEGIN
    IF strpos(folded, '#') > 0 THEN
        -- #HoustonFlood is also "Houston" and "Flood".
        folded := folded || ' ' || array_to_string(ARRAY(
            SELECT regexp_replace(tag[1], '([a-z])([A-Z0-9])', '\1 \2', 'g')
            FROM regexp_matches(folded COLLATE "C", '#\w+', 'g') tag
        ), ' ');
    END IF;
    IF octet_length(folded) > length(folded) THEN
        -- Accents, vowel points and letters with several forms.
        folded := regexp_replace(normalize(folded, NFKD),
            '[\u0300-\u036F\u0591-\u05C7\u0640\u064B-\u065F\u200C\u200D\uFE0F]', '', 'g');
        folded := translate(replace(lower(normalize(folded, NFC)), 'ß', 'ss'), 'ıςłøđىیکة', 'iσlodييكه');
        folded := regexp_replace(folded,
            '[\u0080-\u00BF\u060C\u061B\u061F\u06D4\u0964\u0965\u2000-\u206F\u3000-\u303F\u30FB]', ' ', 'g');
        folded := regexp_replace(folded, '[\u2190-\u2BFF\U0001F000-\U0001FAFF]', ' \& ', 'g');
        -- The Arabic article is joined to its noun.
        folded := regexp_replace(folded, '(^|[^\u0600-\u06FF])(?:[وبفك]?ال|لل)(?=[\u0600-\u06FF]{2})', '\1', 'g');
        pairs := ARRAY(
            SELECT substr(run[1], start, 2)
            FROM regexp_matches(folded, unspaced, 'g') run, generate_series(1, length(run[1])) start
        );
        folded := regexp_replace(folded, unspaced, ' ', 'g');
    END IF;
    RETURN pairs || array_remove(CAST(
        regexp_split_to_array(lower(folded COLLATE "C"), '[\x01-/:-@\[-`{-\x7F]+') AS varchar(100)[]
    )::text[], '');
END $$;
COMMENT ON FUNCTION damagemap.search_words IS
'A text''s words without case or accents. A script without spaces gives its pairs of characters.';

-- Storing only notes the posts. The map indexes them, so that a run never waits for it.
CREATE OR REPLACE FUNCTION damagemap.queue_for_search() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO damagemap.search_queue (event_id, post_ids)
        SELECT (SELECT id FROM damagemap.events WHERE name = event), array_agg(id)
        FROM added GROUP BY event, id / 1000;
    ELSE
        DELETE FROM damagemap.post_words WHERE post_id = NEW.id;
        INSERT INTO damagemap.search_queue (event_id, post_ids)
        SELECT id, ARRAY[NEW.id] FROM damagemap.events WHERE name = NEW.event;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER search_added AFTER INSERT ON damagemap.posts
REFERENCING NEW TABLE AS added EXECUTE FUNCTION damagemap.queue_for_search();
CREATE OR REPLACE TRIGGER search_edited AFTER UPDATE OF text ON damagemap.posts
FOR EACH ROW WHEN (OLD.text <> NEW.text) EXECUTE FUNCTION damagemap.queue_for_search();

-- Runs with the owner's rights, so that a reader's map can search too.
CREATE OR REPLACE FUNCTION damagemap.index_for_search(event_name text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    event_key integer := (SELECT id FROM damagemap.events WHERE name = event_name);
    wanted integer[] := '{}';
    taken integer[];
BEGIN
    -- Writers go first, and no post can change or go while its words are taken.
    IF current_setting('transaction_read_only') = 'on'
       OR NOT EXISTS (SELECT FROM damagemap.search_queue WHERE event_id = event_key)
       OR NOT pg_try_advisory_xact_lock(hashtext('damagemap write')) THEN
        RETURN false;
    END IF;
    WHILE cardinality(wanted) < 1000 LOOP
        DELETE FROM damagemap.search_queue
        WHERE id = (SELECT max(id) FROM damagemap.search_queue WHERE event_id = event_key)
        RETURNING post_ids INTO taken;
        EXIT WHEN NOT FOUND;
        wanted := wanted || taken;
    END LOOP;
    INSERT INTO damagemap.post_words
    SELECT id, event_key, array_to_tsvector(damagemap.search_words(left(text, 20000)))
    FROM damagemap.posts WHERE id = ANY (wanted) AND text <> ''
    ON CONFLICT DO NOTHING;
    RETURN true;
END $$;
COMMENT ON FUNCTION damagemap.index_for_search IS
'Adds about a thousand of the event''s posts to post_words. False if there was nothing to do, or a writer is busy.';

COMMENT ON TABLE damagemap.post_words IS 'What the map searches texts by. It is filled while the map is open.';
COMMENT ON COLUMN damagemap.post_words.post_id IS 'The id in posts.';
COMMENT ON COLUMN damagemap.post_words.event_id IS 'The id in events.';
COMMENT ON COLUMN damagemap.post_words.words IS 'The search_words of its text.';
COMMENT ON TABLE damagemap.search_queue IS 'Posts that are not in post_words yet.';
COMMENT ON COLUMN damagemap.search_queue.id IS 'Rises with each batch.';
COMMENT ON COLUMN damagemap.search_queue.event_id IS 'The id in events.';
COMMENT ON COLUMN damagemap.search_queue.post_ids IS 'Ids in posts.';
COMMENT ON TABLE damagemap.photo_features IS 'What analyzers computed from each photo, such as the embeddings that the map searches.';
COMMENT ON COLUMN damagemap.photo_features.photo_id IS 'The id in photos.';
COMMENT ON COLUMN damagemap.photo_features.key IS 'The network, and its version.';
COMMENT ON COLUMN damagemap.photo_features.npy IS 'An array in NumPy''s format.';

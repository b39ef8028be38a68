CREATE OR REPLACE FUNCTION damagemap.witness_weight(review text, flags text)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN review IS DISTINCT FROM 'confirmed'
                 AND string_to_array(flags, ',') && '{second_hand,old_photo}'
            THEN 0.25 ELSE 1 END;

-- Copies differ in links, mentions, closing hashtags, punctuation and where they are cut off. A
-- headline also gains its outlet's name or a comment, so less of it is compared. A few words, such
-- as "no power", are what many people say unprompted.
CREATE OR REPLACE FUNCTION damagemap.text_key(body text, is_second_hand boolean)
RETURNS bigint LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    body := regexp_replace(
        lower(left(body, 400)), '^rt\M|https?://\S*|(via )?@[\w.@-]+|&amp;', '', 'g'
    );
    body := regexp_replace(body, '(#\S+\s*)+$', '');
    body := regexp_replace(
        body, '[\u0001-/:-@[-`{-\u00bf\u2000-\u2bff\u3000-\u3002\ufe0f\U0001f000-\U0001faff]+', '', 'g'
    );
    IF octet_length(body) < 24 THEN
        RETURN NULL;
    END IF;
    RETURN hashtextextended(left(body, CASE WHEN is_second_hand THEN 40 ELSE 90 END), 0);
END $$;

CREATE OR REPLACE FUNCTION damagemap.witnesses(report_ids integer[])
RETURNS TABLE (id integer, weight float8, severity text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT DISTINCT ON (author) id, CAST(weight AS float8), severity
    FROM (
        SELECT DISTINCT ON (coalesce(repeat_key, -r.id)) r.*
        FROM unnest(report_ids) wanted,
             LATERAL (
                 SELECT p.id, author, repeat_key, p.weight, is_confirmed, p.severity, probability,
                        created_at, is_report
                 FROM damagemap.layer_posts p WHERE p.id = wanted OFFSET 0
             ) r
        WHERE is_report
        ORDER BY coalesce(repeat_key, -r.id), r.weight DESC, is_confirmed DESC, created_at, r.id
    ) originals
    ORDER BY author, weight DESC, is_confirmed DESC, severity DESC NULLS LAST,
             probability DESC NULLS LAST, id
$$;

COMMENT ON FUNCTION damagemap.witnesses IS
'The independent reports among those given, as of the last refresh: the first with each photo or text, then the best of each author. A second-hand report or an old photo weighs 0.25 until it is confirmed.';

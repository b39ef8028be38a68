CREATE OR REPLACE FUNCTION damagemap.witness_weight(review text, flags text)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN review IS DISTINCT FROM 'confirmed'
                 AND string_to_array(flags, ',') && '{second_hand,old_photo}'
            THEN 0.25 ELSE 1 END;

CREATE OR REPLACE FUNCTION damagemap.witnesses(report_ids integer[])
RETURNS TABLE (id integer, weight float8, severity text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT DISTINCT ON (author_hash, CASE WHEN author_hash IS NULL THEN id END) id, weight, severity
    FROM (
        SELECT DISTINCT ON (coalesce(r.copy_group, -r.id)) r.*,
               (SELECT author_hash FROM damagemap.posts p WHERE p.id = r.id),
               damagemap.witness_weight(r.review, r.flags) AS weight
        FROM unnest(report_ids) wanted,
             LATERAL (
                 SELECT d.id, copy_group, review, flags, d.severity, probability, created_at
                 FROM damagemap.damage_reports d WHERE d.id = wanted OFFSET 0
             ) r
        ORDER BY coalesce(r.copy_group, -r.id), weight DESC, r.review, r.created_at, r.id
    ) originals
    ORDER BY author_hash, CASE WHEN author_hash IS NULL THEN id END,
             weight DESC, review, severity DESC NULLS LAST, probability DESC NULLS LAST, id
$$;

COMMENT ON FUNCTION damagemap.witnesses IS
'The independent reports among those given: the first with each photo, then the best of each author. A second-hand report or an old photo weighs 0.25 until it is confirmed.';

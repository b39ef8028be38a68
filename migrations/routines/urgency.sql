-- The index `damage_reports_queue` holds its values, so a change needs a REINDEX.
CREATE OR REPLACE FUNCTION damagemap.urgency(flags text, severity text, probability double precision)
RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN strpos(flags, 'needs_help') > 0 THEN 8 ELSE 0 END
     + CASE WHEN strpos(flags, 'second_hand') > 0 THEN 0 ELSE 4 END
     + CASE WHEN severity = 'severe' THEN 2 ELSE 0 END + coalesce(probability, 0.5);

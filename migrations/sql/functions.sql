-- Plain SQL with no settings, so that the planner folds each into the query that calls it.

CREATE FUNCTION damagemap.boxes(west float8, south float8, east float8, north float8)
RETURNS SETOF geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1 AS $$
    SELECT ST_MakeEnvelope(west, south, CASE WHEN west > east THEN 180 ELSE east END, north, 4326)
    UNION ALL
    SELECT ST_MakeEnvelope(-180, south, east, north, 4326) WHERE west > east
$$;
COMMENT ON FUNCTION damagemap.boxes IS
'A box as one polygon, or two when west lies east of east and so it crosses the antimeridian.';

CREATE FUNCTION damagemap.surroundings(shape geometry, metres float8)
RETURNS SETOF geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1 AS $$
    SELECT box
    FROM (SELECT greatest(ST_YMin(shape) - metres / 110574, -90) AS south,
                 least(ST_YMax(shape) + metres / 110574, 90) AS north) y,
         LATERAL (SELECT metres / 111319 / cos(radians(greatest(-south, north))) AS margin) m,
         LATERAL (SELECT ST_XMin(shape) - margin AS west, ST_XMax(shape) + margin AS east) x,
         damagemap.boxes(
             CASE WHEN east - west >= 360 THEN -180 WHEN west < -180 THEN west + 360 ELSE west END,
             south,
             CASE WHEN east - west >= 360 THEN 180 WHEN east > 180 THEN east - 360 ELSE east END,
             north
         ) box
$$;
COMMENT ON FUNCTION damagemap.surroundings IS
'One or two boxes that hold everything within some metres of a shape, at any latitude.';

CREATE FUNCTION damagemap.witnesses(report_ids integer[])
RETURNS TABLE (id integer, weight float8, severity text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT DISTINCT ON (author_hash, CASE WHEN author_hash IS NULL THEN id END) id, weight, severity
    FROM (
        SELECT DISTINCT ON (coalesce(r.copy_group, -r.id)) r.*,
               (SELECT author_hash FROM damagemap.posts p WHERE p.id = r.id),
               CASE WHEN r.review IS DISTINCT FROM 'confirmed'
                         AND string_to_array(r.flags, ',') && '{second_hand,old_photo}'
                    THEN 0.25 ELSE 1 END::float8 AS weight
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

CREATE FUNCTION damagemap.reports_between(
    event text, since timestamptz, until timestamptz, coarse boolean DEFAULT false
) RETURNS SETOF damagemap.damage_reports LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM damagemap.damage_reports r
    WHERE r.event = reports_between.event
      AND (since IS NULL OR r.created_at >= since) AND (until IS NULL OR r.created_at < until)
      AND (coarse OR r.location_precision IN ('exact', 'street'))
$$;
COMMENT ON FUNCTION damagemap.reports_between IS
'Reports from since up to but not including until; NULL leaves an end open. Those not placed at a street or better are left out unless coarse is true.';

CREATE FUNCTION damagemap.reports_in_box(
    event text, west float8, south float8, east float8, north float8,
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, coarse boolean DEFAULT false
) RETURNS SETOF damagemap.damage_reports LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT r.*
    FROM damagemap.boxes(west, south, east, north) box,
         damagemap.reports_between(event, since, until, coarse) r
    WHERE ST_Intersects(r.geom, box)
$$;
COMMENT ON FUNCTION damagemap.reports_in_box IS
'Reports in a box of degrees, which may cross the antimeridian. The other arguments are those of reports_between.';

CREATE FUNCTION damagemap.reports_near(
    event text, longitude float8, latitude float8, metres float8,
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, coarse boolean DEFAULT false
) RETURNS SETOF damagemap.damage_reports LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT r.*
    FROM ST_SetSRID(ST_MakePoint(longitude, latitude), 4326) centre,
         damagemap.surroundings(centre, metres) box,
         damagemap.reports_between(event, since, until, coarse) r
    WHERE ST_Intersects(r.geom, box) AND ST_DWithin(r.geom::geography, centre::geography, metres)
    ORDER BY ST_Distance(r.geom::geography, centre::geography), r.id
$$;
COMMENT ON FUNCTION damagemap.reports_near IS
'Reports within some metres of a point, nearest first. The other arguments are those of reports_between.';

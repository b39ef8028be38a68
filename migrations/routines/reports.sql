-- Plain SQL with no settings, so that the planner folds each into the query that calls it.

CREATE OR REPLACE FUNCTION damagemap.reports_between(
    event text, since timestamptz, until timestamptz, coarse boolean DEFAULT false
) RETURNS SETOF damagemap.damage_reports LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM damagemap.damage_reports r
    WHERE r.event = reports_between.event
      AND (since IS NULL OR r.created_at >= since) AND (until IS NULL OR r.created_at < until)
      AND (coarse OR r.location_precision IN ('exact', 'street'))
$$;
COMMENT ON FUNCTION damagemap.reports_between IS
'Reports from since up to but not including until; NULL leaves an end open. Those not placed at a street or better are left out unless coarse is true.';

CREATE OR REPLACE FUNCTION damagemap.reports_in_box(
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

CREATE OR REPLACE FUNCTION damagemap.reports_near(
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

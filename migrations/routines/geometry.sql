-- Plain SQL with no settings, so that the planner folds each into the query that calls it.

CREATE OR REPLACE FUNCTION damagemap.boxes(west float8, south float8, east float8, north float8)
RETURNS SETOF geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1 AS $$
    SELECT ST_MakeEnvelope(west, south, CASE WHEN west > east THEN 180 ELSE east END, north, 4326)
    UNION ALL
    SELECT ST_MakeEnvelope(-180, south, east, north, 4326) WHERE west > east
$$;
COMMENT ON FUNCTION damagemap.boxes IS
'A box as one polygon, or two when west lies east of east and so it crosses the antimeridian.';

CREATE OR REPLACE FUNCTION damagemap.surroundings(shape geometry, metres float8)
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

CREATE OR REPLACE FUNCTION damagemap.strip(latitude float8) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN floor(latitude / 0.005);

CREATE OR REPLACE FUNCTION damagemap.place_cell(spot geometry) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(floor((ST_Y(spot) + 90) * 4), 719) * 1440 + least(floor((ST_X(spot) + 180) * 4), 1439);

-- Flat, which is quick and close enough to choose between neighbouring towns.
CREATE OR REPLACE FUNCTION damagemap.rough_metres(a geometry, b geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 111195 * (point((ST_X(a) - ST_X(b)) * cosd(ST_Y(a)), ST_Y(a)) <-> point(0, ST_Y(b)));

CREATE OR REPLACE FUNCTION damagemap.place(wanted text) RETURNS SETOF damagemap.places
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 AS $$
    SELECT * FROM damagemap.places WHERE key = wanted OFFSET 0
$$;

-- Plain SQL with no settings, so that the planner folds it into a query on many positions.
CREATE OR REPLACE FUNCTION damagemap.places_at(spot geometry, radius float8, place_name text DEFAULT NULL)
RETURNS TABLE (
    neighbourhood_key text, locality_key text, county_key text, state_key text,
    neighbourhood text, locality text, county text, state text, country text
) LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 AS $$
SELECT CASE WHEN has_neighbourhood THEN n.key END, CASE WHEN has_locality THEN l.key END,
       CASE WHEN has_county THEN c.key END, CASE WHEN has_state THEN s.key END,
       CASE WHEN has_neighbourhood THEN n.name END, CASE WHEN has_locality THEN l.name END,
       CASE WHEN has_county THEN c.name END, CASE WHEN has_state THEN s.name END,
       CASE WHEN has_country THEN k.name END
-- A street or a shop may bear a town's name.
FROM (SELECT CASE WHEN radius > 1000 THEN lower(split_part(place_name, ',', 1)) END OFFSET 0)
    g (given)
-- Where boundaries overlap, a pack's is the finer.
CROSS JOIN LATERAL (
    SELECT (array_agg(b.key) FILTER (WHERE b.kind = 'neighbourhood'))[1] AS neighbourhood,
           (array_agg(b.key) FILTER (WHERE b.kind = 'locality'))[1] AS locality,
           (array_agg(b.key) FILTER (WHERE b.kind = 'county'))[1] AS county,
           (array_agg(b.state) FILTER (WHERE b.kind IN ('county', 'state')))[1] AS state
    FROM (
        SELECT p.key, p.kind, CASE WHEN p.kind = 'state' THEN p.key ELSE p.state_key END AS state
        FROM damagemap.place_boundaries b,
             LATERAL (SELECT * FROM damagemap.places WHERE key = b.place_key OFFSET 0) p
        WHERE ST_Intersects(b.geom, spot)
        ORDER BY b.gazetteer_id DESC NULLS LAST, p.radius_m, p.key
    ) b
) bounded
LEFT JOIN LATERAL (
    SELECT t.key, t.name, t.radius_m, t.county_key, t.state_key, t.country_key,
           t.key IS NOT DISTINCT FROM bounded.locality OR metres < t.radius_m + 30000 AS is_near
    FROM (
        SELECT *, damagemap.rough_metres(spot, geom) AS metres FROM (
            SELECT * FROM damagemap.places WHERE kind = 'locality' AND reach && spot
            UNION ALL
            (SELECT * FROM damagemap.places WHERE kind = 'locality' ORDER BY geom <-> spot LIMIT 3)
            UNION ALL
            SELECT * FROM damagemap.places WHERE key = bounded.locality
        ) candidates OFFSET 0
    ) t
    WHERE metres < 300000
    ORDER BY (given IS NOT NULL AND metres < radius + t.radius_m AND lower(t.name) = given) DESC,
             (t.key = bounded.locality) IS TRUE DESC,
             -- A border parts a position from the nearest town beyond it.
             CASE WHEN bounded.state IS NOT NULL THEN t.state_key IS DISTINCT FROM bounded.state
                  ELSE EXISTS (
                      SELECT FROM damagemap.place_boundaries WHERE place_key = t.county_key OFFSET 0
                  ) END,
             metres / t.radius_m, t.key
    LIMIT 1
) town ON true
LEFT JOIN LATERAL (
    SELECT n.key
    FROM damagemap.places n, LATERAL (SELECT damagemap.rough_metres(spot, n.geom)) d (metres)
    WHERE radius <= 10000 AND n.kind = 'neighbourhood' AND n.reach && spot AND metres < n.radius_m
      AND (lower(n.name) = given OR bounded.neighbourhood IS NULL AND NOT EXISTS (
          SELECT FROM damagemap.place_boundaries WHERE place_key = n.key OFFSET 0
      ))
    ORDER BY (lower(n.name) = given) IS TRUE DESC, metres / n.radius_m, n.key LIMIT 1
) nearest ON true
LEFT JOIN LATERAL damagemap.place(coalesce(nearest.key, bounded.neighbourhood)) n ON true
LEFT JOIN LATERAL (SELECT town.* WHERE town.is_near OFFSET 0) l ON true
LEFT JOIN LATERAL damagemap.place(coalesce(bounded.county, l.county_key)) c ON true
LEFT JOIN LATERAL damagemap.place(coalesce(bounded.state, town.state_key)) s ON true
LEFT JOIN LATERAL damagemap.place(
    coalesce(CASE WHEN bounded.state IS NOT NULL THEN s.country_key END, town.country_key)
) k ON true,
-- Naming a level rules out those below it. Any other holds unless the radius is too wide for it.
LATERAL (
    SELECT CASE given WHEN lower(n.name) THEN 1 WHEN lower(l.name) THEN 2 WHEN lower(c.name) THEN 3
                      WHEN lower(s.name) THEN 4 WHEN lower(k.name) THEN 5 ELSE 0 END AS named,
           coalesce(radius, 0) AS spread
    OFFSET 0
) levels,
LATERAL (
    SELECT named = 1 OR named = 0 AND spread <= greatest(n.radius_m, 500) AS has_neighbourhood,
           l.key IS NOT NULL AND (named = 2 OR named < 2 AND spread <= greatest(l.radius_m, 5000))
               AS has_locality
) fine,
LATERAL (
    -- A town's circle takes in its outskirts, and so is wider than many a county.
    SELECT named = 3 OR named < 3
        AND spread <= c.radius_m * CASE WHEN has_locality THEN 2 ELSE 0.5 END
) middle (has_county),
LATERAL (
    SELECT named = 4 OR named < 4 AND s.key IS NOT NULL
        AND (has_locality OR has_county OR spread <= s.radius_m / 2)
) wide (has_state),
LATERAL (
    SELECT named = 5 OR has_locality OR has_county OR has_state OR spread <= k.radius_m / 2
) widest (has_country)
$$;
COMMENT ON FUNCTION damagemap.places_at IS
'The named places that a position lies in, at the levels that its radius in metres supports.';

CREATE OR REPLACE FUNCTION damagemap.place_label(spot geometry, radius float8) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(neighbourhood || ', ' || nullif(locality, neighbourhood),
                    locality, neighbourhood, county, state, country)
    FROM damagemap.places_at(spot, radius)
$$;
COMMENT ON FUNCTION damagemap.place_label IS
'The finest name for a position with a radius in metres, such as Meyerland, Houston.';

-- Where the places are not yet loaded there is no row, and the post waits for the next aggregation.
CREATE OR REPLACE FUNCTION damagemap.post_places(spot geometry, radius float8, place_name text)
RETURNS TABLE (
    neighbourhood_key text, locality_key text, county_key text, state_key text,
    locality text, county text, state text, country text, is_named boolean
) LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 AS $$
    SELECT neighbourhood_key, locality_key, county_key, state_key, locality, county, state, country,
           true
    FROM damagemap.places_at(spot, radius, place_name)
    WHERE radius IS NOT NULL
      AND EXISTS (SELECT FROM damagemap.place_cells WHERE id = damagemap.place_cell(spot))
    OFFSET 0
$$;

CREATE OR REPLACE FUNCTION damagemap.name_post() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    SELECT * INTO NEW.neighbourhood_key, NEW.locality_key, NEW.county_key, NEW.state_key,
                  NEW.locality, NEW.county, NEW.state, NEW.country, NEW.is_named
    FROM damagemap.post_places(NEW.geom, NEW.location_radius_m, NEW.place_name);
    NEW.is_named := FOUND;
    RETURN NEW;
END $$;

-- A batch is named by the statement that locates it, which is several times quicker.
-- Shapes are compared as bytes, since a restore has no search path to find PostGIS's `=` by.
CREATE OR REPLACE TRIGGER name_post
BEFORE UPDATE OF geom, location_radius_m, place_name ON damagemap.posts FOR EACH ROW
WHEN (current_setting('damagemap.naming', true) IS DISTINCT FROM 'on'
      AND (OLD.geom::bytea, OLD.location_radius_m, OLD.place_name)
          IS DISTINCT FROM (NEW.geom::bytea, NEW.location_radius_m, NEW.place_name))
EXECUTE FUNCTION damagemap.name_post();

-- A pack's places come and go with its gazetteer, and so do the names that they gave.
CREATE OR REPLACE FUNCTION damagemap.unname_posts() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE damagemap.posts SET is_named = false
    WHERE is_named AND geom && (
        SELECT ST_SetSRID(ST_Extent(geom), 4326) FROM (
            SELECT geom FROM damagemap.place_boundaries WHERE gazetteer_id = OLD.id
            UNION ALL
            SELECT ST_Expand(coalesce(NEW.area, OLD.area), 0.5)
        ) reached
    );
    RETURN coalesce(NEW, OLD);
END $$;

CREATE OR REPLACE TRIGGER unname_posts BEFORE UPDATE OF area OR DELETE ON damagemap.gazetteers
FOR EACH ROW EXECUTE FUNCTION damagemap.unname_posts();

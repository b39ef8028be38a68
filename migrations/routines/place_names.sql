CREATE OR REPLACE FUNCTION damagemap.place_cell(spot geometry) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(floor((ST_Y(spot) + 90) * 4), 719) * 1440 + least(floor((ST_X(spot) + 180) * 4), 1439);

-- Flat, which is quick and close enough to choose between neighbouring towns.
CREATE OR REPLACE FUNCTION damagemap.rough_metres(a geometry, b geometry) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 111195 * (point((ST_X(a) - ST_X(b)) * cosd(ST_Y(a)), ST_Y(a)) <-> point(0, ST_Y(b)));

-- The settings hold it to index lookups even before the tables have statistics.
CREATE OR REPLACE FUNCTION damagemap.places_at(
    spot geometry, radius float8, place_name text DEFAULT NULL,
    OUT neighbourhood_key text, OUT locality_key text, OUT county_key text, OUT state_key text,
    OUT neighbourhood text, OUT locality text, OUT county text, OUT state text, OUT country text
) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    -- A street or a shop may bear a town's name.
    given text := CASE WHEN radius > 1000 THEN lower(split_part(place_name, ',', 1)) END;
    bounded record;
    town record;
    place record;
    named_kind text;
BEGIN
    -- Where boundaries overlap, a pack's is the finer.
    SELECT (array_agg(b.key) FILTER (WHERE b.kind = 'neighbourhood'))[1] AS neighbourhood,
           (array_agg(b.key) FILTER (WHERE b.kind = 'locality'))[1] AS locality,
           (array_agg(b.key) FILTER (WHERE b.kind = 'county'))[1] AS county,
           (array_agg(b.state) FILTER (WHERE b.kind IN ('county', 'state')))[1] AS state
    INTO bounded
    FROM (
        SELECT p.key, p.kind, CASE WHEN p.kind = 'state' THEN p.key ELSE p.state_key END AS state
        FROM damagemap.place_boundaries b,
             LATERAL (SELECT * FROM damagemap.places WHERE key = b.place_key OFFSET 0) p
        WHERE ST_Intersects(b.geom, spot)
        ORDER BY b.gazetteer_id DESC NULLS LAST, p.radius_m, p.key
    ) b;

    SELECT t.key, t.county_key, t.state_key, t.country_key,
           t.key IS NOT DISTINCT FROM bounded.locality OR metres < t.radius_m + 30000 AS is_near
    INTO town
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
    LIMIT 1;

    IF radius <= 10000 THEN
        SELECT n.key INTO neighbourhood_key
        FROM damagemap.places n, LATERAL (SELECT damagemap.rough_metres(spot, n.geom)) d (metres)
        WHERE n.kind = 'neighbourhood' AND n.reach && spot AND metres < n.radius_m
          AND (lower(n.name) = given OR bounded.neighbourhood IS NULL AND NOT EXISTS (
              SELECT FROM damagemap.place_boundaries WHERE place_key = n.key OFFSET 0
          ))
        ORDER BY (lower(n.name) = given) IS TRUE DESC, metres / n.radius_m, n.key LIMIT 1;
    END IF;

    -- From the finest level to the widest. Naming a level rules out those below it.
    FOR place IN
        SELECT p.key, p.name, p.kind, p.radius_m
        FROM unnest(ARRAY[
            coalesce(neighbourhood_key, bounded.neighbourhood),
            CASE WHEN town.is_near THEN town.key END,
            coalesce(bounded.county, CASE WHEN town.is_near THEN town.county_key END),
            coalesce(bounded.state, town.state_key),
            coalesce(
                (SELECT country_key FROM damagemap.places WHERE key = bounded.state), town.country_key
            )
        ]) WITH ORDINALITY levels (key, level),
        LATERAL (SELECT * FROM damagemap.places WHERE key = levels.key OFFSET 0) p
        ORDER BY level
    LOOP
        IF named_kind IS NULL AND lower(place.name) = given THEN
            named_kind := place.kind;
            SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL INTO
                neighbourhood_key, locality_key, county_key, state_key,
                neighbourhood, locality, county, state;
        ELSIF radius > (CASE place.kind
            WHEN 'neighbourhood' THEN greatest(place.radius_m, 500)
            WHEN 'locality' THEN greatest(place.radius_m, 5000)
            -- A town's circle takes in its outskirts, and so is wider than many a county.
            WHEN 'county' THEN place.radius_m * CASE WHEN locality IS NULL THEN 0.5 ELSE 2 END
            ELSE CASE WHEN coalesce(locality, county, state) IS NULL THEN place.radius_m / 2 END
        END) THEN
            CONTINUE;
        END IF;
        CASE place.kind
            WHEN 'neighbourhood' THEN neighbourhood_key := place.key; neighbourhood := place.name;
            WHEN 'locality' THEN locality_key := place.key; locality := place.name;
            WHEN 'county' THEN county_key := place.key; county := place.name;
            WHEN 'state' THEN state_key := place.key; state := place.name;
            ELSE country := place.name;
        END CASE;
    END LOOP;
    IF neighbourhood IS NULL THEN
        neighbourhood_key := NULL;
    END IF;
END $$;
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

-- Where the places are not yet loaded, the post waits for the next aggregation.
CREATE OR REPLACE FUNCTION damagemap.name_post() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    -- Most posts share their location with others of their batch, so answers are cached until the
    -- transaction ends, in a few settings. Each holds the question and then the answer.
    question text := concat_ws(' ', NEW.geom::text, NEW.location_radius_m, NEW.place_name);
    slot text := 'damagemap.places_' || (hashtext(question) & 255);
    cached text[] := nullif(current_setting(slot, true), '');
BEGIN
    IF NEW.location_radius_m IS NULL THEN
        cached := NULL;
    ELSIF cached[1] IS DISTINCT FROM question OR NEW.location_method = 'review' THEN
        SELECT ARRAY[question, neighbourhood_key, locality_key, county_key, state_key,
                     locality, county, state, country]
        INTO cached
        FROM damagemap.places_at(NEW.geom, NEW.location_radius_m, NEW.place_name)
        WHERE EXISTS (SELECT FROM damagemap.place_cells WHERE id = damagemap.place_cell(NEW.geom));
        PERFORM set_config(slot, coalesce(cached::text, ''), true);
    END IF;
    NEW.is_named := cached IS NOT NULL;
    NEW.neighbourhood_key := cached[2];
    NEW.locality_key := cached[3];
    NEW.county_key := cached[4];
    NEW.state_key := cached[5];
    NEW.locality := cached[6];
    NEW.county := cached[7];
    NEW.state := cached[8];
    NEW.country := cached[9];
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER name_post
BEFORE UPDATE OF geom, location_radius_m, place_name ON damagemap.posts
FOR EACH ROW EXECUTE FUNCTION damagemap.name_post();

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

CREATE OR REPLACE FUNCTION damagemap.ago(event text, span interval) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN newest < now() - interval '7 days' THEN newest ELSE now() END - span
    FROM (
        SELECT max(created_at) AS newest FROM damagemap.layer_posts
        WHERE event_id = (SELECT id FROM damagemap.events WHERE name = event) AND created_at < now()
    ) posts
$$;
COMMENT ON FUNCTION damagemap.ago IS
'That long before now or, for an event with no post in the last week, before its newest post.';

-- Inlined, so that it costs nothing when there is no area.
CREATE OR REPLACE FUNCTION damagemap.lies_in(
    area_keys text[], area_shape geometry, widest_m float8,
    keys text[], spot geometry, radius_m float8
) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (area_keys IS NULL OR keys && area_keys)
   AND (widest_m IS NULL OR radius_m <= widest_m AND ST_Intersects(area_shape, spot));

-- A state's centre may be far from an event that lies within the state.
CREATE OR REPLACE FUNCTION damagemap.lies_outside(
    area geometry, longitude float8, latitude float8, radius_m float8
) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ST_DWithin(area, ST_Point(longitude, latitude, 4326), radius_m / 111195) IS FALSE;

CREATE OR REPLACE FUNCTION damagemap.place_title(place damagemap.places) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT concat_ws(', ', place.name, (
        SELECT name FROM damagemap.places WHERE key = coalesce(place.locality_key, place.state_key)
    ))
$$;

-- The places of a name such as "Harris County, TX", and among namesakes those of the event.
CREATE OR REPLACE FUNCTION damagemap.places_called(event text, given text)
RETURNS SETOF damagemap.places LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT p.*
    FROM regexp_split_to_array(lower(given), '\s*,\s*') parts, damagemap.places p,
         damagemap.events e
    WHERE e.name = event AND (p.key = given OR lower(p.name) = parts[1] AND parts[2:] <@ ARRAY(
        SELECT lower(alias)
        FROM damagemap.places above, unnest(ARRAY[above.name, split_part(key, '.', -1)]) alias
        WHERE above.key IN (p.locality_key, p.county_key, p.state_key, p.country_key)
    ))
    ORDER BY ST_Intersects(e.area, p.geom) IS TRUE DESC, EXISTS (
        SELECT FROM damagemap.layer_posts r WHERE event_id = e.id AND is_report
           AND p.key IN (r.neighbourhood_key, r.locality_key, r.county_key, r.state_key)
    ) DESC
    FETCH FIRST ROW WITH TIES
$$;

-- A post is in a place if it has one of `keys`, and in any other area if it is within `outline`
-- and its radius is at most `widest_m`.
CREATE OR REPLACE FUNCTION damagemap.find_area(
    event text, area text,
    OUT title text, OUT keys text[], OUT outline geometry, OUT widest_m float8
) LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    matches text[];
    edges float8[];
    place damagemap.places;
BEGIN
    IF NOT EXISTS (SELECT FROM damagemap.events WHERE name = event) THEN
        RAISE 'There is no event %.', quote_nullable(event);
    ELSIF area IS NULL THEN
        RETURN;
    END IF;
    area := trim(area);
    IF area ~ '^([-+]?\d{1,3}(\.\d+)? *, *){3}[-+]?\d{1,3}(\.\d+)?$' THEN
        edges := string_to_array(area, ',');
        IF NOT (greatest(@edges[1], @edges[3]) <= 180 AND greatest(@edges[2], @edges[4]) <= 90
                AND edges[2] < edges[4]) THEN
            RAISE '% is no box: give west, south, east and north, in degrees.', area;
        END IF;
        SELECT 'the box ' || area, ST_Union(box) INTO title, outline
        FROM damagemap.boxes(edges[1], edges[2], edges[3], edges[4]) box;
    ELSE
        SELECT min(name), array_agg(area_set || '/' || name), (array_agg(geom))[1]
        INTO title, matches, outline
        FROM damagemap.areas WHERE lower(area) IN (lower(name), lower(area_set || '/' || name));
        IF cardinality(matches) > 1 THEN
            RAISE 'Several of your areas are called %. Say which: %.',
                quote_literal(area), array_to_string(matches, ' or ');
        END IF;
    END IF;
    IF outline IS NOT NULL THEN
        -- An equal-area projection, since a geography may not span half the globe.
        widest_m := sqrt(ST_Area(ST_Transform(outline, 6933)) / pi());
        RETURN;
    END IF;

    matches := ARRAY(SELECT key FROM damagemap.places_called(event, area));
    IF cardinality(matches) = 0 THEN
        RAISE no_data_found USING MESSAGE = format(
            'No loaded area, and no place near the posts, is called %L.', area);
    ELSIF cardinality(matches) > 1 THEN
        RAISE too_many_rows USING MESSAGE = format(
            'Several places are called %L. Give the key of one: %s.',
            area, array_to_string(matches, ' or '));
    END IF;
    SELECT * INTO place FROM damagemap.places WHERE key = matches[1];
    title := damagemap.place_title(place);
    keys := matches || ARRAY(
        SELECT key FROM damagemap.places WHERE kind = 'state' AND country_key = place.key
    );
    SELECT coalesce(ST_Union(geom), place.reach) INTO outline
    FROM damagemap.place_boundaries WHERE place_key = place.key;
END $$;
COMMENT ON FUNCTION damagemap.find_area IS
'What an area means: a box as W,S,E,N, a loaded area as NAME or SET/NAME, or a place by name or key.';

"""Named places, the keys by which posts refer to them, and what area packs add to a gazetteer."""

from alembic import op

from damagemap.migrations import grant_to_readers

revision = "0009"
down_revision = "0008"

SQL = """
ALTER TABLE damagemap.gazetteers
    ADD credits text[] NOT NULL DEFAULT '{}', ADD area geometry(MultiPolygon, 4326);
ALTER TABLE damagemap.gazetteer_features ADD road_class text;

CREATE TABLE damagemap.places (
    key text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    kind text NOT NULL,
    population integer,
    radius_m float8 NOT NULL,
    geom geometry(Point, 4326),
    reach geometry(Polygon, 4326),
    locality_key text COLLATE "C",
    county_key text COLLATE "C",
    state_key text COLLATE "C",
    country_key text COLLATE "C",
    gazetteer_id integer REFERENCES damagemap.gazetteers ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX places_towns ON damagemap.places USING gist (geom) WHERE kind = 'locality';
CREATE INDEX places_locality ON damagemap.places USING gist (reach) WHERE kind = 'locality';
CREATE INDEX places_neighbourhood ON damagemap.places USING gist (reach)
    WHERE kind = 'neighbourhood';

CREATE TABLE damagemap.place_boundaries (
    place_key text COLLATE "C" NOT NULL,
    gazetteer_id integer REFERENCES damagemap.gazetteers ON DELETE CASCADE ON UPDATE CASCADE,
    geom geometry(Geometry, 4326)
);
CREATE INDEX place_boundaries_key ON damagemap.place_boundaries (place_key);
CREATE INDEX place_boundaries_geom ON damagemap.place_boundaries USING gist (geom);

CREATE TABLE damagemap.place_cells (id integer PRIMARY KEY, sources text NOT NULL);

ALTER TABLE damagemap.posts
    ADD neighbourhood_key text COLLATE "C", ADD locality_key text COLLATE "C",
    ADD county_key text COLLATE "C", ADD state_key text COLLATE "C",
    ADD is_named boolean NOT NULL DEFAULT false;
CREATE INDEX posts_unnamed ON damagemap.posts (event)
    WHERE location_radius_m IS NOT NULL AND NOT is_named;
"""


def upgrade() -> None:
    op.execute(SQL)
    grant_to_readers("places", "place_boundaries", "gazetteers", "gazetteer_features")

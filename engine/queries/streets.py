"""Vector tiles of the streets in area packs, for the map to draw without a network."""

from sqlalchemy import Connection, text

from .tiles import Tile

# Farther out, a tile would hold a whole region's roads.
MAJOR_ROADS_ZOOM = 10
ALL_STREETS_ZOOM = 12
# A street is stored in short pieces, which are joined so that its name fits along it.
STREETS = text("""
    SELECT ST_AsMVT(street, 'streets') FROM (
        SELECT name, road_class, ST_AsMVTGeom(
            ST_Transform(ST_LineMerge(ST_CollectionExtract(ST_Collect(geom), 2)), 3857),
            ST_TileEnvelope(:z, :x, :y)
        ) AS geom
        FROM damagemap.gazetteer_features
        WHERE geom && ST_MakeEnvelope(:west, :south, :east, :north, 4326)
          AND road_class = ANY (:classes)
        GROUP BY name, road_class
    ) street
""")


def streets_tile(connection: Connection, tile: Tile) -> bytes:
    if tile.z < MAJOR_ROADS_ZOOM:
        return b""
    classes = ["major", "minor"] if tile.z >= ALL_STREETS_ZOOM else ["major"]
    return bytes(connection.scalar(STREETS, tile.values | {"classes": classes}))

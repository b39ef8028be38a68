"""The outline basemap that the map and the report draw without a network."""

import sqlite3
from contextlib import closing
from pathlib import Path

OUTLINE = Path(__file__).parents[1] / "web" / "vendor" / "outline.mbtiles"
OUTLINE_ZOOM = 4


def outline_tile_data(z: int, x: int, y: int) -> bytes | None:
    query = "SELECT tile_data FROM tiles WHERE (zoom_level, tile_column, tile_row) = (?, ?, ?)"
    with closing(sqlite3.connect(f"{OUTLINE.as_uri()}?immutable=1", uri=True)) as tiles:
        # MBTiles counts rows from the south.
        found = tiles.execute(query, (z, x, 2**z - 1 - y)).fetchone()
    return found[0] if found else None

"""The pages, the vendored libraries and the outline basemap. All are in the package."""

import mimetypes
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse

STATIC = Path(__file__).parent / "static"
VENDOR = Path(__file__).parent / "vendor"
OUTLINE = VENDOR / "outline.mbtiles"
OUTLINE_ZOOM = 4

_PACKED = {"Content-Encoding": "gzip", "Cache-Control": "private, max-age=3600"}
Index = Annotated[int, InPath(ge=0, lt=2**OUTLINE_ZOOM)]
router = APIRouter(include_in_schema=False)

# Windows can register scripts as plain text, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/javascript", ".mjs")


@router.get("/")
def map_page() -> Response:
    return FileResponse(STATIC / "index.html")


@router.get("/docs")
def api_page() -> Response:
    return FileResponse(STATIC / "docs.html")


@router.get("/vendor/{name}")
def library(name: str) -> Response:
    files = {file.stem: file for file in VENDOR.glob("*.gz")}
    if name not in files:
        raise HTTPException(404)
    return FileResponse(files[name], media_type=mimetypes.guess_type(name)[0], headers=_PACKED)


@router.get("/outline/{z}/{x}/{y}.mvt")
def outline_tile(z: Index, x: Index, y: Index) -> Response:
    query = "SELECT tile_data FROM tiles WHERE (zoom_level, tile_column, tile_row) = (?, ?, ?)"
    with closing(sqlite3.connect(f"{OUTLINE.as_uri()}?immutable=1", uri=True)) as tiles:
        # MBTiles counts rows from the south.
        found = tiles.execute(query, (z, x, 2**z - 1 - y)).fetchone()
    return Response(found[0], headers=_PACKED) if found else Response(status_code=204)

"""The pages, the vendored libraries and the outline basemap. All are in the package."""

import mimetypes
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse

from ..queries.basemap import OUTLINE_ZOOM, outline_tile_data

STATIC = Path(__file__).parent / "static"
VENDOR = Path(__file__).parent / "vendor"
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
    found = outline_tile_data(z, x, y)
    return Response(found, headers=_PACKED) if found else Response(status_code=204)

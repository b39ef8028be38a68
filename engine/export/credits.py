"""Puts the data's credits into a finished file, where its format keeps such things."""

import html
import json
import re
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ..util.atomic import atomic_path

HEAD_BYTES = 2**16


def credit_line(credits: Sequence[str]) -> str:
    return f"Places and streets: {'; '.join(credits)}"


def add_credits(path: Path, driver: str, credits: Sequence[str]) -> None:
    """A CSV file has no room for them, and is left as it is."""
    line = credit_line(credits)
    if driver == "GPKG":
        with closing(sqlite3.connect(path)) as package, package:
            package.execute(
                "UPDATE gpkg_contents SET description = trim(description || ' ' || ?)",
                (line,),
            )
    elif driver == "GTiff":
        import rasterio

        with rasterio.open(path, "r+", sparse_ok=True) as raster:
            raster.update_tags(TIFFTAG_COPYRIGHT=line)
    elif driver == "GeoJSON":
        _insert(path, rb"\{", f'\n"attribution": {json.dumps(line)},')
    elif driver == "KML":
        description = f"\n<description>{html.escape(line)}</description>"
        _insert(path, rb"<Document[^>]*>(\s*<name>[^<]*</name>)?", description)


def _insert(path: Path, after: bytes, text: str) -> None:
    with atomic_path(path) as draft, path.open("rb") as old, draft.open("wb") as new:
        head = old.read(HEAD_BYTES)
        new.write(re.sub(after, lambda found: found[0] + text.encode(), head, count=1))
        shutil.copyfileobj(old, new)

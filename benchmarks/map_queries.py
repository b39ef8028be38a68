"""A city among a million reports: by SQL, as a tile, and as the map's first view."""

import math
import shutil
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import uvicorn
from playwright.sync_api import sync_playwright
from sqlalchemy import Connection, text

from damagemap.engine import Engine, create_app
from damagemap.engine.web.filters import Filters
from damagemap.engine.web.tiles import Tile, reports_tile
from damagemap.models import Box

from .harness import Row, fresh_engine, timed

REPORTS = 1_000_000
REGION = Box(west=-99, south=28, east=-93, north=32)
# Half of the reports are spread over the region and half crowd into twenty cities. A fifth are
# coarse, and of the third that have a photo, most share it.
POSTS = """
INSERT INTO damagemap.posts (event, source, source_id, text, created_at, author_hash,
                             location_method, location_precision, location_radius_m, geom)
SELECT 'storm', 'invented', n, repeat('water in the street ', 5),
       timestamptz '2017-08-25Z' + random() * interval '7 days', int4send(n / 3), 'coordinates',
       CASE WHEN coarse THEN 'town' ELSE 'exact' END, CASE WHEN coarse THEN 9000 ELSE 30 END,
       CASE WHEN coarse THEN ST_Point(x, y, 4326)
            WHEN n % 2 = 0 THEN ST_Point(-99 + 6 * random(), 28 + 4 * random(), 4326)
            ELSE ST_Point(x + 0.2 * (random() - random()), y + 0.2 * (random() - random()), 4326)
       END
FROM generate_series(1, :count) n,
     LATERAL (SELECT n / 10 % 20 AS city, n % 5 = 0 AS coarse) kind,
     LATERAL (SELECT -95.4 + 2 * sin(city * 2.4) AS x, 29.75 + 1.6 * sin(city * 1.3) AS y) centre"""
OUTCOMES = """
INSERT INTO damagemap.outcomes (post_id, status, hazard, hazards, severity, probability, copy_group)
SELECT id, 'damage', hazard, hazard, CASE WHEN id % 7 = 0 THEN 'severe' ELSE 'minor' END, random(),
       CASE WHEN id % 3 = 0 THEN id / 9 END
FROM damagemap.posts,
     LATERAL (SELECT CASE WHEN id % 4 = 0 THEN 'wind' ELSE 'flood' END) h (hazard)"""
COPIES = (
    "INSERT INTO damagemap.damage_reports SELECT * FROM damagemap.post_results",
    "CREATE TABLE public.bare AS SELECT * FROM damagemap.damage_reports",
    "CREATE INDEX ON public.bare USING gist (geom)",
)
CITY_BOX = """
SELECT created_at, hazard, severity, text FROM {table}
WHERE event = 'storm' AND location_precision IN ('exact', 'street')
  AND geom && ST_MakeEnvelope(-95.6, 29.6, -95.2, 29.9, 4326)"""
BARE_TILE = """
SELECT ST_AsMVT(t) FROM (
    SELECT id, hazard, severity, review, flags,
           ST_AsMVTGeom(ST_Transform(geom, 3857), ST_TileEnvelope(:z, :x, :y)) AS geom
    FROM public.bare
    WHERE event = 'storm' AND location_precision IN ('exact', 'street')
      AND geom && ST_MakeEnvelope(:west, :south, :east, :north, 4326)
) t"""
# The first is summed up as a crowd; the second holds every report.
TILES = {"a city's tile": (10, -95.4, 29.75), "a district's tile": (12, -95.32, 29.75)}
# When the page has had the last tile of its first view, by the page's own clock.
LAST_TILE = """async () => {
    const page = await import("./static/map.js");
    while (!page.map?.getLayer("shading") || !page.map.loaded()) {
        await new Promise((go) => setTimeout(go, 10));
    }
    return performance.now() / 1000;
}"""


def fill(engine: Engine, count: int) -> None:
    engine.save_event("storm", box=REGION)
    engine.sql(POSTS, count=count)
    for statement in (OUTCOMES, *COPIES, "ANALYZE"):
        engine.sql(statement)
    aggregate_first_view(engine)


def aggregate_first_view(engine: Engine) -> None:
    """Only the layer that the map opens with, since the rest would take minutes."""
    installed = engine.registry.aggregators
    engine.registry.aggregators = {"damage_cells": installed["damage_cells"]}
    engine.aggregate("storm")
    with engine.database.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")


def tile_at(zoom: int, longitude: float, latitude: float) -> Tile:
    down = (1 - math.asinh(math.tan(math.radians(latitude))) / math.pi) / 2
    return Tile(zoom, int((longitude + 180) / 360 * 2**zoom), int(down * 2**zoom))


def race(engine: Engine, *sides: Callable[[Connection], object]) -> list[float]:
    """Each side's median time, taking turns so that both meet the same caches."""

    def once(side: Callable[[Connection], object]) -> float:
        with engine.database.connect() as connection:
            return timed(lambda: side(connection))[0]

    return [median(times) for times in zip(*(map(once, sides) for _ in range(15)), strict=True)]


def compare_box(engine: Engine, count: int) -> Row:
    def box(table: str) -> Callable[[Connection], object]:
        return lambda connection: connection.execute(text(CITY_BOX.format(table=table))).all()

    bare, ours = race(engine, box("public.bare"), box("damagemap.damage_reports"))
    found = len(engine.sql(CITY_BOX.format(table="damagemap.damage_reports")))
    work = f"A city's box among {count:,} reports, by SQL"
    return Row(work, "a bare indexed table", bare, ours, f"{found:,} rows")


def compare_tile(engine: Engine, name: str, tile: Tile) -> Row:
    bare, ours = race(
        engine,
        lambda connection: connection.scalar(text(BARE_TILE), tile.values),
        lambda connection: reports_tile(connection, tile, Filters(event="storm")),
    )
    [(inside,)] = engine.sql(BARE_TILE.replace("ST_AsMVT(t)", "count(*)"), **tile.values)
    note = f"{inside:,} reports; ours also folds near copies and sums up crowds"
    return Row(f"The same, as {name} at zoom {tile.z}", "a bare indexed table", bare, ours, note)


@contextmanager
def served(engine: Engine) -> Iterator[str]:
    server = uvicorn.Server(
        uvicorn.Config(create_app(engine, street_tiles=None), log_level="error")
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


def first_view(engine: Engine) -> list[Row]:
    """In Chromium with an empty cache, and then the same requests without the drawing."""
    with served(engine) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        asked: list[str] = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address)
        drawn = page.evaluate(LAST_TILE)
        page.wait_for_selector("#counts button", timeout=120_000)
        page.goto(f"{address}static/icon.svg")
        tiles = [url for url in dict.fromkeys(asked) if ".mvt" in url or "/setup" in url]
        client = browser.new_context().request
        fetched = median(
            timed(lambda: [client.get(url).body() for url in tiles])[0] for _ in range(3)
        )
    return [
        Row(
            "First map view, its data served",
            "1 s",
            None,
            fetched,
            f"{len(tiles)} requests in turn",
        ),
        Row("First map view, drawn in Chromium", "1 s", None, drawn, "with no GPU"),
    ]


def measure(data: Path, scale: float) -> list[Row]:
    count = round(REPORTS * scale)
    with fresh_engine() as engine:
        fill(engine, count)
        tiles = [compare_tile(engine, name, tile_at(*place)) for name, place in TILES.items()]
        return [compare_box(engine, count), *tiles, *first_view(engine)]

"""A city among a million reports: by SQL, as a tile, and as the map's first view."""

import gc
import math
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import httpx
import uvicorn
from playwright.sync_api import Page, Playwright, sync_playwright
from sqlalchemy import Connection, text

from damagemap.engine import Engine, create_app
from damagemap.engine.queries.filters import Filters
from damagemap.engine.queries.tiles import Tile, reports_tile
from damagemap.engine.web.server import listen
from damagemap.models import Box

from .harness import Row, fresh_engine, timed

REPORTS = 1_000_000
TOKEN = secrets.token_urlsafe()
REGION = Box(west=-99, south=28, east=-93, north=32)
# Half of the reports are spread over the region and half crowd into twenty cities. A fifth are
# coarse, and of the third that have a photo, most share it.
POSTS = """
INSERT INTO damagemap.posts (event, source, source_id, text, created_at, author_hash, is_named,
                             location_method, location_precision, location_radius_m, geom)
SELECT 'storm', 'invented', n, repeat('water in the street ', 5),
       timestamptz '2017-08-25Z' + random() * interval '7 days', int4send(n / 3), true,
       'coordinates', CASE WHEN coarse THEN 'town' ELSE 'exact' END,
       CASE WHEN coarse THEN 9000 ELSE 30 END,
       CASE WHEN coarse THEN ST_Point(x, y, 4326)
            WHEN n % 2 = 0 THEN ST_Point(-99 + 6 * random(), 28 + 4 * random(), 4326)
            ELSE ST_Point(x + 0.2 * (random() - random()), y + 0.2 * (random() - random()), 4326)
       END
FROM generate_series(1, :count) n,
     LATERAL (SELECT n / 10 % 20 AS city, n % 5 = 0 AS coarse) kind,
     LATERAL (SELECT -95.4 + 2 * sin(city * 2.4) AS x, 29.75 + 1.6 * sin(city * 1.3) AS y) centre"""
OUTCOMES = """
INSERT INTO damagemap.outcomes (
    post_id, event_id, status, hazard, hazards, severity, probability, copy_group
)
SELECT id, (SELECT id FROM damagemap.events), 'damage', hazard, hazard,
       CASE WHEN id % 7 = 0 THEN 'severe' ELSE 'minor' END, random(),
       CASE WHEN id % 3 = 0 THEN id / 9 END
FROM damagemap.posts,
     LATERAL (SELECT CASE WHEN id % 4 = 0 THEN 'wind' ELSE 'flood' END) h (hazard)"""
COPIES = (
    "INSERT INTO damagemap.damage_reports SELECT * FROM damagemap.post_results",
    "CREATE TABLE public.bare AS SELECT * FROM damagemap.damage_reports",
    "CREATE INDEX ON public.bare USING gist (geom)",
    "CREATE INDEX ON public.bare (copy_group, created_at, id) WHERE copy_group IS NOT NULL",
)
CITY_BOX = """
SELECT created_at, hazard, severity, text FROM {table}
WHERE event = 'storm' AND location_precision IN ('exact', 'street')
  AND geom && ST_MakeEnvelope(-95.6, 29.6, -95.2, 29.9, 4326)"""
PINS = "event = 'storm' AND location_precision IN ('exact', 'street')"
IN_TILE = f"""
FROM public.bare report WHERE {PINS} AND geom && ST_MakeEnvelope(:west, :south, :east, :north, 4326)
"""
FIRST_COPIES = f"""
AND (copy_group IS NULL OR review IS NOT NULL OR flags LIKE '%needs_help%' OR id = (
    SELECT id FROM public.bare WHERE copy_group = report.copy_group AND {PINS}
    ORDER BY created_at, id LIMIT 1))"""
EVERY_PIN = f"""
SELECT id, hazard, severity, review, flags LIKE '%needs_help%' AS needs_help,
       ST_AsMVTGeom(ST_Transform(geom, 3857), ST_TileEnvelope(:z, :x, :y)) AS geom {IN_TILE}"""
CROWDS = f"""
SELECT min(id) AS id, count(*), max(severity) AS severity, mode() WITHIN GROUP (ORDER BY hazard),
       ST_AsMVTGeom(ST_Transform(ST_Centroid(ST_Collect(geom)), 3857), ST_TileEnvelope(:z, :x, :y))
{IN_TILE} {FIRST_COPIES}
GROUP BY width_bucket(ST_X(geom), :west, :east, 16), width_bucket(ST_Y(geom), :south, :north, 16)"""
# Each with the peer's features, and what they are.
TILES = {
    "a city's tile": ((10, -95.4, 29.75), CROWDS, "in crowds, which ours counts only up to 10"),
    "a district's tile": ((12, -95.32, 29.75), EVERY_PIN + FIRST_COPIES, "copies folded"),
    "a few streets' tile": ((14, -95.32, 29.75), EVERY_PIN + FIRST_COPIES, "copies folded"),
}
DRAWN_MS = "() => performance.getEntriesByName('drawn')[0]?.startTime"
# Reading a pixel waits until the browser has really drawn what it was asked to.
FINISH_DRAWING = """
const mark = performance.mark.bind(performance);
performance.mark = (name) => {
    const gl = name === "drawn" && document.querySelector("#map canvas").getContext("webgl2");
    if (gl) gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    return mark(name);
};"""
EMPTY_MAP = """
import { Map } from "../vendor/maplibre-gl.mjs";
const style = { version: 8, sources: {}, layers: [{ id: "sea", type: "background" }] };
new Map({ container: "map", style }).once("load", () => performance.mark("drawn"));"""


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

    # A full collection of Python's garbage would fall on the same side in every round.
    gc.disable()
    rounds = [[once(side) for side in sides] for _ in range(21)]
    gc.enable()
    return [median(times) for times in zip(*rounds, strict=True)]


def compare_box(engine: Engine, count: int) -> Row:
    def box(table: str) -> Callable[[Connection], object]:
        return lambda connection: connection.execute(text(CITY_BOX.format(table=table))).all()

    bare, ours = race(engine, box("public.bare"), box("damagemap.damage_reports"))
    found = len(engine.sql(CITY_BOX.format(table="damagemap.damage_reports")))
    work = f"A city's box among {count:,} reports, by SQL"
    return Row(work, "a bare indexed table", bare, ours, f"{found:,} rows")


def compare_tile(engine: Engine, name: str) -> Row:
    place, features, kind = TILES[name]
    tile, filters = tile_at(*place), Filters(event="storm")

    def peer(features: str) -> Callable[[Connection], object]:
        query = text(f"SELECT ST_AsMVT(t) FROM ({features}) t")
        return lambda connection: connection.scalar(query, tile.values)

    bare, plain, ours = race(
        engine,
        peer(features),
        peer(EVERY_PIN),
        lambda connection: reports_tile(connection, tile, filters),
    )
    [(inside,)] = engine.sql(f"SELECT count(*) {IN_TILE}", **tile.values)
    note = f"{inside:,} reports, {kind}; {plain / ours:.2f}x against plainly encoding them all"
    return Row(f"The same, as {name} at zoom {tile.z}", "a bare indexed table", bare, ours, note)


@contextmanager
def served(engine: Engine) -> Iterator[str]:
    server = uvicorn.Server(
        uvicorn.Config(create_app(engine, token=TOKEN, street_tiles=None), log_level="error")
    )
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/?token={TOKEN}"
        server.should_exit = True
        thread.join()


@contextmanager
def new_page(playwright: Playwright) -> Iterator[Page]:
    """In a Chromium of its own, so that nothing is cached or compiled."""
    flags = ["--enable-unsafe-swiftshader"]
    launch = playwright.chromium.launch
    with closing(launch(executable_path=shutil.which("chromium"), args=flags)) as browser:
        yield browser.new_page(viewport={"width": 1440, "height": 860})


def draw(page: Page, address: str) -> float:
    """Seconds until every tile of the first view is drawn, by the page's own clock."""
    page.add_init_script(FINISH_DRAWING)
    page.goto(address)
    return page.wait_for_function(DRAWN_MS, polling=100).json_value() / 1000


def draw_and_fetch(playwright: Playwright, address: str) -> tuple[float, float, float]:
    """Seconds to draw an empty map, to draw ours, and to fetch all that ours had asked for."""
    with new_page(playwright) as page:
        script = {"body": EMPTY_MAP, "content_type": "text/javascript"}
        page.route("**/main.js", lambda route: route.fulfill(**script))
        empty = draw(page, address)
    with new_page(playwright) as page:
        asked: list[str] = []
        page.on("request", lambda request: asked.append(request.url))
        drawn = draw(page, address)
        # Lets the queries that follow the first view finish.
        page.wait_for_selector("#counts button", timeout=120_000)
        page.wait_for_selector("#timeline b", timeout=120_000)
    asked.remove(address)
    needed = {url for url in asked if "/api/" not in url or ".mvt" in url or "/setup" in url}
    with httpx.Client(trust_env=False, headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        fetched, _ = timed(lambda: [client.get(url).raise_for_status() for url in needed])
    return empty, drawn, fetched


def first_view(engine: Engine) -> list[Row]:
    with served(engine) as address, sync_playwright() as playwright:
        runs = [draw_and_fetch(playwright, address) for _ in range(3)]
    empty, drawn, fetched = map(median, zip(*runs, strict=True))
    note = f"with no GPU, where an empty MapLibre map takes {empty:.2f} s"
    return [
        Row("First map view, served", "1 s", None, fetched, "page, scripts and tiles in turn"),
        Row("First map view, drawn in Chromium", "1 s", None, drawn, note),
    ]


def measure(data: Path, scale: float) -> list[Row]:
    count = round(REPORTS * scale)
    with fresh_engine() as engine:
        fill(engine, count)
        tiles = [compare_tile(engine, name) for name in TILES]
        return [compare_box(engine, count), *tiles, *first_view(engine)]

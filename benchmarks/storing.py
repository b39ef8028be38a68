"""Storing posts from a sheet, against ogr2ogr loading the same file into an indexed table."""

import resource
import subprocess
from pathlib import Path

from damagemap.engine import Engine

from .feeds import write_feed
from .harness import Row, fresh_engine, timed

PEER_TABLE = """
    CREATE TABLE public.peer (
        fid serial PRIMARY KEY, id text UNIQUE, created_at timestamptz, author text, text text,
        latitude float8, longitude float8, photos text, geom geometry(Point, 4326)
    );
    CREATE INDEX ON public.peer USING gist (geom)
"""


def measure(data: Path, scale: float) -> list[Row]:
    _compare(data, 1_000)  # Loads the modules.
    return [_compare(data, int(count * scale)) for count in (20_000, 200_000, 1_000_000)]


def _compare(data: Path, count: int) -> Row:
    with fresh_engine() as engine:
        feed = write_feed(engine.config.home / "feed.csv", data, count)
        engine.sql(PEER_TABLE)
        peer, _ = timed(lambda: _ogr2ogr(engine, feed))
        engine.sql("CHECKPOINT")
        event = engine.save_event("storm")
        ours, intake = timed(lambda: engine.store(event, feed))
        [(loaded,)] = engine.sql("SELECT count(*) FROM public.peer")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    note = f"{loaded:,} and {intake.stored:,} rows; {ours / count * 1e6:.0f} µs each; {peak_mb} MB"
    return Row(f"Storing {count:,} posts", "ogr2ogr, indexed table", peer, ours, note)


def _ogr2ogr(engine: Engine, feed: Path) -> None:
    url = engine.database.url.set(drivername="postgresql").render_as_string(hide_password=False)
    options = (
        "-append -nln public.peer -a_srs EPSG:4326 --config PG_USE_COPY YES "
        "-oo X_POSSIBLE_NAMES=longitude -oo Y_POSSIBLE_NAMES=latitude"
    )
    subprocess.run(["ogr2ogr", f"PG:{url}", feed, *options.split()], check=True)

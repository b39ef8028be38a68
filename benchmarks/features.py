"""The briefing, exports, backups, sheets sent again and videos, each small and large."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from PIL import Image

from damagemap.engine import export, write_report
from damagemap.engine.db.backups import back_up
from damagemap.engine.photos.media import photos_of, read_local

from .feeds import write_feed
from .harness import Row, fresh_engine, timed
from .invented_event import fill

SMALL, POSTS, SHEET_ROWS, VIDEO_SECONDS = 1_000, 1_000_000, 100_000, 120
SCOPES = {
    "whole": {},
    "`--since 12h`": {"since": "12h"},
    "`--area`, the largest county": {"area": "Harris County, TX"},
}
FORMATS = ("gpkg", "geojson", "csv", "xlsx", "parquet", "kml", "tif")
FRAMES_PER_SECOND = 25


def measure(data: Path, scale: float) -> list[Row]:
    timings = [
        *(each for count in (SMALL, round(POSTS * scale)) for each in _outputs(count)),
        *(each for count in (SMALL, round(SHEET_ROWS * scale)) for each in _sheets(data, count)),
        *(_video(data, seconds) for seconds in (10, max(round(VIDEO_SECONDS * scale), 1))),
    ]
    return [Row(work, "", None, seconds) for work, seconds in timings]


def _outputs(count: int) -> Iterator[tuple[str, float]]:
    with fresh_engine() as engine:
        fill(engine, count)
        engine.aggregate("storm")
        home = engine.config.home
        jobs = {
            f"Report, {name}": partial(write_report, engine, home / "report.html", **scope)
            for name, scope in SCOPES.items()
        }
        jobs |= {
            f"Export, .{kind}": partial(export, engine, home / f"x.{kind}") for kind in FORMATS
        }
        jobs["Backup"] = partial(back_up, engine.config, home / "backup.dump")
        for name, job in jobs.items():
            yield f"{name}, {count:,} posts", timed(job)[0]


def _sheets(data: Path, count: int) -> Iterator[tuple[str, float]]:
    with fresh_engine() as engine:
        sheet = write_feed(engine.config.home / "survey.csv", data, count)
        store = partial(engine.store, engine.save_event("storm"), sheet, source="survey")
        yield f"A sheet of {count:,} rows", timed(store)[0]
        yield "The same sheet again", timed(store)[0]
        sheet.write_bytes(sheet.read_bytes().replace(b"00,user1", b"00,corrected"))
        yield "Again, with the authors of half its rows corrected", timed(store)[0]


def _video(data: Path, seconds: int) -> tuple[str, float]:
    """A pan across one photo after another, with a keyframe every two seconds."""
    photos = [Image.open(path) for path in sorted(data.glob("photos/shippable/*.jpg"))[:5]]
    scenes = [np.asarray(photo.convert("RGB").resize((1280, 720))) for photo in photos]
    with TemporaryDirectory() as folder:
        with av.open(path := f"{folder}/clip.mp4", "w") as video:
            options = {"preset": "ultrafast", "g": str(2 * FRAMES_PER_SECOND)}
            stream = video.add_stream("h264", FRAMES_PER_SECOND, options, width=1280, height=720)
            for number in range(seconds * FRAMES_PER_SECOND):
                scene = scenes[number // (2 * FRAMES_PER_SECOND) % len(scenes)]
                video.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(scene, number, 1))))
            video.mux(stream.encode())
        taken, frames = timed(lambda: [read_local(link) for link in photos_of(path)])
    return f"Choosing and reading {len(frames)} frames of a {seconds} s video at 720p", taken

"""Adding a hazard to an analyzed event, against the event's first analysis.

A scale of 10 gives 10,000 photos. Converting the networks and embedding the hazard's sentences,
which happen once on a computer, are done before either is timed.
"""

import random
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from PIL import Image, ImageOps

from damagemap.engine import Engine

from .harness import Row, fresh_engine, timed
from .photo_files import held_out

PHOTOS = 1000
DAMAGED_SHARE = 0.03
MOST_CROPPED = 0.12
LANDSLIDE = Path(__file__).parent.parent / "examples/damagemap-landslide/damagemap_landslide.py"


def write_feed(data: Path, folder: Path, count: int) -> None:
    """Distinct crops of photos that trained nothing, as rarely damaged as those of a feed."""
    truth, chance = held_out(data, 10**6), random.Random(0)
    pools = {kind: [path for path in truth if truth[path] == kind] for kind in (False, True)}
    for number in range(count):
        image = Image.open(chance.choice(pools[number < DAMAGED_SHARE * count])).convert("RGB")
        border = tuple(round(chance.uniform(0, MOST_CROPPED) * side) for side in image.size * 2)
        ImageOps.crop(image, border).save(folder / f"{number}.jpg", quality=90)


def landslide() -> ModuleType:
    spec = spec_from_file_location(LANDSLIDE.stem, LANDSLIDE)
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def measure(data: Path, scale: float) -> list[Row]:
    count = max(32, round(PHOTOS * scale))
    with TemporaryDirectory() as feed, fresh_engine() as engine:
        write_feed(data, Path(feed), count)
        with Engine(engine.config, [landslide()]) as warm_up:
            warm_up.assess(sorted(Path(feed).iterdir())[:1])
        first_seconds, _ = timed(lambda: engine.run([feed], event="feed"))
        with Engine(engine.config, [landslide()]) as extended:
            seconds, summary = timed(lambda: extended.run(event="feed"))
    analyzed = ", ".join(f"{name} saw {seen:,}" for name, seen in summary.work.analyzed.items())
    note = f"{seconds / first_seconds:.0%} of the time; {analyzed}"
    work = f"A new hazard over {count:,} stored photos"
    return [Row(work, "their first analysis", first_seconds, seconds, note)]

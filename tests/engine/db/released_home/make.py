"""Remakes `made/` with the released code: `python make.py`, in a clone with its history.

The posts and places here are invented. The photos are small copies of the demo's public-domain
ones, which engine/demo/photos/credits.csv credits.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

RELEASE = "9cee806"
HERE = Path(__file__).resolve().parent
MADE = HERE / "made"
PHOTOS = ("photos/flood.jpg", "photos/gauge.jpg", "photos/theatre.jpg", "loose/fire.jpg")
REVIEWS = {
    "3": {"verdict": "confirmed", "fema_grade": "major", "note": "Seen from the road – no roof"},
    "5": {"pin": {"longitude": -97.0512, "latitude": 28.0234}},
    "6": {"verdict": "confirmed", "hazard": "wind", "severity": "minor"},
    "8": {"verdict": "rejected", "note": "An old photo"},
}


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def damagemap(line):
    run(sys.executable, "-m", "damagemap.engine", *line.split())


def install_release(folder):
    """Installs it without its dependencies, which this environment lends."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parents[3])
    (folder / "source").mkdir()
    run("tar", "-xC", folder / "source", input=archive)
    options = ("--quiet", "--no-deps", "--no-build-isolation", "--target", folder / "site")
    run(sys.executable, "-m", "pip", "install", *options, folder / "source")


def write_inputs():
    shutil.copytree(HERE / "inputs", "inputs")
    for name in ("streets.geojson", "districts.geojson"):
        shutil.copy(HERE / name, name)
    Path("examples").mkdir()
    fire = Image.open("source/engine/demo/photos/forest_fire.jpg")
    for n in range(4):
        fire.crop((n * 40, n * 20, fire.width - 120 + n * 40, fire.height)).save(
            f"examples/{n}.jpg"
        )


def haze_answers(engine):
    photos = [f"inputs/{name}" for name in PHOTOS]
    assessed = engine.assess(photos, analyzers=["photo:haze"])
    return {
        name: {"hazard": finding.hazard, "probability": finding.probability}
        for name, each in zip(PHOTOS, assessed, strict=True)
        for finding in each.findings["photo:haze"]
    }


def use_release():
    """Follows the released manual, in the folder where the release is installed."""
    import haze_plugin

    from damagemap import engine as released
    from damagemap.engine import Engine, Recipe, Review, review, train
    from damagemap.models import Box

    assert Path(released.__file__).is_relative_to(Path.cwd())
    write_inputs()
    damagemap("load gazetteer streets.geojson")
    damagemap("load areas districts.geojson")
    with Engine(plugins=[haze_plugin]) as engine:
        untrained = haze_answers(engine)
        train(engine, Recipe("haze", [Path("examples")]))
    with Engine(plugins=[haze_plugin]) as engine:
        answers = haze_answers(engine)
        assert answers["loose/fire.jpg"]["hazard"] != untrained["loose/fire.jpg"]["hazard"]
        box = Box.parse("-98,27,-94,31")
        engine.run(["inputs"], event="storm", box=box, timezone="America/Chicago")
        for source_id, fields in REVIEWS.items():
            [(post,)] = engine.sql("SELECT id FROM posts WHERE source_id = :id", id=source_id)
            review(engine, post, Review(**fields))
        damagemap("purge --author withdrawn --yes")
        engine.aggregate("storm")
        url = engine.database.url.set(drivername="postgresql").render_as_string(False)
    damagemap("db grant --reader released_reader --reviewer released_reviewer")
    damagemap("db backup backup.dump")

    from damagemap.engine.database.embedded import install

    shutil.rmtree(MADE, ignore_errors=True)
    for folder in ("home/photos", "home/models"):
        shutil.copytree(folder, MADE / folder)
    shutil.copyfile("backup.dump", MADE / "backup.dump")
    # The whole database, with its styles and grants, stands in for the server's large data folder.
    run(install() / "pg_dump", "--format=custom", f"--file={MADE / 'database.dump'}", url)
    (MADE / "haze_answers.json").write_text(json.dumps(answers, indent=2) + "\n")


if __name__ == "__main__":
    if sys.argv[1:] == ["use-release"]:
        try:
            use_release()
        finally:
            damagemap("db stop")
    else:
        with TemporaryDirectory() as scratch:
            install_release(Path(scratch))
            os.environ.pop("DAMAGEMAP_DATABASE_URL", None)
            os.environ.update(PYTHONPATH=f"{scratch}/site", DAMAGEMAP_HOME=f"{scratch}/home")
            run(sys.executable, HERE / "make.py", "use-release", cwd=scratch)

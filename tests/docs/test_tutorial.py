"""Follows docs/tutorial.md in a throw-away environment, so that its package leaks nowhere."""

import csv
import os
import re
import shutil
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import pyogrio
import pytest
from fastapi.testclient import TestClient

from damagemap.engine import create_app

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/damagemap-landslide"
TEXT_STEPS, PHOTO_STEPS = (ROOT / "docs/tutorial.md").read_text("utf-8").split("\n## 5.")
BLOCK = re.compile(r"```(\w+) ?(\S*)\n(.*?)```", re.DOTALL)
COMMANDS = {"damagemap": "damagemap.engine", "pip": "pip", "pytest": "pytest"}


@pytest.fixture
def shell(tmp_path, database_url, monkeypatch):
    """Runs commands in a new environment that borrows this one's packages."""
    folder = tmp_path / "environment"
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    borrowed = (f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages())
    (packages / "borrowed.pth").write_text("".join(borrowed))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    setup = "".join(
        f'{name}() {{ "{folder}/bin/python" -m {module} "$@"; }}\n'
        for name, module in COMMANDS.items()
    )
    # pip reads this variable inverted: 0 builds with the setuptools at hand.
    variables = {"PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_DEPS": "1", "COLUMNS": "120"}

    def run(script):
        done = subprocess.run(
            ["bash", "-ec", setup + script],
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        return done.stdout

    return run


def follow(steps, shell):
    """Saves each named block, runs each `sh` block, and compares output with `text` blocks."""
    printed = []
    for language, file, content in BLOCK.findall(steps):
        if file:
            Path(file).write_text(content, "utf-8")
        elif language == "sh":
            printed.append(shell(content))
        else:
            assert printed[-1] == content
    return "".join(printed)


def test_the_example_is_the_tutorials_package(cli, tmp_path):
    cli("new-hazard", "landslide", "--folder", tmp_path / "new")
    written = {file.name: file.read_text("utf-8") for file in (tmp_path / "new").iterdir()}
    [edited] = [content for _, file, content in BLOCK.findall(TEXT_STEPS) if file.endswith(".py")]

    assert written | {"damagemap_landslide.py": edited} == {
        name: (EXAMPLE / name).read_text("utf-8") for name in written
    }


def test_the_hazard_reaches_every_output(shell, engine):
    printed = follow(TEXT_STEPS, shell)

    assert "3 passed" in printed
    assert re.findall(r"Analyzed +(.*)", printed)[1].startswith("5 by text:landslide")
    assert engine.sql(
        "SELECT reports FROM damagemap.damage_counts WHERE name = 'landslide' AND medium = 'any'"
    ) == [(2,)]
    _, _, _, (hazards,) = pyogrio.raw.read("slides.gpkg", "damage_reports", columns=["hazard"])
    assert sorted(hazards) == ["flood", "landslide", "landslide"]
    styles = engine.sql("SELECT styleqml FROM layer_styles WHERE f_table_name = 'damage_reports'")
    assert "#c51b7d" in str(styles[0][0])
    assert "#c51b7d" in Path("slides.html").read_text("utf-8")
    app = create_app(engine, street_tiles=None)
    with TestClient(app, headers={"Authorization": f"Bearer {app.state.token}"}) as client:
        assert client.get("/api/setup").json()["hazards"]["landslide"] == "#c51b7d"


@pytest.mark.slow
def test_twenty_photos_are_used_by_the_next_run(shell, shared):
    with (shared / "photos/manifest.csv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest))
    for folder, split, hazard in [
        ("examples", "train", "landslide"),
        ("check/landslide", "test", "landslide"),
        ("check/none", "test", "none"),
    ]:
        Path(folder).mkdir(parents=True)
        chosen = [row["path"] for row in rows if (row["split"], row["hazard"]) == (split, hazard)]
        for number, path in enumerate(chosen[:: len(chosen) // 20][:20]):
            shutil.copy(shared / "photos" / path, f"{folder}/{number}.jpg")
    shutil.copytree(EXAMPLE, "package")
    shell("pip install ./package; damagemap run check --event slides")

    printed = follow(PHOTO_STEPS, shell)

    assert "photo:landslide before training" in printed
    assert "40 by photo:landslide" in printed
    found = "SELECT source_id FROM damagemap.damage_reports WHERE hazard = 'landslide'"
    folders = [line.split("/")[0] for line in shell(f'damagemap sql --csv "{found}"').split()]
    assert folders.count("landslide") >= 16
    assert folders.count("none") <= 1

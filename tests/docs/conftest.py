"""The demo's database, made once with the real models, and the manual's blocks of code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from damagemap.engine import Engine

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def blocks():
    """The blocks of these languages, in order, from one page or from all."""

    def find(languages, page=None):
        pages = [ROOT / page] if page else [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
        fence = re.compile(rf"^```(?:{languages})\n(.*?)^```", re.DOTALL | re.MULTILINE)
        return [block for each in pages for block in fence.findall(each.read_text("utf-8"))]

    return find


@pytest.fixture(scope="session")
def demo_template(server, template, tmp_path_factory):
    url, home = server.create_database(template), tmp_path_factory.mktemp("demo")
    variables = {"DAMAGEMAP_DATABASE_URL": url.render_as_string(False), "DAMAGEMAP_HOME": str(home)}
    command = [sys.executable, "-m", "damagemap.engine", "demo"]
    subprocess.run(command, env=os.environ | variables, check=True)
    yield url.database, home / "photos"
    server.drop_database(url)


@pytest.fixture
def demo(server, demo_template, home, tmp_path, monkeypatch):
    database, photos = demo_template
    url = server.create_database(database)
    monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", url.render_as_string(False))
    monkeypatch.setenv("DAMAGEMAP_PHOTO_STORE", str(photos))
    monkeypatch.chdir(tmp_path)
    with Engine() as engine:
        yield engine
    server.drop_database(url)

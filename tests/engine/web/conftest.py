"""One small invented storm, run once through the real pipeline and copied for each test."""

import csv
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from damagemap.engine import (
    Embedding,
    Engine,
    ImageAnalyzer,
    Locator,
    TextAnalyzer,
    create_app,
    features_of,
)
from damagemap.models import Box, Finding, Location

MARKUP = "flooded <img src=x onerror=\"document.title='ran'\"></blockquote><script>ran()</script>"
POSTS = [
    ("help", "flooded, help us @jane_doe", "27T03:10", 29.7000, -95.4000, ""),
    ("photo", "look at this", "27T04:10", 29.7010, -95.4010, "water.jpg"),
    ("copy", "look at this too", "28T09:00", 29.8000, -95.3000, "water_again.jpg"),
    ("tree", "tree fell on the house", "26T01:00", 29.7500, -95.5500, ""),
    ("markup", MARKUP, "27T23:30", 29.6200, -95.2500, ""),
    ("town", "flooded here in Toytown", "28T12:00", "", "", ""),
    ("nowhere", "we are flooded", "29T12:00", "", "", ""),
    ("lunch", "lovely lunch", "27T12:00", 29.7005, -95.4005, "lunch.jpg"),
    ("broken", "see the picture", "27T13:00", 29.9000, -95.5000, "missing.jpg"),
]


class Words(TextAnalyzer):
    name = "words"

    def analyze(self, batch):
        return [self.findings(text) for text in batch]

    def findings(self, text):
        if "tree" in text:
            return [Finding(hazard="wind", damage_type="tree", severity="minor", probability=0.7)]
        if "flooded" not in text:
            return [Finding(severity="none", probability=0.3 if "lunch" in text else 0.01)]
        flags = ("needs_help",) if "help" in text else ()
        evidence = {"words": ["flooded"]}
        return [Finding(hazard="flood", probability=0.6, flags=flags, evidence=evidence)]


class Blue(ImageAnalyzer):
    name = "blue"

    def analyze(self, batch):
        found = Finding(hazard="flood", severity="severe", probability=0.9, heatmap=[[0, 0, 1, 1]])
        colours = features_of(
            batch, "colour", lambda photos: [each.pixels(8).mean(axis=(0, 1)) for each in photos]
        )
        return [[found] if blue > red else [] for red, _, blue in colours]

    def embed_description(self, description):
        return Embedding(
            "colour", np.array([name in description for name in ("red", "green", "blue")])
        )


class Toytown(Locator):
    name = "toytown"

    def locate(self, post, scene):
        where = {"longitude": -95.15, "latitude": 29.85, "place_name": "Toytown"}
        if "Toytown" in post.text:
            return Location(method="text", precision="town", radius_m=5000, **where)
        if post.point:
            where = {"longitude": post.point.longitude, "latitude": post.point.latitude}
            return Location(method="coordinates", precision="exact", radius_m=30, **where)
        return None


def toy_engine(**config):
    engine = Engine(**config)
    engine.registry.analyzers = {"words": Words(), "blue": Blue()}
    engine.registry.locators = {"toytown": Toytown()}
    return engine


def write_feed(folder):
    for name, seed, channel, quality in [
        ("water.jpg", 1, 2, 90),
        ("water_again.jpg", 1, 2, 60),
        ("lunch.jpg", 2, 0, 90),
    ]:
        blocks = np.random.default_rng(seed).integers(0, 150, (9, 12, 3), dtype=np.uint8)
        blocks[..., channel] += 100
        exif = Image.Exif()
        exif[0x013B] = "Jane Photographer"
        image = Image.fromarray(blocks).resize((320, 240), Image.Resampling.BICUBIC)
        image.save(folder / name, quality=quality, exif=exif, comment="Jane Photographer")
    with (folder / "posts.csv").open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["id", "text", "created_at", "latitude", "longitude", "photos", "url"])
        for number, (name, text, time, *rest) in enumerate(POSTS):
            url = f"https://twitter.com/jane_doe/status/{900 + number}"
            sheet.writerow([name, text, f"2017-08-{time}:00-05:00", *rest, url])
    return folder / "posts.csv"


@pytest.fixture(scope="session")
def stored_storm(server, template, tmp_path_factory):
    folder = tmp_path_factory.mktemp("storm")
    url = server.create_database(template)
    home = folder / "home"
    with toy_engine(home=home, database_url=url.render_as_string(hide_password=False)) as engine:
        engine.run(
            [write_feed(folder)],
            event="storm",
            box=Box.parse("-95.7,29.5,-95.0,30.0"),
            hazards=["flood", "wind"],
            timezone="America/Chicago",
        )
    yield SimpleNamespace(database=url.database, home=home)
    server.drop_database(url)


@pytest.fixture
def storm(server, stored_storm, monkeypatch, tmp_path_factory):
    """An engine on the storm. Commands use its database too."""
    url = server.create_database(stored_storm.database)
    monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", url.render_as_string(hide_password=False))
    # A copy, since a purge removes files.
    photos = shutil.copytree(
        stored_storm.home / "photos", tmp_path_factory.mktemp("own") / "photos"
    )
    monkeypatch.setenv("DAMAGEMAP_PHOTO_STORE", str(photos))
    with toy_engine() as engine:
        yield engine
    server.drop_database(url)


@pytest.fixture
def ids(storm):
    return dict(storm.sql("SELECT source_id, id FROM damagemap.posts"))


@pytest.fixture
def result(storm):
    """A post's row of `post_results`, with its review and coordinates."""
    query = """
        SELECT p.*, r.fema_grade, r.note, ST_X(p.geom) AS longitude, ST_Y(p.geom) AS latitude
        FROM damagemap.post_results p LEFT JOIN damagemap.reviews r ON r.post_id = p.id
        WHERE source_id = :name"""
    return lambda name: storm.sql(query, name=name)[0]


@pytest.fixture
def client_of():
    """Calls an engine's application in this process: nothing goes through a socket."""

    def make(engine):
        app = create_app(engine, street_tiles=None)
        return TestClient(app, headers={"Authorization": f"Bearer {app.state.token}"})

    return make


@pytest.fixture
def client(storm, client_of):
    with client_of(storm) as client:
        yield client


@pytest.fixture
def ask(client):
    def get(path, **parameters):
        response = client.get(f"/api/{path}", params={"event": "storm", **parameters})
        assert response.status_code == 200, response.text
        return response.json()

    return get

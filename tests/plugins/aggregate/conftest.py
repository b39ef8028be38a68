"""An event whose posts say, as JSON, what the analyzers and the locator will make of them."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import pytest
from PIL import Image
from pyproj import Geod

from damagemap.engine import ImageAnalyzer, Locator, TextAnalyzer
from damagemap.models import Finding, Location, Post

START = datetime(2017, 8, 27, 12, tzinfo=UTC)
HOUSTON = (-95.4012, 29.7023)


class Scripted(TextAnalyzer):
    name = "scripted"

    def analyze(self, batch):
        return [[Finding(**each) for each in json.loads(text)["findings"]] for text in batch]


class EveryPhotoIsWind(ImageAnalyzer):
    name = "windy"

    def analyze(self, batch):
        return [[Finding(hazard="wind", severity="minor", probability=0.8, dav=0.4)] for _ in batch]


class AsTold(Locator):
    name = "told"

    def locate(self, post, scene):
        script = json.loads(post.text)
        if script["at"] is None:
            return None
        (longitude, latitude), radius_m = script["at"], script["radius_m"]
        precision = "exact" if radius_m <= 100 else "street" if radius_m <= 1000 else "town"
        return Location(
            longitude=longitude, latitude=latitude, method="told", precision=precision,
            radius_m=radius_m,
        )  # fmt: skip


class Storm:
    def __init__(self, engine, folder):
        self.engine, self.folder, self.numbers = engine, folder, count(1)
        engine.registry.analyzers = {each.name: each for each in (Scripted(), EveryPhotoIsWind())}
        engine.registry.locators = {"told": AsTold()}
        engine.save_event("storm")

    @staticmethod
    def offset(east_m=0, north_m=0, origin=HOUSTON):
        bearing = np.degrees(np.arctan2(east_m, north_m))
        return Geod(ellps="WGS84").fwd(*origin, bearing, np.hypot(east_m, north_m))[:2]

    def post(self, at=HOUSTON, *, radius_m=30, hours=0, findings=(), author="", photo=None,
             says=None):  # fmt: skip
        """Posts that `says` the same repeat one another."""
        number = next(self.numbers)
        script = {"says": f"{says} " * 90 if says else number, "at": at, "radius_m": radius_m}
        return Post(
            source="test",
            source_id=str(number),
            text=json.dumps(script | {"findings": findings}),
            created_at=None if hours is None else START + timedelta(hours=hours),
            author=f"author{number}" if author == "" else author,
            photos=() if photo is None else (self._photo(photo, number),),
        )

    def report(self, at=HOUSTON, *, hazard="flood", severity="minor", flags=(), **more):
        finding = {"hazard": hazard, "severity": severity, "flags": flags, "probability": 0.9}
        finding["damage_type"] = more.pop("damage_type", None)
        finding["water_depth_m"] = more.pop("water_depth_m", None)
        return self.post(at, findings=[finding], **more)

    def add(self, *posts, event="storm", analyze=True):
        self.engine.store(event, posts)
        if analyze:
            self.engine.analyze(event)
        assert self.engine.aggregate(event) == []

    def id_of(self, post):
        query = "SELECT id FROM damagemap.posts WHERE source_id = :wanted"
        return self.engine.sql(query, wanted=post.source_id)[0].id

    def review(self, post, **verdict):
        values = ", ".join(f":{name}" for name in verdict)
        statement = f"INSERT INTO damagemap.reviews (post_id, {', '.join(verdict)})"
        self.engine.sql(f"{statement} VALUES (:id, {values})", id=self.id_of(post), **verdict)
        assert self.engine.aggregate("storm") == []

    def rows(self, layer, order="id", columns="*"):
        return self.engine.sql(f"SELECT {columns} FROM damagemap.{layer} ORDER BY {order}")

    def _photo(self, scene, number):
        """A near copy of every other photo of that scene."""
        pixels = np.random.default_rng(scene).integers(0, 255, (8, 8, 3), dtype=np.uint8)
        path = self.folder / f"{number}.jpg"
        Image.fromarray(pixels).resize((300 + number,) * 2, Image.Resampling.BICUBIC).save(path)
        return str(path)


@pytest.fixture
def storm(engine, tmp_path):
    return Storm(engine, tmp_path)

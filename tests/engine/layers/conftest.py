from datetime import UTC, datetime

import pytest
import sqlalchemy

from damagemap.engine import Locator, TextAnalyzer, grant
from damagemap.models import Finding, Location, Point, Post

# Text, longitude, radius in metres, and the hour on 27 August in UTC.
POSTS = [
    ("severe flood at @ann_b's, see https://twitter.com/ann_b/status/42", -95.41, 30, 3),
    ('=HYPERLINK("x") minor flood;=1+1\n<img src=x> café 🌊\x08', -95.42, 300, 12),
    ("severe wind", -95.91, 30, 20),
    ("minor flood in town", -95.37, 20_000, 21),
    ("flood somewhere", None, None, 22),
    ("all is well", -95.41, 30, 23),
]


class Words(TextAnalyzer):
    name = "words"

    def analyze(self, batch):
        def among(text, *words):
            return next((word for word in words if word in text), None)

        return [
            [Finding(hazard=hazard, severity=among(text, "minor", "severe"), probability=0.9)]
            if (hazard := among(text, "flood", "wind"))
            else []
            for text in batch
        ]


class Stated(Locator):
    name = "stated"

    def locate(self, post, scene):
        if point := post.point:
            precision = {30: "exact", 300: "street", 20_000: "town"}[point.radius_m]
            return Location(**dict(point), method="stated", precision=precision)


@pytest.fixture
def analyzed(engine):
    """An engine with the event `storm`, in Chicago's time zone, and no layers yet."""
    engine.registry.analyzers = {"words": Words()}
    engine.registry.locators = {"stated": Stated()}
    event = engine.save_event("storm", timezone="America/Chicago")
    posts = [
        Post(
            source="twitter",
            source_id=str(number),
            text=text,
            author=f"author_{number}",
            url=f"https://twitter.com/author_{number}/status/{number}",
            created_at=datetime(2017, 8, 27, hour, tzinfo=UTC),
            point=longitude and Point(longitude=longitude, latitude=29.71, radius_m=radius_m),
        )
        for number, (text, longitude, radius_m, hour) in enumerate(POSTS, 1)
    ]
    engine.store(event, posts)
    engine.analyze(event)
    return engine


@pytest.fixture
def storm(analyzed):
    assert analyzed.aggregate("storm") == []
    return analyzed


@pytest.fixture
def roles(storm, server):
    """The URLs of the reader and the reviewer."""
    granted = grant(storm)
    yield [role.url.render_as_string(hide_password=False) for role in granted]
    names = ", ".join(role.name for role in granted)
    with storm.database.begin() as connection:
        connection.execute(sqlalchemy.text(f"DROP OWNED BY {names}"))
    server.run(f"DROP ROLE {names}")

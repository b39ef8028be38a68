import random
import re
from datetime import UTC, datetime

import pytest
from PIL import Image

from damagemap.engine import TextAnalyzer
from damagemap.engine.pipeline.merge import merge_findings
from damagemap.models import Finding

BOX_QUERY = """
    SELECT created_at, hazard, severity, text FROM damagemap.damage_reports
    WHERE event = 'storm' AND location_precision IN ('exact', 'street')
      AND geom && ST_MakeEnvelope(-95.6, 29.6, -95.2, 29.9, 4326)
"""


def saying(*findings, name="fixed", **attributes):
    members = {"name": name, "analyze": lambda _, batch: [list(findings)] * len(batch)}
    return type("Fixed", (TextAnalyzer,), members | attributes)()


@pytest.fixture
def post(write_posts):
    return write_posts({"id": 1, "text": "flooded", "latitude": 29.7123, "longitude": -95.4321})


def test_findings_merge_into_one_flat_row(run_with, post, engine):
    analyzer = saying(
        Finding(hazard="flood", damage_type="vehicle", severity="severe", probability=0.6),
        Finding(hazard="wind", damage_type="tree", severity="minor", probability=0.9, flags=["a"]),
    )
    run_with([analyzer], post)

    assert engine.sql(
        "SELECT hazard, hazards, severity, damage_types, probability, flags FROM damage_reports"
    ) == [("wind", "flood,wind", "severe", "tree,vehicle", 0.9, "a")]
    assert engine.sql("TABLE damage_reports") == engine.sql("TABLE post_results")


def test_a_hazards_own_analyzer_names_the_hazard(run_with, post, engine):
    general = saying(Finding(hazard="earthquake", probability=0.99))
    specialist = saying(Finding(hazard="landslide", probability=0.8), name="fixed:landslide")
    run_with([general, specialist], post)

    assert engine.sql("SELECT hazard, probability FROM damage_reports") == [("landslide", 0.99)]


def test_a_weak_analyzer_adds_evidence_but_makes_no_report(run_with, post, engine):
    weak = saying(Finding(hazard="wind", dav=0.4), name="weak", rank=10)
    run_with([saying(), weak], post)

    assert engine.sql("SELECT status, severity, dav FROM post_results") == [
        ("no_damage", "none", 0.4)
    ]


def test_an_evidence_analyzer_waits_for_damage(run_with, toys, write_posts):
    costly = saying(name="costly", rank=10, runs="on_damage")

    summary = run_with([toys.ToyText(), costly], write_posts({"text": "flooded"}, {"text": "dry"}))

    assert summary.work.analyzed == {"toy-text": 2, "costly": 1}


def test_an_evidence_analyzer_does_not_stand_in_for_a_missing_one(run_with, post, statuses):
    run_with([saying(Finding(hazard="flood"), rank=10, runs="on_damage")], post)

    assert statuses() == {"1": "pending"}


@pytest.mark.parametrize(
    ("hazards", "expected"),
    [(None, [("earthquake",)]), (["flood", "wind"], [("wind",)]), (["flood"], [])],
)
def test_the_events_hazards_settle_a_collapsed_house(run_with, post, engine, hazards, expected):
    run_with([saying(Finding(hazard="earthquake", other_hazards=["wind"]))], post, hazards=hazards)

    assert engine.sql("SELECT hazard FROM damage_reports") == expected


def test_clean_text_with_an_unread_photo_is_not_cleared(run_with, toys, write_posts, statuses):
    posts = write_posts(
        {"id": "link", "text": "fine", "photos": "https://example.invalid/a.jpg"},
        {"id": "gone", "text": "fine", "photos": "missing.jpg"},
        {"id": "report", "text": "flooded", "photos": "missing.jpg"},
    )
    run_with([toys.ToyText(), toys.ToyPhoto()], posts, offline=True)

    assert statuses() == {"link": "pending", "gone": "failed", "report": "damage"}


def test_a_copy_of_a_photo_from_before_the_event_is_flagged(
    run_with, toys, write_posts, write_photo, engine, tmp_path
):
    Image.open(write_photo("new.jpg", blue=True)).resize((200, 150)).save(tmp_path / "old.jpg")
    analyzers = [toys.ToyText(), toys.ToyPhoto()]
    now = write_posts({"photos": "new.jpg", "created_at": "2017-08-27T00:00Z"})
    run_with(analyzers, now, starts_at=datetime(2017, 8, 25, tzinfo=UTC))
    assert engine.sql("SELECT flags FROM damage_reports") == [(None,)]

    earlier = write_posts({"photos": "old.jpg", "created_at": "2017-08-20T00:00Z"})
    run_with(analyzers, earlier, event="earlier")

    assert dict(engine.sql("SELECT event, flags FROM damage_reports")) == {
        "storm": "old_photo",
        "earlier": None,
    }
    assert engine.sql("SELECT count(DISTINCT copy_group) FROM damage_reports") == [(1,)]


def test_a_verdict_overrides_the_model_until_it_is_withdrawn(run_with, toys, post, engine):
    shown = "SELECT severity, ST_X(geom), location_method FROM damage_reports"
    run_with([toys.ToyText()], post)
    original = engine.sql(shown)
    engine.sql(
        "INSERT INTO reviews (post_id, verdict, severity, geom) "
        "SELECT id, 'confirmed', 'minor', ST_Point(-95, 30, 4326) FROM posts"
    )

    run_with([saying()])
    assert engine.sql(shown) == [("minor", -95, "review")]

    run_with([toys.ToyText()])
    engine.sql("DELETE FROM reviews")
    assert engine.sql(shown) == original
    engine.sql("INSERT INTO reviews (post_id, verdict) SELECT id, 'rejected' FROM posts")
    assert engine.sql(shown) == []


def test_a_box_query_uses_the_gist_index(run_with, toys, write_posts, engine):
    rows = [
        {"text": "flooded", "latitude": 29.7123 + n % 40 / 2, "longitude": -95.4321 + n // 40}
        for n in range(1000)
    ]
    run_with([toys.ToyText()], write_posts(*rows))

    assert len(engine.sql(BOX_QUERY)) == 1
    assert re.search(r"Index Cond: \(+geom &&", str(engine.sql(f"EXPLAIN {BOX_QUERY}")))


def test_unstored_findings_merge_as_stored_ones_do(run_with, write_posts, engine):
    rng, names = random.Random(0), ("general", "other", "general:landslide")

    def answer():
        if rng.random() < 0.1:
            return None
        return [
            Finding(
                hazard=rng.choice([None, "flood", "wind", "landslide"]),
                severity=rng.choice([None, "none", "none", "none", "minor", "severe"]),
                probability=rng.choice([None, 0, 0.3, 0.6, 0.9]),
            )
            for _ in range(rng.choice([0, 0, 1, 2]))
        ]

    answers = {f"post {n}": {name: answer() for name in names} for n in range(300)}

    def analyze(self, batch):
        return [answers[text][self.name] for text in batch]

    analyzers = [saying(name=name, analyze=analyze) for name in names]
    run_with(analyzers, write_posts(*({"text": text} for text in answers)))

    query = "SELECT text, status, probability, hazard, nullif(severity, 'none') FROM post_results"
    stored = {text: tuple(row) for text, *row in engine.sql(query)}
    assert {row[0] for row in stored.values()} == {"damage", "no_damage", "failed"}
    for text, given in answers.items():
        found = {name: each for name, each in given.items() if each is not None}
        merged = merge_findings(found, failed=len(found) < len(given))
        assert stored[text] == tuple(vars(merged).values()), given

import pytest

from damagemap.engine import DamagemapError, Review, review, reviewed_examples


def test_a_grade_confirms_and_outlives_reanalysis(storm, ids, result):
    review(storm, ids["tree"], Review(fema_grade="destroyed"))
    review(storm, ids["tree"], Review(hazard="flood"))
    storm.registry.analyzers["words"].version = "finds-nothing"
    storm.registry.analyzers["words"].findings = lambda text: []
    storm.analyze("storm")
    assert result("nowhere").status == "no_damage"
    row = result("tree")
    assert (row.status, row.review, row.hazard) == ("damage", "confirmed", "flood")
    assert (row.severity, row.fema_grade) == ("severe", "destroyed")


def test_rejecting_drops_the_grade(storm, ids, result):
    review(storm, ids["tree"], Review(fema_grade="major", note="drove past"))
    review(storm, ids["tree"], Review(verdict="rejected"))
    row = result("tree")
    assert (row.status, row.fema_grade, row.note) == ("no_damage", None, "drove past")


def test_a_pin_is_no_verdict_and_taking_it_back_leaves_no_trace(storm, ids, result):
    before = result("town")
    review(storm, ids["town"], Review(pin={"longitude": -95.2, "latitude": 29.8}))
    row = result("town")
    assert (row.longitude, row.latitude, row.location_precision) == (-95.2, 29.8, "exact")
    assert row.review is None
    review(storm, ids["town"], Review(pin=None))
    assert result("town") == before
    assert storm.sql("SELECT * FROM damagemap.reviews") == []


def test_a_confirmation_labels_only_the_part_that_showed_damage(storm, ids):
    review(storm, ids["photo"], Review(severity="minor"))
    review(storm, ids["tree"], Review(hazard="flood"))
    review(storm, ids["lunch"], Review(verdict="rejected"))
    review(storm, ids["broken"], Review(verdict="confirmed"))
    review(storm, ids["town"], Review(note="no verdict"))
    texts = {each.subject: each.labels for each in reviewed_examples(storm, "text", "storm")}
    assert {text: (labels.damage, labels.hazard) for text, labels in texts.items()} == {
        "tree fell on the house": (True, "flood"),
        "lovely lunch": (False, None),
    }
    photos = reviewed_examples(storm, "image")
    assert [(each.labels.severity, each.labels.event) for each in photos] == [
        ("minor", "storm"),
        ("none", "storm"),
    ]
    assert photos[0].subject.image.size == (320, 240)
    storm.save_event("other")
    assert reviewed_examples(storm, "image", "other") == []
    with pytest.raises(DamagemapError, match="calm"):
        reviewed_examples(storm, "text", "calm")


def test_doubtful_verdicts_teach_nothing(storm, ids):
    storm.sql("UPDATE damagemap.posts SET text = 'we are flooded' WHERE source_id = 'town'")
    review(storm, ids["town"], Review(verdict="confirmed"))
    review(storm, ids["nowhere"], Review(verdict="rejected"))
    assert reviewed_examples(storm, "text") == []

    review(storm, ids["photo"], Review(verdict="rejected"))
    assert len(reviewed_examples(storm, "image")) == 1
    storm.sql("UPDATE damagemap.photos SET first_seen_at = '2012-10-29'")
    assert reviewed_examples(storm, "image") == []

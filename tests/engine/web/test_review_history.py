import pytest
from sqlalchemy.exc import DBAPIError

from damagemap.engine import DamagemapError, Review, review
from damagemap.engine.queries.reviews import ConflictError, Signature, save_review, undo_change

PIN = {"longitude": -95.123456789012, "latitude": 29.8}


@pytest.fixture
def history(storm):
    query = "SELECT reviewer, before, after FROM damagemap.review_history ORDER BY id"
    return lambda: [tuple(row) for row in storm.sql(query)]


@pytest.fixture
def change(storm, ids):
    def send(reviewer, key, seen=None, **fields):
        signature = Signature(reviewer=reviewer, session=reviewer, key=key, seen=seen)
        save_review(storm.database, ids["tree"], Review(**fields), signature)

    return send


@pytest.fixture
def undo(storm, ids):
    return lambda name, key: undo_change(storm.database, ids["tree"], key, Signature(reviewer=name))


def test_changes_from_python_and_sql_are_recorded_with_what_they_replaced(storm, ids, history):
    review(storm, ids["tree"], Review(verdict="confirmed"), "Ann")
    storm.sql("UPDATE damagemap.reviews SET note = 'a', reviewer = 'Ann'")
    storm.sql("UPDATE damagemap.reviews SET note = NULL")
    [(role, signed)] = storm.sql("SELECT session_user, reviewer FROM damagemap.reviews")
    storm.sql("DELETE FROM damagemap.reviews")
    confirmed = {"verdict": "confirmed"}
    assert signed == role
    assert history() == [
        ("Ann", {}, confirmed),
        ("Ann", confirmed, confirmed | {"note": "a"}),
        (role, confirmed | {"note": "a"}, confirmed),
        (role, confirmed, {}),
    ]


def test_a_purge_takes_the_history(storm, change, history):
    change("Ann", "1", note="her name is Jane", pin=PIN)
    storm.purge(["tree"])
    assert history() == []


def test_a_change_on_a_stale_view_is_refused_and_a_repeat_is_harmless(change, history, result):
    change("Ann", "1", seen=0, note="mine")
    change("Ann", "2", seen=0, verdict="confirmed")
    with pytest.raises(ConflictError, match="Ann changed"):
        change("Ben", "3", seen=0, verdict="rejected")
    change("Ben", "3", seen=2, note="theirs")
    change("Ann", "1", seen=0, note="mine")
    assert (result("tree").review, result("tree").note, len(history())) == (
        "confirmed",
        "theirs",
        3,
    )


def test_undo_reverts_ones_own_change_and_nothing_else(change, undo, history, result):
    change("Ann", "1", verdict="rejected")
    change("Ben", "2", note="drove past", pin=PIN)
    with pytest.raises(DamagemapError, match="Ann's"):
        undo("Ben", "1")
    undo("Ann", "1")
    undo("Ann", "1")
    assert history()[2:] == [("Ann", history()[1][2], {"note": "drove past", "pin": PIN})]
    assert result("tree").status == "damage"


@pytest.mark.parametrize("later", [{"verdict": "confirmed"}, {"fema_grade": "major"}])
def test_undo_never_takes_away_a_verdict_that_another_has_given_too(change, undo, result, later):
    change("Ann", "1", verdict="confirmed")
    change("Ben", "2", **later)
    with pytest.raises(ConflictError, match="Ben"):
        undo("Ann", "1")
    undo("Ben", "2")
    assert result("tree").review == "confirmed"
    undo("Ann", "1")
    assert (result("tree").review, result("tree").severity) == (None, "minor")


def test_a_grade_and_a_severity_never_disagree(storm, ids, change, undo, result):
    def graded():
        return result("tree").fema_grade, result("tree").severity

    with pytest.raises(DamagemapError, match="destroyed means the severity severe"):
        change("Ann", "0", fema_grade="destroyed", severity="minor")
    change("Ann", "1", fema_grade="destroyed")
    change("Ann", "2", severity="minor")
    assert graded() == (None, "minor")
    undo("Ann", "2")
    assert graded() == ("destroyed", "severe")
    storm.sql("UPDATE damagemap.reviews SET fema_grade = 'affected'")
    assert graded() == ("affected", "minor")
    with pytest.raises((DamagemapError, DBAPIError), match="major means"):
        storm.sql(
            "INSERT INTO damagemap.reviews (post_id, severity, fema_grade) "
            f"VALUES ({ids['help']}, 'minor', 'major')"
        )


def test_a_call_for_help_is_open_until_a_reviewer_says_otherwise(storm, ids, result):
    def call(name):
        return result(name).status, result(name).help_status, result(name).flags

    assert call("help") == ("damage", "open", "needs_help")
    assert call("tree") == ("damage", None, None)
    review(storm, ids["help"], Review(help_status="passed_on"))
    assert (*call("help"), result("help").review) == ("damage", "passed_on", "needs_help", None)
    review(storm, ids["help"], Review(help_status="dismissed"))
    assert call("help") == ("damage", None, None)
    review(storm, ids["lunch"], Review(help_status="open"))
    assert call("lunch") == ("damage", "open", "needs_help")
    review(storm, ids["lunch"], Review(verdict="rejected"))
    assert call("lunch") == ("no_damage", None, None)

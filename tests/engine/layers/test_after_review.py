from damagemap.engine import Engine, Review, review

COUNTED = "SELECT count(*) FROM damagemap.layer_posts WHERE is_report"
INCIDENTS = "SELECT id FROM damagemap.incidents"
WIND = 3


def test_a_review_from_python_reaches_the_layers(storm):
    before = storm.sql(INCIDENTS)

    review(storm, WIND, Review(verdict="rejected"))

    assert len(storm.sql(INCIDENTS)) == len(before) - 1


def test_a_failing_layer_is_named_and_the_review_stands(storm, caplog):
    storm.registry.aggregators["incidents"].sql = "SELECT broken"

    review(storm, WIND, Review(verdict="rejected"))

    assert "incidents failed" in caplog.text
    assert storm.sql(COUNTED) == [(4,)]


def test_the_reviewer_role_leaves_the_layers_to_the_owner(storm, roles):
    with Engine(database_url=roles[1]) as reviewer:
        review(reviewer, WIND, Review(verdict="rejected"))

    assert storm.sql(COUNTED) == [(5,)]
    storm.aggregate("storm")
    assert storm.sql(COUNTED) == [(4,)]

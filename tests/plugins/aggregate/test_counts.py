from datetime import UTC, datetime


def counts(storm):
    return {
        (r.medium, r.kind, r.name): (r.reports, r.witnesses) for r in storm.rows("damage_counts")
    }


def test_reports_are_counted_by_medium_as_in_table_5(storm):
    storm.add(
        storm.report(damage_type="vehicle", photo=1, author="ann"),
        storm.report(None, damage_type="vehicle", severity="severe", author="ann"),
        storm.post(photo=1, hours=1),
        storm.post(photo=2),
        storm.post(),
    )

    assert counts(storm) == {
        ("any", "total", "all"): (4, 2),
        ("any", "hazard", "flood"): (2, 1),
        ("any", "hazard", "wind"): (3, 2),
        ("any", "damage_type", "vehicle"): (2, 1),
        ("any", "severity", "minor"): (3, 2),
        ("any", "severity", "severe"): (1, 1),
        ("text", "total", "all"): (2, 1),
        ("text", "hazard", "flood"): (2, 1),
        ("text", "damage_type", "vehicle"): (2, 1),
        ("text", "severity", "minor"): (1, 1),
        ("text", "severity", "severe"): (1, 1),
        ("photo", "total", "all"): (3, 2),
        ("photo", "hazard", "wind"): (3, 2),
        ("photo", "severity", "minor"): (3, 2),
    }


def test_a_hazard_that_the_event_rules_out_is_not_counted(storm):
    storm.engine.save_event("storm", hazards=["flood"])
    storm.add(storm.report(photo=1))

    assert {medium for medium, _, _ in counts(storm)} == {"any", "text"}


def test_verdicts_override_the_counts(storm):
    wrong, miscalled, missed = storm.report(), storm.report(), storm.post()
    storm.add(wrong, miscalled, missed)
    storm.review(wrong, verdict="rejected")
    storm.review(miscalled, hazard="wind")
    storm.review(missed, verdict="confirmed")

    found = counts(storm)
    assert found["any", "total", "all"] == (2, 2)
    assert found["text", "hazard", "wind"] == (1, 1)
    assert not any(name == "flood" for _, _, name in found)


def test_days_follow_the_events_zone(storm):
    # 04:00 UTC on the 28th is still the 27th in Chicago.
    storm.add(
        storm.report(hours=16, severity="severe"),
        storm.post(hours=16),
        storm.post(hours=18),
        storm.report(hours=None),
    )
    assert [(row.day, row.posts) for row in storm.rows("daily_counts", "day")] == [
        ("2017-08-28", 3),
        (None, 1),
    ]

    storm.engine.save_event("storm", timezone="America/Chicago")
    storm.add()

    assert storm.rows("daily_counts", "day", "day, starts_at, posts, reports, severe") == [
        ("2017-08-27", datetime(2017, 8, 27, 5, tzinfo=UTC), 2, 1, 1),
        ("2017-08-28", datetime(2017, 8, 28, 5, tzinfo=UTC), 1, 0, 0),
        (None, None, 1, 1, 0),
    ]

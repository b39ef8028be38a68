from damagemap.models import Box


def ranked(storm, columns):
    return storm.rows("incidents", "rank", columns)


def test_three_witnesses_outrank_one_account_and_one_shared_photo(storm):
    storm.add(
        *(storm.report(author="ann") for _ in range(20)),
        *(storm.post(storm.offset(2000), photo=1) for _ in range(6)),
        *(storm.report(storm.offset(4000, 50 * step), damage_type="tree") for step in range(3)),
    )

    assert ranked(storm, "rank, reports, witnesses, hazards, damage_types") == [
        (1, 3, 3, "flood", "tree"),
        (2, 20, 1, "flood", None),
        (3, 6, 1, "wind", None),
    ]
    assert 130 <= ranked(storm, "radius_m")[0].radius_m <= 131


def test_distance_and_a_days_silence_part_incidents(storm):
    first = storm.report()
    joined = [
        storm.report(storm.offset(290), hours=20),
        storm.report(hours=40),
        storm.report(hours=None),
    ]
    apart = [storm.report(storm.offset(0, 310), hours=1), storm.report(storm.offset(9), hours=70)]
    storm.add(first, *joined, *apart)

    members = {row.report_ids for row in ranked(storm, "report_ids")}

    groups = [[first, *joined], *([each] for each in apart)]
    assert members == {",".join(str(storm.id_of(post)) for post in group) for group in groups}


def test_a_line_of_reports_does_not_chain_into_one_incident(storm):
    storm.add(*(storm.report(storm.offset(200 * step), hours=step) for step in range(10)))

    assert ranked(storm, "reports") == [(2,)] * 5


def test_reports_meet_across_the_antimeridian(storm):
    storm.add(storm.report((179.9995, -16.8)), storm.report((-179.9995, -16.8)))

    assert ranked(storm, "reports, radius_m < 150") == [(2, True)]


def test_need_severity_and_confirmation_raise_the_rank_and_hearsay_lowers_it(storm):
    kinds = [{"flags": ["needs_help"]}, {"severity": "severe"}, {}, {}, {"flags": ["second_hand"]}]
    posts = [storm.report(storm.offset(1000 * step), **kind) for step, kind in enumerate(kinds)]
    storm.add(*posts)
    storm.review(posts[2], verdict="confirmed")

    assert ranked(storm, "top_report_id, score") == list(
        zip(map(storm.id_of, posts), [1.9, 1.35, 1, 0.9, 0.225], strict=True)
    )


def test_a_photo_first_posted_elsewhere_is_weak_evidence(storm):
    storm.add(storm.post(photo=1), storm.post(storm.offset(9000), photo=1, hours=1))

    assert ranked(storm, "evidence, first_at = min(first_at) OVER ()") == [(1, True), (0.25, False)]


def test_nobody_is_sent_to_a_towns_centre_or_outside_the_event(storm):
    storm.engine.save_event("storm", box=Box.parse("-96,29,-95,30"))
    storm.add(storm.report(radius_m=9000), storm.report((-74.01, 40.71)), storm.report(None))

    assert storm.rows("incidents") == []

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
    apart = [storm.report(storm.offset(0, -310), hours=1), storm.report(storm.offset(9), hours=70)]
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


def test_need_severity_and_confirmation_raise_the_rank(storm):
    kinds = [{"flags": ["needs_help"]}, {"severity": "severe"}, {}, {}]
    posts = [storm.report(storm.offset(1000 * step), **kind) for step, kind in enumerate(kinds)]
    storm.add(*posts)
    storm.review(posts[2], verdict="confirmed")

    assert ranked(storm, "top_report_id, score") == list(
        zip(map(storm.id_of, posts), [1.9, 1.35, 1, 0.9], strict=True)
    )


def test_a_photo_first_posted_elsewhere_is_weak_evidence(storm):
    storm.add(storm.post(photo=1), storm.post(storm.offset(9000), photo=1, hours=1))

    assert ranked(storm, "evidence, first_at = min(first_at) OVER ()") == [(1, True), (0.25, False)]


def test_nobody_is_sent_to_a_towns_centre_or_outside_the_event(storm):
    storm.engine.save_event("storm", box=Box.parse("-96,29,-95,30"))
    storm.add(storm.report(radius_m=9000), storm.report((-74.01, 40.71)), storm.report(None))

    assert storm.rows("incidents") == []


def test_neighbours_on_either_side_of_the_distance_are_one_incident(storm):
    storm.add(*(storm.report(storm.offset(east), hours=east / 100) for east in (0, 280, 369, 400)))

    assert ranked(storm, "reports") == [(4,)]


def test_two_spots_are_one_incident_once_reports_fill_the_ground_between(storm):
    storm.add(storm.report(), storm.report(storm.offset(530), hours=1))
    assert ranked(storm, "reports") == [(1,), (1,)]

    storm.add(*(storm.report(storm.offset(east), hours=2) for east in (290, 400)))

    assert ranked(storm, "reports") == [(4,)]


def test_unbroken_damage_is_cut_into_incidents_that_a_crew_can_walk(storm):
    storm.add(*(storm.report(storm.offset(100 * step), hours=step / 9) for step in range(16)))

    assert ranked(storm, "reports") == [(8,), (8,)]


def test_an_incident_is_named_even_at_sea(storm):
    storm.add(storm.report((-97.0544, 28.0206), severity="severe"), storm.report((-40.0, 30.5)))

    assert ranked(storm, "place_name") == [("Rockport",), ("30.500, -40.000",)]


def test_second_hand_reports_support_an_incident_and_never_start_one(storm):
    def news(east, hours):
        return storm.report(storm.offset(east), hours=hours, flags=["second_hand"])

    storm.add(news(100, -2), news(-100, 3), news(50, 60), *(news(5000, 0) for _ in range(9)))
    assert storm.rows("incidents") == []

    storm.add(witness := storm.report())

    assert ranked(storm, "first_report_id, reports, witnesses, evidence") == [
        (storm.id_of(witness), 3, 1, 1.5)
    ]


def test_a_repeated_text_is_one_witness_and_weak_evidence_elsewhere(storm):
    spots = [storm.offset(east) for east in (0, 10, 20, 9000)]
    storm.add(*(storm.report(at, says="headline", hours=n) for n, at in enumerate(spots)))

    assert ranked(storm, "reports, witnesses, evidence") == [(3, 1, 1), (1, 0, 0.25)]


def test_an_account_that_reports_from_all_over_ranks_below_a_witness(storm):
    bulletins = [
        storm.report(storm.offset(0, 3000 * n), author="bot", severity="severe") for n in range(6)
    ]
    storm.add(*bulletins, witness := storm.report(storm.offset(5000)))

    assert ranked(storm, "top_report_id")[0] == (storm.id_of(witness),)


def test_people_in_danger_come_before_a_crowd_until_their_call_is_resolved(storm):
    call = storm.report(storm.offset(2000), flags=["needs_help"])
    hurt = storm.report(storm.offset(4000), flags=["casualties"])
    storm.add(call, hurt, *(storm.report(severity="severe") for _ in range(5)))
    assert ranked(storm, "needs_help, casualties, witnesses") == [(1, 0, 1), (0, 1, 1), (0, 0, 5)]

    storm.review(call, help_status="resolved")

    assert ranked(storm, "needs_help, casualties, witnesses") == [(0, 1, 1), (0, 0, 5), (0, 0, 1)]

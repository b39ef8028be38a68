import re


def test_the_sql_functions_choose_by_box_distance_and_time(analyzed):
    expected = {
        "reports_in_box('storm', -95.5, 29.6, -95.3, 29.8) ORDER BY id": "12",
        "reports_in_box('storm', -95.5, 29.6, -95.3, 29.8, coarse => true) ORDER BY id": "124",
        "reports_in_box('storm', 170, 29.6, -95.9, 29.8)": "3",
        "reports_in_box('other', -180, -90, 180, 90)": "",
        # The two reports are 967.7 m apart.
        "reports_near('storm', -95.42, 29.71, 969)": "21",
        "reports_near('storm', -95.42, 29.71, 967)": "2",
        "reports_near('storm', -95.42, 29.71, 2e7, until => '2017-08-27 12:00Z')": "1",
        "reports_near('storm', -95.37, 29.71, 10)": "",
        "reports_between('storm', '2017-08-27 12:00Z', NULL) ORDER BY id": "23",
        "reports_between('storm', '2017-08-27 21:00Z', NULL, coarse => true) ORDER BY id": "45",
    }

    assert expected == {
        call: "".join(row[0] for row in analyzed.sql(f"SELECT source_id FROM damagemap.{call}"))
        for call in expected
    }


def test_box_and_distance_queries_use_the_spatial_index(analyzed):
    analyzed.sql(
        "WITH added AS (INSERT INTO damagemap.posts (event, source, source_id, text, geom) "
        "SELECT 'storm', 'filler', n, '', ST_Point(n / 100.0, 5, 4326) "
        "FROM generate_series(1, 5000) n RETURNING *) "
        "INSERT INTO damagemap.damage_reports (id, event, geom, location_precision) "
        "SELECT id, event, geom, 'exact' FROM added"
    )
    analyzed.sql("ANALYZE damagemap.damage_reports")

    for call in ("reports_in_box('storm', 1, 4, 1.1, 6)", "reports_near('storm', 1, 5, 500)"):
        plan = analyzed.sql(f"EXPLAIN SELECT * FROM damagemap.{call}")
        assert any(re.search(r"Index Cond: .*geom &&", line) for (line,) in plan)

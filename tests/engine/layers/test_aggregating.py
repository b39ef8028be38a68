import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import text

from damagemap.engine import Aggregator, Engine, Shading, export
from damagemap.engine.layers.aggregate import aggregate


class Spread(Aggregator):
    name = "spread"
    description = "Each severity's centre."
    columns = {"severity": ("text", "The severity."), "reports": ("integer", "It's 100% counted.")}
    geometry = "Point"
    shading = Shading("reports", [2])
    sql = """
        SELECT severity, count(*) AS reports, ST_Centroid(ST_Collect(geom)) AS geom
        FROM damagemap.damage_reports WHERE event = :event GROUP BY severity;
    """


@pytest.fixture
def storm(analyzed):
    """These tests bring their own aggregators."""
    return analyzed


def variant(**changes):
    return type("Variant", (Spread,), changes)()


def run(engine, *aggregators):
    return [str(error) for error in aggregate(engine.database, engine.event("storm"), aggregators)]


def spread(engine):
    return engine.sql("SELECT id, event, severity, reports FROM damagemap.spread ORDER BY id")


def reject(source_id):
    return (
        "INSERT INTO damagemap.reviews (post_id, verdict) "
        f"SELECT id, 'rejected' FROM damagemap.posts WHERE source_id = '{source_id}'"
    )


def test_a_strangers_aggregator_is_a_layer_that_earlier_roles_can_read(storm, roles, tmp_path):
    storm.registry.aggregators["spread"] = Spread()

    assert export(storm, tmp_path / "spread.gpkg", layers=["spread"]) == {"spread": 3}

    with Engine(database_url=roles[0]) as reader:
        assert spread(reader) == [
            (1, "storm", "minor", 2),
            (2, "storm", "severe", 2),
            (3, "storm", None, 1),
        ]
        assert reader.sql(
            "SELECT type, srid, useasdefault, col_description('damagemap.spread'::regclass, 4) "
            "FROM (SELECT f_table_name, useasdefault FROM layer_styles) s "
            "JOIN geometry_columns USING (f_table_name) WHERE f_table_name = 'spread'"
        ) == [("POINT", 4326, True, "It's 100% counted.")]


def test_rows_keep_their_ids_and_follow_their_event(storm):
    run(storm, Spread())
    storm.sql(reject(1))
    storm.sql(reject(5))
    run(storm, Spread())
    assert spread(storm) == [(1, "storm", "minor", 2), (2, "storm", "severe", 1)]

    storm.sql("UPDATE damagemap.events SET name = 'harvey'")
    assert {row.event for row in spread(storm)} == {"harvey"}
    event = storm.event("harvey")
    storm.sql("DELETE FROM damagemap.events")
    assert aggregate(storm.database, event, [Spread()]) == []
    assert spread(storm) == []


def test_a_faulty_aggregator_is_named_and_the_others_go_on(storm):
    faults = {
        "no_such_column": variant(name="a", sql="SELECT no_such_column"),
        "must be one of": variant(name="b", columns={"severity": ("jsonb", "")}),
        "up to 50 of": variant(name='c"; DROP'),
        "same": variant(name="d", sql=Spread.sql.replace("BY severity", "BY severity, id")),
        "not among its columns": variant(name="e", key=["hazard"]),
        "ZeroDivisionError": variant(name="f", parameters=lambda *_: 1 / 0),
        "already exists": variant(name="posts"),
    }

    errors = run(storm, *faults.values(), Spread())

    assert len(errors) == len(faults)
    for cause, faulty in faults.items():
        assert any(f"aggregator {faulty.name} " in error and cause in error for error in errors)
    assert len(spread(storm)) == 3
    assert storm.sql("SELECT count(*) FROM damagemap.posts") == [(6,)]


@pytest.mark.parametrize("meanwhile", [[], [variant(parameters=lambda *_: 1 / 0)]])
def test_a_layer_that_missed_changes_catches_up(storm, meanwhile):
    run(storm, Spread())
    storm.sql(reject(5))
    run(storm, *meanwhile)

    run(storm, Spread())

    assert len(spread(storm)) == 2


def test_a_change_that_commits_after_a_refresh_is_taken_by_the_next(storm):
    with storm.database.begin() as slow:
        slow.execute(text(reject(5)))
        run(storm, Spread())
        assert len(spread(storm)) == 3

    run(storm, Spread())

    assert len(spread(storm)) == 2


def test_a_new_version_with_other_columns_replaces_the_table(storm):
    run(storm, Spread())

    assert run(storm, variant(columns={"reports": ("integer", "")}, key=["reports"], sql=(
        "SELECT 7 AS reports, NULL::geometry AS geom"))) == []  # fmt: skip

    assert storm.sql("SELECT * FROM damagemap.spread") == [(1, "storm", 7, None)]


def test_a_new_column_spares_the_layers_ids_and_a_users_view(storm):
    run(storm, Spread())
    storm.sql("CREATE VIEW public.mine AS SELECT id, reports FROM damagemap.spread")
    before = spread(storm)
    sql = Spread.sql.replace("SELECT", "SELECT max(created_at) AS at,")
    wider = variant(columns={**Spread.columns, "at": ("timestamptz", "")}, sql=sql)

    assert run(storm, wider) == []

    assert spread(storm) == before
    assert storm.sql("SELECT count(at) FROM damagemap.spread_in('storm')") == [(3,)]


def test_a_strangers_layer_answers_a_reader_for_a_period(storm, roles):
    run(storm, Spread())

    with Engine(database_url=roles[0]) as reader:
        assert reader.sql(
            "SELECT severity, reports FROM spread_in('storm', until => '2017-08-27 20:00Z') "
            "ORDER BY 1"
        ) == [("minor", 1), ("severe", 1)]


def test_several_refreshes_at_once_write_each_row_once(storm):
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: run(storm, Spread()), range(4))) == [[]] * 4

    assert len(spread(storm)) == 3


def test_qgis_is_notified_only_of_a_change(storm, database_url):
    with psycopg.connect(database_url, autocommit=True) as listener:
        listener.execute("LISTEN qgis")
        for _ in range(2):
            run(storm, Spread())
        storm.sql("NOTIFY qgis, 'end'")

        assert [n.payload for n in listener.notifies(timeout=30, stop_after=2)] == ["", "end"]


def test_the_aggregator_in_the_manual_works(storm):
    manual = (Path(__file__).parents[3] / "docs/plugins/aggregator.md").read_text(encoding="utf-8")
    example = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], example)
    storm.sql("UPDATE damagemap.damage_reports SET damage_types = 'gas', locality = 'X'")

    assert run(storm, *example["register_aggregators"]()) == []

    assert storm.sql("SELECT locality, witnesses FROM damagemap.gas_leaks") == [("X", 5)]

"""The built-in layers, kept up to date piece by piece, equal the same layers made afresh."""

from functools import partial

import numpy as np
import pytest
from alembic import command
from alembic.config import Config

from damagemap.engine import Engine
from damagemap.engine.db.connection import connect
from damagemap.engine.db.transactions import run_verbatim

FILLED = ("events", "hazards", "analyzers", "event_analyzers", "posts", "analyses", "findings",
          "outcomes", "damage_reports")  # fmt: skip


def contents(storm):
    """Each row as text, from the comma after its id."""
    return {
        name: {row[row.index(",") :] for (row,) in storm.rows(f"{name} t", columns="t::text")}
        for name in storm.engine.registry.aggregators
    }


def afresh(storm):
    """The contents, with nothing kept from earlier refreshes."""
    storm.engine.sql("TRUNCATE damagemap.layer_states, damagemap.layer_posts")
    storm.engine.sql("UPDATE damagemap.posts SET text = text")
    storm.add(analyze=False)
    return contents(storm)


def assert_each_is_followed(storm, *changes):
    for change in changes:
        before = contents(storm)
        change()
        assert before != contents(storm) == afresh(storm)


def versions(storm):
    """Any write gives a row a new xmin."""
    names = [*storm.engine.registry.aggregators, "layers", "layer_states"]
    return {name: set(storm.rows(name, "1", "ctid::text, xmin::text")) for name in names}


@pytest.mark.parametrize(
    "origin", [(-95.4012, 29.7023), pytest.param((179.9991, 65.0), marks=pytest.mark.slow)]
)
def test_additions_moves_verdicts_and_purges_leave_what_a_full_refresh_would(storm, origin):
    random = np.random.default_rng(4)

    def somewhere():
        return storm.offset(*random.uniform(-2500, 2500, 2), origin)

    def crowd(size):
        kinds = [storm.report, partial(storm.report, flags=["second_hand"]), storm.post]
        makers = random.choice(kinds, size, p=[0.4, 0.2, 0.4])
        return [
            make(
                somewhere() if random.random() < 0.9 else None,
                author=f"a{random.integers(40)}",
                hours=int(random.integers(72)) if random.random() < 0.9 else None,
                photo=int(random.integers(3)) if random.random() < 0.1 else None,
                says=random.choice(["ab", "cd"]) if random.random() < 0.2 else None,
            )
            for make in makers
        ]

    storm.engine.sql(
        "INSERT INTO damagemap.areas (area_set, name, geom) SELECT 'strips', n, "
        "ST_Multi(ST_MakeEnvelope(-180, :y + n / 100.0, 0, :y + (n + 1) / 100.0, 4326)) "
        "FROM generate_series(-3, 2) n",
        y=origin[1],
    )
    posts = [storm.report(somewhere()) for _ in range(3)] + crowd(90)
    storm.add(*posts)
    moved_to = "SRID=4326;POINT({} {})".format(*storm.offset(9000, 0, origin))
    assert_each_is_followed(
        storm,
        lambda: storm.add(*crowd(8)),
        lambda: storm.add(*crowd(4), analyze=False),
        lambda: storm.review(posts[0], geom=moved_to),
        lambda: storm.review(posts[1], verdict="rejected"),
        lambda: storm.engine.purge([post.source_id for post in (posts[0], *posts[2:9])]),
    )


def test_counts_and_places_are_corrected_to_what_a_recount_gives(storm):
    random, layers = np.random.default_rng(0), storm.engine.registry.aggregators
    kept = ("damage_counts", "daily_counts", "damage_places")
    storm.engine.registry.aggregators = {name: layers[name] for name in kept}
    choices = {
        "at": [(-95.3633, 29.7633), (-95.2091, 29.6911), (-97.0544, 28.0206), None],
        "author": [*"abcdefghijklmnopqrstuvwxyz", None],
        "says": ["ab", "cd", "ef", "gh", None, None, None, None],
        "flags": [[], [], ["second_hand"], ["needs_help"]],
        "hazard": ["flood", "wind"],
        "severity": ["minor", "severe"],
        "damage_type": ["tree", "vehicle", None],
        "water_depth_m": [None, 0.5, 1, 1.5, 2],
        "hours": [*range(72), None],
    }

    def reports(count):
        return [
            storm.report(**{name: of[random.integers(len(of))] for name, of in choices.items()})
            for _ in range(count)
        ]

    storm.add(*(posts := reports(40)))
    for first in range(0, 24, 8):
        rejected, confirmed, regraded, moved, *purged = posts[first : first + 8]
        storm.add(*reports(3))
        storm.review(rejected, verdict="rejected")
        storm.review(confirmed, verdict="confirmed")
        storm.review(regraded, hazard="wildfire", severity="severe")
        storm.review(moved, geom="SRID=4326;POINT(-97.0036 28.8053)")
        storm.engine.purge([post.source_id for post in purged])
        assert contents(storm) == afresh(storm)


def test_a_change_is_followed_down_a_whole_line_of_incidents(storm):
    line = [storm.report(storm.offset(200 * step), hours=step) for step in range(40)]
    storm.add(*line, storm.report(storm.offset(7750), hours=None))

    assert_each_is_followed(
        storm,
        lambda: storm.review(line[0], verdict="rejected"),
        lambda: storm.add(storm.report(storm.offset(-50), hours=-1)),
    )


def test_a_far_copy_follows_what_becomes_of_the_first(storm):
    first, earlier = storm.post(photo=1), storm.post(None, photo=1, hours=-1)
    storm.add(first, storm.post(storm.offset(9000), photo=1, hours=1))

    assert_each_is_followed(
        storm, lambda: storm.engine.purge([first.source_id]), lambda: storm.add(earlier)
    )


def test_an_accounts_far_incidents_follow_when_it_turns_out_to_relay(storm):
    *first, last = (storm.report(storm.offset(5000 * n), author="bot") for n in range(6))
    storm.add(*first)

    assert_each_is_followed(
        storm, lambda: storm.add(last), lambda: storm.review(first[0], verdict="rejected")
    )


def test_a_database_from_before_layer_posts_is_counted_whole(storm, server):
    storm.add(storm.report(), storm.report(storm.offset(900), author=None), storm.post(hours=30))
    url = server.create_database()
    old, config = connect(url), Config()
    config.set_main_option("script_location", "damagemap.migrations:")
    with old.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0005")
        for table in FILLED:
            [(rows,)] = storm.engine.sql(f"SELECT json_agg(t)::text FROM damagemap.{table} t")
            filling = f"json_populate_recordset(NULL::damagemap.{table}, $rows${rows}$rows$)"
            run_verbatim(connection, f"INSERT INTO damagemap.{table} SELECT * FROM {filling}")
        # Its layers had taken these in.
        run_verbatim(connection, "DELETE FROM damagemap.layer_changes")
    old.dispose()
    expected = contents(storm)

    with Engine(database_url=url.render_as_string(hide_password=False)) as storm.engine:
        assert storm.engine.aggregate("storm") == []
        assert contents(storm) == expected
    server.drop_database(url)


def test_a_second_run_writes_nothing_and_a_new_post_only_what_it_touches(storm):
    posts = [storm.report(), storm.report(storm.offset(20_000))]
    storm.add(*posts)
    before = versions(storm)

    storm.add(*posts)
    assert versions(storm) == before

    storm.add(storm.post())
    after = versions(storm)
    assert after["incidents"] == before["incidents"]
    assert len(before["damage_cells"] - after["damage_cells"]) == 1
    assert (
        0.4
        < len(before["damage_density"] - after["damage_density"]) / len(after["damage_density"])
        < 0.6
    )


def test_events_do_not_mix(storm):
    storm.add(storm.report())
    alone = contents(storm)
    storm.engine.save_event("other")
    storm.add(storm.report(), storm.post(), event="other")
    storm.engine.sql("DELETE FROM damagemap.layer_states")
    storm.add()

    storm.engine.sql("DELETE FROM damagemap.events WHERE name = 'other'")

    assert contents(storm) == alone
    assert len(storm.rows("layer_posts")) == 1

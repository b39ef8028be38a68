"""The built-in layers, kept up to date piece by piece, equal the same layers made afresh."""

import numpy as np
import pytest


def contents(storm):
    """Each row as text, from the comma after its id."""
    return {
        name: {row[row.index(",") :] for (row,) in storm.rows(f"{name} t", columns="t::text")}
        for name in storm.engine.registry.aggregators
    }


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
        makers = [storm.report if random.random() < 0.4 else storm.post for _ in range(size)]
        return [make(somewhere(), author=f"a{random.integers(40)}") for make in makers]

    storm.engine.sql(
        "INSERT INTO damagemap.areas (area_set, name, geom) SELECT 'strips', n, "
        "ST_Multi(ST_MakeEnvelope(-180, :y + n / 100.0, 0, :y + (n + 1) / 100.0, 4326)) "
        "FROM generate_series(-3, 2) n",
        y=origin[1],
    )
    posts = [storm.report(somewhere()) for _ in range(3)] + crowd(90)
    storm.add(*posts)
    moved_to = "SRID=4326;POINT({} {})".format(*storm.offset(9000, 0, origin))
    for change in (
        lambda: storm.add(*crowd(4)),
        lambda: storm.review(posts[0], geom=moved_to),
        lambda: storm.review(posts[1], verdict="rejected"),
        lambda: storm.engine.purge([post.source_id for post in (posts[0], *posts[2:6])]),
    ):
        before = contents(storm)
        change()
        piecemeal = contents(storm)
        storm.engine.sql("DELETE FROM damagemap.layer_states")
        storm.add()
        assert before != piecemeal == contents(storm)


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

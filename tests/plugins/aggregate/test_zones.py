import json

import h3
import numpy as np
import pytest
from scipy.stats import binomtest
from shapely.geometry import box, mapping

from damagemap.engine import load_areas
from damagemap.models import Box

DOWNTOWN, SUBURB, HAMLET = (-95.36, 29.76), (-95.46, 29.68), (-95.56, 29.58)


@pytest.fixture
def districts(storm, tmp_path):
    centres = {"downtown": DOWNTOWN, "suburb": SUBURB, "hamlet": HAMLET, "silent": (-95.1, 29.9)}
    features = [
        {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": mapping(box(x - 0.03, y - 0.03, x + 0.03, y + 0.03)),
        }
        for name, (x, y) in centres.items()
    ]
    path = tmp_path / "districts.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    load_areas(storm.engine, path)
    return lambda: {row.name: row for row in storm.rows("damage_areas", "score DESC NULLS LAST")}


def test_a_wrecked_suburb_outranks_a_busy_downtown_and_a_lone_voice(storm, districts):
    storm.add(
        *(storm.report(DOWNTOWN) for _ in range(12)),
        *(storm.post(DOWNTOWN) for _ in range(188)),
        *(storm.report(SUBURB, severity="severe") for _ in range(6)),
        *(storm.post(SUBURB) for _ in range(9)),
        storm.report(HAMLET),
    )

    areas = districts()

    assert list(areas) == ["suburb", "hamlet", "downtown", "silent"]
    assert [each.rank for each in areas.values()] == [1, None, 2, None]
    suburb, wilson = areas["suburb"], binomtest(6, 15).proportion_ci(method="wilson")
    assert (suburb.posts, suburb.severe, suburb.severity, suburb.rate) == (15, 6, "severe", 0.4)
    assert (suburb.rate_low, suburb.rate_high) == pytest.approx(tuple(wilson))
    best = storm.rows("damage_cells", "score DESC")[0]
    assert best.cell == h3.latlng_to_cell(*reversed(SUBURB), 7)


def test_silent_and_unread_areas_are_unknown_and_a_quiet_one_is_zero(storm, districts):
    storm.add(storm.post(SUBURB))
    unreadable = storm.post(HAMLET).model_copy(update={"photos": ("/nowhere/gone.jpg",)})
    storm.add(unreadable)

    areas = districts()

    shown = {n: (a.posts, a.pending, a.rate, a.rate_low, a.score) for n, a in areas.items()}
    assert shown["silent"] == (0, 0, None, None, None)
    assert shown["hamlet"] == (1, 1, None, None, None)
    assert shown["suburb"] == (1, 0, 0, 0, 0)
    assert areas["silent"].rate_high is None
    assert areas["suburb"].rate_high > 0.5


def test_one_account_and_one_photo_are_one_witness_each(storm, districts):
    storm.add(
        *(storm.report(SUBURB, author="ann") for _ in range(50)),
        *(storm.post(SUBURB, photo=1) for _ in range(3)),
        storm.report(SUBURB, author=None),
        storm.report(SUBURB, author=None, flags=["second_hand"]),
    )

    suburb = districts()["suburb"]

    assert (suburb.reports, suburb.authors, suburb.witnesses, suburb.evidence) == (55, 6, 3, 3.25)
    assert suburb.mean_dav == 0.4


def test_a_post_counts_only_where_its_radius_fits(storm, districts):
    storm.add(storm.report(SUBURB, radius_m=2500), storm.report(SUBURB, radius_m=20_000))

    assert districts()["suburb"].posts == 1
    assert storm.rows("damage_cells") == []


def test_areas_outside_the_events_box_are_left_out(storm, districts):
    storm.engine.save_event("storm", box=Box.parse("-95.5,29.65,-95.3,29.8"))
    storm.add()

    assert set(districts()) == {"downtown", "suburb"}


def test_every_post_falls_in_its_own_h3_cell_anywhere_on_earth(storm):
    random = np.random.default_rng(3)
    origins = [(179.999, -16.8), (18.9, 69.6), (0.001, 51.5), (-70.6, -33.4)]
    points = [storm.offset(*random.normal(0, 2000, 2), at) for at in origins for _ in range(25)]
    storm.add(*(storm.post(at) for at in points))

    cells = storm.rows("damage_cells", columns="cell, posts, ST_Area(geom::geography) AS m2")

    expected = [h3.latlng_to_cell(y, x, 7) for x, y in points]
    assert {row.cell: row.posts for row in cells} == {c: expected.count(c) for c in expected}
    for row in cells:
        assert row.m2 == pytest.approx(h3.cell_area(row.cell, "m^2"), rel=0.01)

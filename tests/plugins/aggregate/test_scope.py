"""A layer's function gives what the layer would be with only the chosen posts."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from damagemap.engine import DamagemapError

ROCKPORT = (-97.0544, 28.0206)
ADD_AREA = "INSERT INTO areas (area_set, name, geom) VALUES (:of, :name, ST_Multi({}))"
WEST_SIDE = "ST_MakeEnvelope(-95.5, 29.6, -95.4, 29.8, 4326)"


def contents(storm, relation):
    layers = {"damage_reports", "post_results", *storm.engine.registry.aggregators}
    query = "SELECT CAST(to_jsonb(t) - 'id' AS text) FROM damagemap.{} t"
    return {name: sorted(storm.engine.sql(query.format(relation.format(name)))) for name in layers}


@pytest.mark.parametrize(
    ("arguments", "chosen"),
    [
        ("'2017-08-29 12:00Z', '2017-08-30 12:00Z'", "date_part('day', created_at) IN (29, 30)"),
        ("area => 'Harris County, TX'", "county = 'Harris County'"),
    ],
)
def test_every_layer_is_recomputed_for_a_period_or_an_area(storm, arguments, chosen):
    random = np.random.default_rng(5)
    storm.engine.sql(ADD_AREA.format(WEST_SIDE), of="wards", name="West")
    storm.add(*(
        make(storm.offset(*random.normal(0, 500, 2), origin), hours=day * 24 + random.uniform(0, 9),
             author=f"{day}-{random.integers(9)}")
        for origin in (storm.offset(), ROCKPORT) for day in (0, 2, 4)
        for make in [storm.report] * 5 + [storm.post] * 3
    ))  # fmt: skip
    whole = contents(storm, "{}")
    assert contents(storm, "{}_in('storm')") == whole

    answers = contents(storm, f"{{}}_in('storm', {arguments})")

    storm.engine.sql(f"DELETE FROM posts WHERE ({chosen}) IS NOT TRUE")
    storm.add()
    assert answers == contents(storm, "{}")
    assert all(answers[name] != whole[name] for name in whole if name != "damage_areas")


def test_an_area_is_a_place_a_loaded_area_or_a_box(storm):
    storm.engine.sql(ADD_AREA.format(WEST_SIDE), of="wards", name="West")
    storm.add(
        storm.report(), storm.report(radius_m=20_000), storm.report(ROCKPORT), storm.report(None)
    )

    def reports(area):
        query = "SELECT source_id FROM damage_reports_in('storm', area => :area) ORDER BY 1"
        return "".join(row.source_id for row in storm.engine.sql(query, area=area))

    expected = {
        "harris county": "12", "Rockport, Texas": "3", "US.TX.48007": "3", "United States": "123",
        "west": "1", "wards/West": "1", "-95.5, 29.6, -95.4, 29.8": "1", "170,20,-96,40": "3",
        "-180,-90,180,90": "123",
    }  # fmt: skip
    assert {area: reports(area) for area in expected} == expected
    storm.engine.sql(ADD_AREA.format(WEST_SIDE), of="precincts", name="West")
    for area, cause in {
        "West": "Say which",
        "Rockport, Ohio": "No loaded",
        "0,9,1,8": "no box",
    }.items():
        with pytest.raises(DamagemapError, match=cause):
            reports(area)


def test_a_span_counts_back_from_now_unless_the_event_is_over(storm):
    query, now = "SELECT ago('storm', '12h')", datetime.now(UTC)
    storm.add(old := storm.post())
    assert storm.engine.sql(query) == [(old.created_at - timedelta(hours=12),)]

    storm.add(storm.post().model_copy(update={"created_at": now - timedelta(days=1)}))

    assert abs(storm.engine.sql(query)[0][0] - now + timedelta(hours=12)) < timedelta(hours=1)

import pytest

from damagemap.engine import (
    DamagemapError,
    Engine,
    PlaceSource,
    Review,
    find_area,
    hookimpl,
    review,
)
from damagemap.engine.plugin import NamedPlace
from damagemap.models import Box, Place, Point, Post

NAMES = "SELECT source_id, locality, county, state, country FROM {} ORDER BY id"
USA = "United States"
ROCKPORT = ("Rockport", "Aransas County", "Texas", USA)
HOUSTON = ("Houston", "Harris County", "Texas", USA)


def at(longitude, latitude, radius_m=None):
    return {"point": Point(longitude=longitude, latitude=latitude, radius_m=radius_m)}


def tagged(name, *edges):
    return {"place": Place(name=name, box=Box.from_edges(edges))}


def analyze(engine, posts, **event):
    engine.save_event("storm", **event)
    text = {"text": "Flood water damaged the house"}
    engine.store(
        "storm", [Post(source="x", source_id=id, **text | each) for id, each in posts.items()]
    )
    engine.analyze("storm", ["keywords"])


def names(engine, relation="post_results"):
    return {id: tuple(levels) for id, *levels in engine.sql(NAMES.format(relation))}


def test_each_post_has_the_levels_that_its_radius_supports(engine):
    cases = {
        "pin": (at(-95.4631, 29.6801), HOUSTON),
        "enclave": (at(-95.4601, 29.7051), ("Bellaire", *HOUSTON[1:])),
        "across a county line": (
            at(-95.2861, 29.5631),
            ("Pearland", "Brazoria County", "Texas", USA),
        ),
        "offshore": (at(-97.0301, 28.0151), ROCKPORT),
        "beside a border": (
            at(-106.4801, 31.7401),
            ("Ciudad Juárez", "Juárez", "Chihuahua", "Mexico"),
        ),
        "abroad": (at(13.2901, 42.6291), ("Amatrice", "Provincia di Rieti", "Lazio", "Italy")),
        "territory": (at(-66.6141, 18.0111), ("Ponce", "Ponce Municipio", "Puerto Rico", USA)),
        "open sea": (at(-40.0001, 30.0001), (None,) * 4),
        "rough": (at(-97.0541, 28.0211, 12_000), (None, *ROCKPORT[1:])),
        "rougher": (at(-97.0542, 28.0212, 100_000), (None, None, "Texas", USA)),
        "town": ({"text": "Roofs are gone in Rockport, TX"}, ROCKPORT),
        "city": ({"text": "Streets are flooded in Houston, TX"}, HOUSTON),
        "county": (
            {"text": "Flooding in Brazoria County"},
            (None, "Brazoria County", "Texas", USA),
        ),
        "tagged city": (tagged("Houston, TX", -95.82, 29.52, -95.07, 30.15), HOUSTON),
        "tagged state": (
            tagged("Texas, USA", -106.65, 25.84, -93.51, 36.5),
            (None, None, "Texas", USA),
        ),
        "post office": (
            {"text": "Flooding in Hankamer, TX"},
            ("Hankamer", "Chambers County", "Texas", USA),
        ),
        "nowhere": ({}, (None,) * 4),
    }

    analyze(engine, {id: post for id, (post, _) in cases.items()})

    assert names(engine) == {id: expected for id, (_, expected) in cases.items()}


def test_places_have_an_identity_a_centre_and_a_population(engine):
    analyze(engine, {"pin": at(-95.4631, 29.6801), "town": {"text": "Floods in Houston, TX"}})

    rows = engine.sql("""
        SELECT key, population / 1000000, round(ST_X(places.geom)::numeric, 1)::float, count(*)
        FROM posts JOIN places ON key IN (posts.locality_key, posts.county_key)
        GROUP BY key ORDER BY key
    """)

    assert rows == [("US.TX.48201", 4, -95.4, 2), ("geonames:4699066", 2, -95.4, 2)]


def test_a_pin_moved_in_sql_is_named_at_once_within_the_area_and_later_beyond_it(engine):
    analyze(engine, {"a": at(-95.4631, 29.6801)}, box=Box.parse("-97.2,27.9,-95.2,29.9"))
    engine.aggregate("storm")

    engine.sql(
        "INSERT INTO reviews (post_id, geom) SELECT id, ST_Point(-97.05, 28.02, 4326) FROM posts"
    )
    assert names(engine, "damage_reports") == {"a": ROCKPORT}

    engine.sql("UPDATE reviews SET geom = ST_Point(-122.29, 38.3, 4326)")
    assert names(engine, "damage_reports") == {"a": (None,) * 4}
    engine.aggregate("storm")
    assert names(engine, "damage_reports") == {"a": ("Napa", "Napa County", "California", USA)}

    review(engine, engine.sql("SELECT id FROM posts")[0].id, Review(pin=None))
    assert names(engine, "damage_reports") == {"a": HOUSTON}


class Wards(PlaceSource):
    name = "wards"
    is_broken = False

    def places(self, box):
        if self.is_broken:
            raise OSError("no such file")
        return [NamedPlace("wards:31", "Meyerland", "neighbourhood", -95.465, 29.683, 1500)]

    @hookimpl
    def register_place_sources(self):
        return [self]


def test_a_new_source_renames_posts_and_a_broken_one_stops_nothing(engine):
    analyze(engine, {"a": at(-95.4631, 29.6801)})
    wards = Wards()
    wards.is_broken = True

    with Engine(plugins=[wards]) as engine:
        analyze(engine, {"b": at(-95.4632, 29.6802)})
        assert "'wards' failed: OSError: no such file" in str(engine.aggregate("storm")[0])
        wards.is_broken = False
        assert engine.aggregate("storm") == []

        assert engine.sql("SELECT neighbourhood_key FROM posts") == [("wards:31",)] * 2
        labels = "SELECT place_label(geom, 30), place_label(geom, 9000) FROM posts LIMIT 1"
        assert engine.sql(labels) == [("Meyerland, Houston", "Houston")]


@pytest.mark.parametrize(
    ("name", "label", "inside", "outside"),
    [
        ("Harris County, TX", "Harris County, Texas, United States", (-95.9, 30.1), (-96.1, 30)),
        ("harris co., texas", "Harris County, Texas, United States", (-95, 29.6), (-94.8, 29.6)),
        ("Jakarta", "Jakarta, Indonesia", (106.7, -6.1), (107.6, -6.9)),
        (
            "Port Arthur TX",
            f"Port Arthur, Jefferson County, Texas, {USA}",
            (-93.9, 29.9),
            (-94.1, 30),
        ),
        ("Napa", f"Napa, Napa County, California, {USA}", (-122.3, 38.3), (-122.5, 38.5)),
        ("Puerto Rico", f"Puerto Rico, {USA}", (-65.3, 18.3), (-64.9, 18.3)),
        ("Georgia, country", "Georgia", (44.8, 41.7), (-84.4, 33.7)),
        ("Fiji", "Fiji", (-179.9, -16.8), (0, -17)),
    ],
)
def test_an_area_by_name(name, label, inside, outside):
    area = find_area(Engine(), name)

    assert (area.label, area.box.contains(*inside), area.box.contains(*outside)) == (
        label,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Springfield", r"fits \d+ places. Say which: \"Springfield, Greene County, Missouri"),
        ("Harris County, FL", 'Did you mean "Harris County, Texas, United States"'),
        ("Georgia", '"Georgia, United States" or "Georgia, country"'),
        ("Hustonn", "No town, county, state or country is known as 'Hustonn'"),
        (" , ", "No town"),
        ("a " * 200, "at most 200 characters"),
    ],
)
def test_an_unknown_or_ambiguous_area(name, message):
    with pytest.raises(DamagemapError, match=message):
        find_area(Engine(), name)


def test_the_namesake_in_the_events_area_is_meant():
    area = find_area(Engine(), "Jefferson County", near=Box.parse("-98,27,-93,31"))

    assert area.key == "US.TX.48245"
    assert area.boundary.area == pytest.approx(0.23, abs=0.03)

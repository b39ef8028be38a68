import json

import pytest

from damagemap.engine import load_gazetteer
from damagemap.engine.places.gazetteer import open_gazetteer
from damagemap.models import Box, Place
from damagemap.plugins.places.addresses import addresses_in

BRAESWOOD = [[-95.465, 29.68], [-95.46, 29.68], [-95.455, 29.68]]
FEATURES = [
    ("North Braeswood Boulevard", "LineString", BRAESWOOD[:2]),
    ("North Braeswood Boulevard", "LineString", BRAESWOOD[1:]),
    ("Chimney Rock Road", "LineString", [[-95.462, 29.60], [-95.462, 29.75]]),
    ("Main Street", "LineString", [[-95.365, 29.755], [-95.36, 29.76]]),
    ("Main Street", "LineString", [[-97.055, 28.02], [-97.05, 28.02]]),
    ("Wind Lane", "LineString", [[-95.5, 29.8], [-95.5, 29.802]]),
    ("Water Street", "LineString", [[-95.501, 29.801], [-95.499, 29.801]]),
    ("Janur Elok 3", "LineString", [[106.900, -6.150], [106.902, -6.150]]),
    ("Jalan Janur Elok VI", "LineString", [[106.900, -6.152], [106.902, -6.152]]),
    ("Teratai 1", "LineString", [[106.950, -6.200], [106.952, -6.200]]),
    ("Teratai 1", "LineString", [[106.750, -6.200], [106.752, -6.200]]),
    ("Rusak", "LineString", [[106.8, -6.1], [106.801, -6.1]]),
    (
        "Pulo Gebang",
        "Polygon",
        [[[106.94, -6.21], [106.96, -6.21], [106.96, -6.19], [106.94, -6.19], [106.94, -6.21]]],
    ),
    ("State Hwy 347", "LineString", [[-93.95, 29.95], [-93.95, 29.96]]),
    ("5100 North Braeswood Boulevard", "Point", [-95.4571, 29.6802]),
    ("Memorial Park", "Point", [-95.44, 29.765]),
    ("28 Fabianinkatu", "Point", [24.9495, 60.1699]),
    ("Red Cross", "Point", [-95.42, 29.73]),
    ("Harvey", "Point", [-95.41, 29.71]),
    ("Chipotle", "Point", [-95.45, 29.74]),
    ("Rockport", "Point", [-95.43, 29.72]),
    ("Walmart", "Point", [-95.3, 29.7]),
    ("Walmart", "Point", [-95.6, 29.9]),
    (
        "Meyerland",
        "Polygon",
        [[[-95.48, 29.67], [-95.46, 29.67], [-95.47, 29.69], [-95.48, 29.67]]],
    ),
]
EXPECTED = [
    ("Water inside at 5100 N. Braeswood Blvd", "text_address", "street", (-95.4571, 29.6802)),
    ("Water inside, Fabianinkatu 28", "text_address", "street", (24.9495, 60.1699)),
    ("Water inside at 9 Braeswood Blvd", "text_street", "street", (-95.46, 29.68)),
    ("Cars stuck at Braeswood &amp; Chimney Rock", "text_crossing", "street", (-95.462, 29.68)),
    ("flooded on braeswood blvd", "text_street", "street", (-95.46, 29.68)),
    ("Chimney Rock Rd is a river", "text_street", "town", (-95.462, 29.675)),
    ("Roofs gone on Main St in Rockport, TX", "text_street", "street", (-97.0525, 28.02)),
    ("Memorial Park is under water", "text_landmark", "street", (-95.44, 29.765)),
    ("Homes flooded in Meyerland", "text_area", "neighbourhood", (-95.47, 29.6767)),
    ("Hwy 347 is under water", "text_street", "street", (-93.95, 29.955)),
    ("Banjir di Jl. Janur Elok III", "text_street", "street", (106.901, -6.15)),
    ("banjir di jln janur elok 6 sudah masuk rumah", "text_street", "street", (106.901, -6.152)),
    ("banjir di jl teratai I kel. pulogebang", "text_street", "street", (106.951, -6.2)),
    ("banjir di kp tegal kel pulogebang udh sedada", "text_area", "neighbourhood", (106.95, -6.2)),
    ("Banjir di Kelurahan Pulogebang", "text_area", "neighbourhood", (106.95, -6.2)),
]
DOUBTFUL = [
    "Roofs gone on Main Street",
    "Roof gone at Walmart",
    "Tree down on Braeswood Avenue",
    "So much wind and water",
    "Give to the Red Cross",
    "Harvey took our roof",
    "Chipotle gives to flood victims",
    "Drop off donations at 5100 N Braeswood Blvd",
    "Banjir di Jl. Teratai 1",
    "Banjir dan jalan rusak",
    "Memorial Park in Ohio is under water",
]


@pytest.fixture
def gazetteer(engine, tmp_path):
    features = [
        {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": {"type": kind, "coordinates": at},
        }
        for name, kind, at in FEATURES
    ]
    path = tmp_path / "streets.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    load_gazetteer(engine, path)
    return open_gazetteer(engine.database, None)


def test_features_in_text(locate, gazetteer):
    for text, method, precision, at in EXPECTED:
        found = locate(text, gazetteer=gazetteer)
        assert found and (found.method, found.precision) == (method, precision), text
        assert (found.longitude, found.latitude) == pytest.approx(at, abs=1e-4), text


def test_doubt_leaves_a_post_unlocated(locate, gazetteer):
    assert [text for text in DOUBTFUL if locate(text, gazetteer=gazetteer)] == []


def test_a_shop_named_after_its_city_does_not_make_the_city_exact(locate, gazetteer):
    assert locate("Flooding in Rockport, TX", gazetteer=gazetteer).method == "text_town"


def test_the_radius_covers_the_whole_street(locate, gazetteer):
    assert locate("Chimney Rock Rd flooded", gazetteer=gazetteer).radius_m == pytest.approx(
        8390, abs=20
    )


def test_the_events_area_decides_between_streets(locate, engine, gazetteer):
    inside = open_gazetteer(engine.database, Box.parse("-98,27,-96,29"))
    assert locate("Roofs gone on Main Street", gazetteer=inside).latitude == pytest.approx(28.02)


def test_a_named_street_overrules_a_far_sender_only(locate, gazetteer):
    text = "Cars stuck at Braeswood and Chimney Rock"
    assert locate(text, (-95.3011, 29.8013), gazetteer=gazetteer).method == "text_crossing"
    assert locate(text, (-95.4622, 29.6803), gazetteer=gazetteer).method == "coordinates"


def test_a_common_name_far_from_the_sender_is_another_place(locate, gazetteer):
    found = locate("Tree down on Water Street", (-94.1012, 30.0803), gazetteer=gazetteer)
    assert found.method == "coordinates"


def test_streets_that_share_a_name_but_for_a_number_are_one_place(locate, gazetteer):
    found = locate("Banjir di Janur Elok sudah masuk rumah", gazetteer=gazetteer)
    assert found.longitude == pytest.approx(106.901) and 250 < found.radius_m < 400


def test_a_sheets_address_column_is_placed(locate, gazetteer):
    found = locate("Roof gone", place=Place(name="5100 N Braeswood Blvd"), gazetteer=gazetteer)
    assert found.method == "text_address"


def test_another_events_streets_are_not_used(locate, gazetteer):
    elsewhere = ["Flooding in Miami", "Roofs gone in Orlando", "No power in Tampa"] * 2
    assert locate("Tree down on Water Street", gazetteer=gazetteer)
    assert locate("Tree down on Water Street", gazetteer=gazetteer, others=elsewhere) is None


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("Trapped at 4412 W. Bellfort Ave, please help", ["4412 W. Bellfort Ave"]),
        ("water inside at 12 oak st", ["12 oak st"]),
        ("TREE DOWN ON WINSTON FARM RD", ["WINSTON FARM RD"]),
        ("On 9th Ave and Hwy 73 cars float", ["9th Ave", "Hwy 73"]),
        ("Banjir di jl. bangun jaya", ["jl. bangun jaya"]),
        ("Se cayó un muro en la calle Álvaro Obregón 286", ["calle Álvaro Obregón 286"]),
        ("Our street is flooded with 3 feet on the road", []),
        ("Don't drive. Long road ahead", []),
        ("Flooding in East St. Louis, says Wall Street", []),
    ],
)
def test_addresses_are_known_by_their_form(text, addresses):
    assert addresses_in(text) == addresses

import math

import pyogrio.raw
import pytest
import shapely
from pyproj import Transformer

from damagemap.engine import Review, review
from damagemap.engine.queries import tiles

TO_DEGREES = Transformer.from_crs(3857, 4326, always_xy=True).transform


def tile_at(z, longitude, latitude):
    x = int((longitude + 180) / 360 * 2**z)
    return x, int((1 - math.asinh(math.tan(math.radians(latitude))) / math.pi) / 2 * 2**z)


def decode(content, folder, z, x, y, layer=None):
    """A tile's features, as GDAL reads them."""
    if not content:
        return []
    path = folder / f"{z}-{x}-{y}.pbf"
    path.write_bytes(content)
    meta, _, shapes, columns = pyogrio.raw.read(path, layer=layer, X=x, Y=y, Z=z)
    names = [name.removeprefix("mvt_") for name in meta["fields"]]
    return [
        dict(zip(names, values, strict=True))
        | {"shape": shapely.transform(shape, TO_DEGREES, interleaved=False)}
        for shape, *values in zip(shapely.from_wkb(shapes), *columns, strict=True)
    ]


@pytest.fixture
def features(client, tmp_path):
    """By default from a tile that holds the whole storm."""

    def read(layer, z=5, longitude=-95.4, latitude=29.7, **filters):
        x, y = tile_at(z, longitude, latitude)
        reply = client.get(
            f"/api/tiles/{layer}/{z}/{x}/{y}.mvt", params={"event": "storm"} | filters
        )
        assert reply.status_code == 200, reply.text
        return decode(reply.content, tmp_path, z, x, y)

    return read


@pytest.fixture
def pins(features, ids):
    names = {id: name for name, id in ids.items()}
    return lambda **options: {names[each["id"]]: each for each in features("reports", **options)}


def test_a_pin_is_where_its_post_is(pins):
    pin = pins(z=14)["help"]
    assert pin["shape"].distance(shapely.Point(-95.4, 29.7)) < 0.00001
    assert (pin["hazard"], pin["needs_help"]) == ("flood", True)


def test_coarse_reports_and_later_copies_get_no_pin(pins):
    assert set(pins()) == {"help", "photo", "tree", "markup"}
    assert pins(z=14, longitude=-95.3, latitude=29.8) == {}


def test_a_copy_is_drawn_when_the_first_is_filtered_out_or_it_is_confirmed(storm, ids, pins):
    assert set(pins(since="2017-08-28T12:00Z")) == {"copy"}
    review(storm, ids["copy"], Review(verdict="confirmed"))
    assert {"photo", "copy"} <= set(pins())


def test_a_copy_that_was_placed_by_hand_is_drawn(storm, ids, pins):
    review(storm, ids["copy"], Review(pin={"longitude": -95.35, "latitude": 29.8}))
    assert {"photo", "copy"} <= set(pins())


def test_the_outline_has_land_on_every_continent_at_every_zoom(client, tmp_path):
    inland = [(10, 50), (10, 25), (90, 55), (-100, 45), (-60, -10), (133, -25), (177.9, 66)]
    for z in range(5):
        for longitude, latitude in [*inland, (-35, 35), (-150, 0)]:
            x, y = tile_at(z, longitude, latitude)
            tile = decode(
                client.get(f"/outline/{z}/{x}/{y}.mvt").content, tmp_path, z, x, y, "land"
            )
            spot = shapely.Point(longitude, latitude)
            is_land = any(each["shape"].contains(spot) for each in tile)
            assert is_land == ((longitude, latitude) in inland), (z, longitude, latitude)


def test_events_do_not_mix(storm, features):
    storm.save_event("other")
    for layer in ("reports", "incidents", "damage_cells"):
        assert features(layer) and not features(layer, event="other")


def test_a_crowded_tile_is_bounded_and_keeps_a_lone_report_and_a_call_for_help(
    storm, ids, features
):
    storm.sql(f"""
        WITH crowd AS (
            INSERT INTO damagemap.posts (event, source, source_id, text)
            SELECT 'storm', 'crowd', n, '' FROM generate_series(1, {tiles.MAX_ROWS}) n RETURNING id)
        INSERT INTO damagemap.damage_reports (id, event, hazard, location_precision, geom)
        SELECT id, 'storm', 'flood', 'exact', ST_Point(-95.4 + id % 97 / 1e4, 29.7, 4326) FROM crowd
    """)
    marks = features("reports", z=7)
    assert len(marks) < 10
    crowds = [mark for mark in marks if mark["count"] == tiles.PINS_PER_SQUARE]
    assert crowds and all(
        each["shape"].distance(shapely.Point(-95.4, 29.7)) < 0.2 for each in crowds
    )
    assert [mark["id"] for mark in marks if mark["needs_help"]] == [ids["help"]]
    [lone] = [mark for mark in marks if mark["id"] == ids["markup"]]
    assert lone["count"] == 1 and lone["shape"].distance(shapely.Point(-95.25, 29.62)) < 0.002


def test_shading_shows_the_layers_own_values(storm, ask, features):
    assert ask("setup")["shadings"][0]["layer"] == "damage_cells"
    [cell] = [
        each
        for each in features("damage_cells", z=10)
        if each["shape"].contains(shapely.Point(-95.4, 29.7))
    ]
    facts = {fact["name"]: fact["value"] for fact in ask(f"layers/damage_cells/{cell['id']}")}
    assert (facts["posts"], facts["reports"]) == (3, 2)
    assert cell["value"] == pytest.approx(facts["score"])
    assert features("hazard_density", z=12, hazard="flood")
    assert not features("hazard_density", z=12, hazard="wind")


def test_too_many_shapes_become_squares_over_the_same_ground(features, monkeypatch):
    pixels = features("damage_density", z=10)
    monkeypatch.setattr(tiles, "MAX_ROWS", 10)
    squares = features("damage_density", z=10)
    assert 0 < len(squares) < len(pixels) / 4
    ground = shapely.union_all([each["shape"] for each in squares]).buffer(0.0002)
    assert all(ground.contains(each["shape"]) for each in pixels)


def test_a_square_shows_the_highest_of_all_its_shapes(storm, features, monkeypatch):
    [(peak,)] = storm.sql("SELECT max(density) FROM damagemap.damage_density")
    monkeypatch.setattr(tiles, "MAX_ROWS", 10)
    assert max(each["value"] for each in features("damage_density")) == pytest.approx(peak)

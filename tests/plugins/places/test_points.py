import pytest

from damagemap.models import Box, Place, Point

HOME = (-95.4613, 29.6857)
DALLAS = (-96.8012, 32.7791)


def test_coordinates_keep_their_order(locate):
    found = locate(at=HOME)
    assert (found.longitude, found.latitude) == HOME
    assert (found.method, found.precision, found.radius_m) == ("coordinates", "exact", 30)


@pytest.mark.parametrize(
    ("at", "precision"),
    [((-95.46, 29.68), "street"), ((-95.4, 29.7), "town"), ((-95, 30), "region")],
)
def test_rounded_coordinates_are_coarse(locate, at, precision):
    assert locate(at=at).precision == precision


def test_zero_zero_is_nowhere(locate):
    origin = Point(longitude=0, latitude=0, radius_m=1)
    assert locate(at=(0, 0), photos=[origin], place=Place(box=Box.parse("0,0,0,0"))) is None


def test_photo_gps_overrules_coordinates_only_from_afar(locate):
    photo = Point(longitude=HOME[0], latitude=HOME[1])
    assert locate(at=DALLAS, photos=[photo]).method == "photo_gps"
    assert locate(at=(HOME[0] + 0.0001, HOME[1]), photos=[photo]).method == "coordinates"


def test_photos_taken_apart_widen_the_radius(locate):
    photos = [Point(longitude=-95.4613, latitude=latitude) for latitude in (29.6857, 29.7857)]
    assert locate(photos=photos).radius_m == pytest.approx(11_150, abs=50)


def test_platform_box_reaches_its_corners(locate):
    found = locate(place=Place(name="Houston, TX", box=Box.parse("-95.8,29.5,-95.0,30.1")))
    assert (found.longitude, found.latitude) == pytest.approx((-95.4, 29.8))
    assert (found.method, found.place_name) == ("platform_place", "Houston, TX")
    assert found.radius_m == pytest.approx(51_000, rel=0.01)


def test_platform_box_without_area_is_not_exact(locate):
    assert locate(place=Place(box=Box.parse("-95.41,29.68,-95.41,29.68"))).precision == "street"


def test_platform_box_across_the_antimeridian(locate):
    found = locate(place=Place(box=Box.parse("179.9,-16.9,-179.7,-16.7")))
    assert found.longitude == pytest.approx(-179.9)
    assert found.radius_m < 25_000


def test_platform_place_with_only_a_name(locate):
    found = locate("Roof gone", place=Place(name="Rockport, TX"))
    assert (found.method, found.place_name, round(found.latitude)) == (
        "platform_place",
        "Rockport, TX",
        28,
    )


def test_a_tagged_city_is_a_check_in(locate):
    found = locate("Water everywhere @ Houston, Texas https://example.com/p", (-95.3832, 29.7629))
    assert (found.method, found.precision, found.place_name) == ("check_in", "town", "Houston")


def test_a_tagged_venue_is_not_its_city(locate):
    assert locate("Lobby flooded @ Houston Marriott", (-95.3832, 29.7629)).precision == "exact"


@pytest.mark.parametrize(
    ("text", "at", "method"),
    [
        ("So many homes destroyed in Rockport", DALLAS, "text_town"),
        ("Our street in Houston is flooded", HOME, "coordinates"),
        ("Houston and Rockport are both flooded", HOME, "coordinates"),
        ("House flooded, evacuating to Dallas", HOME, "coordinates"),
        ("Flooded here in Texas", HOME, "coordinates"),
        ("Flooded here in Texas", (-106.4851, 31.7619), "coordinates"),
        ("Praying for Beaumont, our street is flooded too", HOME, "coordinates"),
        ("Our house in Rockport is gone", HOME, "text_town"),
        ("So many homes destroyed in Texas", (-73.9857, 40.7484), None),
        ("So many homes destroyed #HoustonFlood", DALLAS, None),
    ],
)
def test_a_post_is_placed_where_the_damage_is_or_not_at_all(locate, text, at, method):
    found = locate(text, at, box="-98,27,-93,31")
    assert (found and found.method) == method


IN_RICHMOND = (-95.7612, 29.5823)


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("Levee fails, Fort Bend County homes flooded", {}, ("text_town", "town")),
        ("Hundreds of homes flooded, officials say", {}, ("near_sender", "town")),
        ("Hundreds of homes flooded in Texas", {}, ("near_sender", "town")),
        ("Hundreds of homes flooded in Florida", {}, None),
        (
            "Owner says the house in Rockport flooded",
            {"positions": "scene"},
            ("coordinates", "exact"),
        ),
        ("Owner says the house flooded", {"trusted": True}, ("coordinates", "exact")),
    ],
)
def test_a_second_hand_report_is_no_pin_at_its_sender(locate, text, fields, expected):
    found = locate(text, IN_RICHMOND, second_hand=True, **fields)
    assert (found and (found.method, found.precision)) == expected


def test_coordinates_of_the_scene_yield_to_nothing(locate):
    far_photo = Point(longitude=-97.0512, latitude=28.0234)
    found = locate("Flooding in Rockport", (-95.76, 29.58), photos=[far_photo], positions="scene")
    assert (found.method, found.longitude) == ("coordinates", -95.76)

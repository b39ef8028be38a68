import csv
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damagemap.engine.places.chooser import Chooser
from damagemap.engine.places.statistics import statistics_in_memory
from damagemap.engine.plugin import Scene
from damagemap.engine.training.locator_scores import Sample, locate_samples
from damagemap.models import Event, Point, Post
from damagemap.plugins.places.distances import metres_between
from damagemap.plugins.places.towns import Towns

TEXAS_COAST = "-98,27,-93,31"
CAROLINAS = "-82,32,-75,37"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Roofs torn off in Rockport", "Rockport"),
        ("no power in port arthur since noon", "Port Arthur"),
        ("Rockport’s high school is wrecked", "Rockport"),
        ("Homes under water #PortArthur", "Port Arthur"),
        ("Homes under water #RockportTX", "Rockport"),
        ("Casas inundadas en Galveston", "Galveston"),
        ("Flooding in Spring, TX", "Spring"),
        ("Flooding in 77096", "77096"),
        ("Flooding in north Houston", "Houston"),
        ("Flooding in Bellaire, Houston", "Bellaire"),
        ("Water in the house, Houston, TX 77096", "77096"),
        ("Volunteers from Houston clear debris in Rockport", "Rockport"),
        ("Power lines down in Paris, Texas", "Paris"),
        ("Worst flood since last spring", None),
        ("77096 homes have lost power", None),
        ("Judge Humble says the roads are closed", None),
        ("Tree down on Galveston Road", None),
        ("Crews from Beaumont are on their way", None),
        ("Damage all over Texas", None),
        ("Levee breached in Brazoria County", "Brazoria County"),
        ("Levee breached near Angleton in Brazoria County", "Angleton"),
        ("Donate now #BrazoriaCountyRelief", None),
        ("Roads closed in Northern Texas", None),
        ("Roofs gone in Port\nArthur says so", None),
        ("Roofs gone&nbsp;in Rockport&#8217;s harbour", "Rockport"),
        ("Roofs gone https://example.com/in/Rockport", None),
        ("Homes flooded in Dayton, Oregon and more", "Dayton"),
        ("Homes gone in Harris County #HoustonFlood", "Harris County"),
        ("Homes gone in Rockport - Weather Nation", "Rockport"),
        ("These pictures are from Rockport", "Rockport"),
        ("Tree down on WINSTON FARM RD", None),
        ("Tree down on Katy Mills Blvd", None),
        ("Homes flooded, says the Victoria Relief Foundation", None),
        ("Casas inundadas en la calle Galveston", None),
        ("Levee breached in Brazoria Co. overnight", "Brazoria County"),
        ("Flooding in Houston, Miss Jones says", "Houston"),
        ("Homes destroyed. Drop off donations in Beaumont", None),
        ("Centro de acopio en Galveston para casas inundadas", None),
        ("Collecting supplies for Rockport at our shop in Katy", "Rockport"),
        ("Homes gone in Rockport. Donations accepted in Houston", "Rockport"),
    ],
)
def test_reading(locate, text, name):
    found = locate(text, box=TEXAS_COAST)
    assert (found and found.place_name) == name


def test_a_town_is_a_wide_circle(locate):
    found = locate("Flooding in Houston")
    assert (found.method, found.precision) == ("text_town", "town")
    assert (found.longitude, found.latitude) == pytest.approx((-95.36, 29.76), abs=0.02)
    assert 20_000 < found.radius_m < 50_000


def test_a_county_is_a_circle_that_holds_its_towns(locate):
    county = locate("Levee breached in Brazoria County", box=TEXAS_COAST)
    assert county.precision == "town"
    for name in ("Freeport", "Pearland", "Sweeny"):
        town = locate(f"Flooding in {name}, Texas", box=TEXAS_COAST)
        assert metres_between(county, town) < county.radius_m


def test_a_small_island_places_a_post(locate):
    assert locate("Roofs gone all over Dominica").place_name == "Dominica"


def test_a_town_goes_by_its_name_without_the_epithet(locate):
    assert locate("Crolli in Arquata", box="12,42,14,43.5").place_name == "Arquata del Tronto"


def test_a_state_in_the_post_vouches_for_a_town_outside_the_area(locate):
    text, box = "Crews are at a fire. #Kamloops", "-117,46,-85,58"
    assert locate(text, box=box) is None
    assert locate(f"#BC {text}", box=box).place_name == "Kamloops"


def test_accents_and_transliterations_do_not_matter(locate):
    assert locate("Daños en Mayaguez", box="-68,17,-65,19").place_name == "Mayagüez"
    assert locate("Floods in Rathnapura", box="79,5,82,10").place_name == "Ratnapura"


@pytest.mark.parametrize(
    ("context", "latitude"),
    [
        ({"box": TEXAS_COAST}, 28),
        ({"box": "-72,41,-70,43"}, 43),
        ({"others": ["Boats sunk in Rockport, Maine"]}, 44),
        ({"others": ["Flooding in Corpus Christi", "No power in Port Aransas"] * 3}, 28),
    ],
)
def test_the_area_and_other_posts_decide_between_namesakes(locate, context, latitude):
    assert round(locate("Roofs gone in Rockport", **context).latitude) == latitude


def test_a_state_beside_the_name_outweighs_the_area(locate):
    assert round(locate("Roofs gone in Rockport, Maine", box=TEXAS_COAST).latitude) == 44


def test_equal_namesakes_leave_a_post_unlocated(locate):
    assert locate("Roofs gone in Springfield") is None
    assert locate("Roofs gone in Washington County") is None


@pytest.mark.parametrize(
    ("text", "box"),
    [
        ("Harvey destroyed our roof", "-98,27,-89,31"),
        ("Homes flooded #Harvey #Louisiana", "-98,27,-89,31"),
        ("Irma took our fence", None),
        ("Trees down from Florence", CAROLINAS),
        ("Florence flooded our street", CAROLINAS),
    ],
)
def test_storms_are_not_towns(locate, text, box):
    assert locate(text, box=box) is None


def test_an_event_reveals_the_name_of_its_storm(locate):
    text = "Rockport flooded our street"
    assert locate(text, box=TEXAS_COAST).place_name == "Rockport"
    assert locate(text, box=TEXAS_COAST, others=["Stay safe #HurricaneRockport"]) is None


def test_an_event_reveals_that_a_common_word_is_a_town(locate):
    text, box = "Paradise has burned down", "-123,39,-121,41"
    assert locate(text, box=box) is None
    assert locate(text, box=box, others=["Fire in Paradise"] * 2).place_name == "Paradise"


def test_a_town_that_shares_a_storms_name_is_found_by_its_state(locate):
    found = locate("Flooding in Florence, SC", box=CAROLINAS, others=["Hurricane Florence"] * 9)
    assert (found.place_name, round(found.longitude)) == ("Florence", -80)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Trees down [Charlotte Co, VA]", "Charlotte County"),
        ("Homes flooded across the Oglala Lakota Nation", None),
        ("Our roof is gone, please give at Red Cross", None),
        ("Flooding in Red Cross, NC", "Red Cross"),
    ],
)
def test_part_of_a_longer_name_places_nothing(locate, text, name):
    found = locate(text, box="-104,33,-75,45")
    assert (found and found.place_name) == name


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("Toiture arrachée à Brest cette nuit", (-4, 48)),
        ("Le centre-ville d'Arques est sous l'eau", (2, 51)),
        ("Hochwasser in Köln, unser Keller ist voll", (7, 51)),
        ("İskenderun'daki hastane çöktü", (36, 37)),
        ("Elbistanda evimizin duvarları yıkıldı", (37, 38)),
        ("Woda zalała domy w Kłodzku po nocnej ulewie", (17, 50)),
        ("Ratusan rumah terendam di Kota Demak", (111, -7)),
        ("В Нижнем Новгороде обрушилась стена дома", (44, 56)),
        ("У Харкові зруйновано будинок", (36, 50)),
        ("Πλημμύρισαν σπίτια στον Βόλο", (23, 39)),
        ("غرق الشوارع والسيارات بجدة", (39, 21)),
        ("जोशीमठ के मकानों में बड़ी दरारें आ गई हैं", (80, 31)),
        ("石川県輪島市で家が倒壊しています", (137, 37)),
        ("郑州市的地铁被洪水淹没了", (114, 35)),
        ("포항에서 지진으로 벽이 무너졌습니다", (129, 36)),
        ("Rumah kami roboh, tolong bantu kami", None),
        ("Вода зашла в дома, мост разрушен", None),
        ("المياه دخلت البيوت في المدينة", None),
        ("हमारे घर में पानी घुस गया है", None),
        ("大雨で道路が冠水して家が床上浸水した", None),
    ],
)
def test_other_languages_scripts_and_endings(locate, text, at):
    found = locate(text)
    assert (found and (round(found.longitude), round(found.latitude))) == at


FLORIDA = ["Flooding in Miami", "Roofs gone in Orlando", "No power in Tampa"] * 2


def test_without_an_area_a_namesake_on_another_continent_is_not_believed(locate):
    assert round(locate("Roofs gone in Birmingham").longitude) == -2
    assert round(locate("Roofs gone in Birmingham", others=FLORIDA).longitude) == -87
    assert locate("Roofs gone in Nottingham", others=FLORIDA) is None
    assert locate("Roofs gone in Nottingham, England", others=FLORIDA).latitude > 52


def test_posts_from_all_over_the_world_rule_out_no_place(locate):
    cities = ["Lagos", "Osaka", "Lima", "Toronto", "Madrid", "Mumbai", "Nairobi", "Jakarta"]
    others = [f"Flooding in {city}" for city in cities]
    assert locate("Roofs gone in Nottingham", others=others).place_name == "Nottingham"


def test_the_senders_of_other_posts_show_where_an_event_is():
    at = Point(longitude=-97.4012, latitude=27.8003)
    posts = [
        Post(source="test", text="Roofs gone in Portland"),
        *[Post(source="test", point=at)] * 24,
    ]
    event = Event(name="test")
    chooser = Chooser(event, [Towns()], statistics_in_memory([Towns()], posts, event))
    assert round(chooser.place(posts[0]).location.latitude) == 28


PIECES = st.sampled_from(
    ["in", "San", "Juan", "#", "@", ",", "TX", "St.", "#PortArthurTX", "77096", "市", "d'", "ب"]
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(PIECES | st.text(max_size=6), max_size=12).map(" ".join))
def test_any_text_gives_a_coarse_place_or_none(text):
    found = Towns().locate(Post(source="test", text=text), Scene(Event(name="test")))
    assert found is None or found.radius_m >= 1_000


def test_harvey_tweets_without_coordinates_or_a_box(shared):
    with (shared / "text" / "labelled.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file) if "harvey" in row["event"]]
    samples = [Sample(text=text, places=[]) for text in texts]
    found = filter(None, locate_samples([Towns()], samples, Event(name="harvey")))
    towns = Counter((each.place_name, round(each.longitude)) for each in found)
    commonest = {town for town, _ in towns.most_common(4)}
    assert {("Houston", -95), ("Rockport", -97), ("Port Arthur", -94)} <= commonest
    assert sum(count for (name, _), count in towns.items() if name == "Harvey") < 3

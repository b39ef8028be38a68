import pytest

from damagemap.engine import Engine, Locator, TextAnalyzer, hookimpl
from damagemap.engine.places import statistics
from damagemap.engine.places.locate import LocateStep
from damagemap.engine.plugin import Registry
from damagemap.engine.util import Config, PluginError, PostponedError
from damagemap.models import Box, Finding, Location, Point, Post

CITY_HALL = Point(longitude=-95.3698, latitude=29.7604)


class Depot(Locator):
    name = "depot"

    def locate(self, post, scene):
        if "depot" in post.text:
            return Location(
                longitude=1, latitude=2, method="depot", precision="street", radius_m=200
            )


def posts_of(*texts, first=0, **fields):
    return [
        Post(
            source="test",
            source_id=str(number),
            id_is_global=True,
            text=text,
            author=f"a{number}",
            **fields,
        )
        for number, text in enumerate(texts, first)
    ]


def run(engine, name, posts=()):
    """Store and locate with the pipeline, which needs no models for that."""
    event = engine.save_event(name)
    engine.store(event, posts)
    engine.analyze(event, analyzers=["keywords"])
    query = """
        SELECT location_method, location_precision, round(ST_Y(geom)) FROM damagemap.post_results
        WHERE event = :name ORDER BY source_id
    """
    return [tuple(row) for row in engine.sql(query, name=name)]


def locating(engine, name="test", locators=None):
    step = LocateStep(engine.database, engine.event(name), locators or engine.registry.locators)
    step.update_statistics()
    return step


def test_a_strangers_locator_places_posts(database_url):
    class Plugin:
        @hookimpl
        def register_locators(self):
            return [Depot()]

    with Engine(plugins=[Plugin()]) as engine:
        assert run(engine, "test", posts_of("the depot in Houston", "nowhere")) == [
            ("depot", "street", 2),
            (None, None, None),
        ]


def test_a_point_that_becomes_crowded_moves_the_earlier_posts(engine):
    assert (
        run(engine, "test", posts_of("a", "b", point=CITY_HALL))
        == [("coordinates", "exact", 30)] * 2
    )
    engine.store(engine.event("test"), posts_of("c", "d", "e", first=2, point=CITY_HALL))
    # This pass is abandoned, as if it were killed.
    locating(engine)
    assert run(engine, "test") == [("check_in", "town", 30)] * 5
    locating(engine)
    assert not engine.sql("SELECT 1 FROM damagemap.outcomes WHERE located_with IS NULL")


def test_one_author_at_home_is_no_crowd(engine):
    posts = [
        each.model_copy(update={"author": "ann"}) for each in posts_of(*"abcdef", point=CITY_HALL)
    ]
    assert set(run(engine, "test", posts)) == {("coordinates", "exact", 30)}


def test_results_do_not_depend_on_how_posts_arrive(engine):
    posts = posts_of("Roofs gone in Rockport", "Hello", "Boats sunk in Rockport, Maine")
    first = run(engine, "in parts", posts[:2])
    at_once = run(engine, "at once", posts)
    assert first[0] != at_once[0] == ("text_town", "town", 44)
    assert run(engine, "in parts", posts[2:]) == at_once


def test_the_survey_holds_one_batch_of_posts_at_a_time(engine, monkeypatch):
    sizes, add = [], statistics.PlaceStatistics._add
    monkeypatch.setattr(statistics, "BATCH_POSTS", 1000)
    monkeypatch.setattr(
        statistics.PlaceStatistics,
        "_add",
        lambda self, read: sizes.append(len(read[1])) or add(self, read),
    )
    engine.store(engine.save_event("test"), posts_of(*"a" * 4500))
    locating(engine)
    assert sum(sizes) == 4500 and max(sizes) < 2000


def test_a_post_is_read_again_when_its_text_grows(engine):
    run(engine, "test", posts_of("Roofs gone in Rockport", "Boats sunk in…"))
    assert run(engine, "test", posts_of("Boats sunk in Rockport, Maine", first=1))[0][2] == 44


def test_the_fingerprint_follows_the_method_and_not_the_posts(engine):
    engine.save_event("test")
    before = locating(engine).fingerprint
    run(engine, "test", posts_of("Flooding in Houston"))
    assert locating(engine).fingerprint == before
    assert locating(engine, locators={"depot": Depot()}).fingerprint != before
    slower = Registry(Config(plugins={"nominatim": {"interval_s": 2}}))
    assert locating(engine, locators=slower.locators).fingerprint != before
    engine.save_event("test", box=Box.parse("-98,27,-93,31"))
    assert locating(engine).fingerprint != before


@pytest.mark.parametrize(
    ("method", "fault", "cause"),
    [
        ("locate", lambda: 1 / 0, "ZeroDivisionError"),
        ("locate", lambda: (1, 2), "tuple, not a Location"),
        ("clues", lambda: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_locator_fails_only_the_posts_that_it_affects(engine, method, fault, cause):
    def faulty(self, post, *scene):
        return fault() if "bad" in post.text else getattr(Depot, method)(self, post, *scene)

    posts = posts_of("bad", "depot")
    engine.store(engine.save_event("test"), posts)
    locators = {"depot": type("Faulty", (Depot,), {method: faulty})()}
    failed, found = map(locating(engine, locators=locators).locate, posts, [(), ()])
    assert isinstance(failed, PluginError)
    assert "'depot'" in str(failed) and cause in str(failed)
    assert found.location.method == "depot"


class Reporter(TextAnalyzer):
    name = "reporter"

    def analyze(self, texts):
        return [
            [Finding(severity="severe", flags=["second_hand"] * ("say" in text))] for text in texts
        ]


class Online(Depot):
    name = "online"
    order = 5
    credit = "By the depot"

    def locate(self, post, scene):
        if scene.offline:
            raise PostponedError("the run is offline")
        return super().locate(post, scene)


class Plugins:
    @hookimpl
    def register_text_analyzers(self):
        return [Reporter()]

    @hookimpl
    def register_locators(self):
        return [Online()]


def placed(engine, **options):
    engine.analyze("test", **options)
    query = """
        SELECT location_method, location_precision, unplaced_address FROM damagemap.post_results
        ORDER BY source_id
    """
    return [tuple(row) for row in engine.sql(query)]


def test_a_second_hand_report_leaves_its_sender_whichever_analyzer_ran_first(database_url):
    texts = ("They say homes are gone", "They say 12 Oak St in Houston is gone", "Our roof is gone")
    at_sender = [("coordinates", "exact", None)] * 3
    moved = [("near_sender", "town", None), ("text_town", "town", "12 Oak St"), at_sender[0]]
    with Engine(plugins=[Plugins()]) as engine:
        engine.store(engine.save_event("test"), posts_of(*texts, point=CITY_HALL))
        # The second time, the findings come from the database.
        for _ in range(2):
            assert placed(engine, analyzers=["keywords"]) == at_sender
            assert placed(engine, analyzers=["reporter"]) == moved
        engine.sql("SELECT damagemap.reopen_posts(array_agg(id)) FROM damagemap.posts")
        engine.pipeline("test").relocate(lambda *_: None)
        assert len(engine.sql("SELECT 1 FROM damagemap.posts WHERE location_radius_m < 100")) == 1
        kept = "SELECT unplaced_address FROM damagemap.damage_reports WHERE source_id = '1'"
        assert engine.sql(kept) == [("12 Oak St",)]


def test_a_postponed_locator_leaves_the_others_answer_until_a_later_run(database_url):
    with Engine(plugins=[Plugins()]) as engine:
        engine.store(engine.save_event("test"), posts_of("the depot in Houston is gone"))
        assert placed(engine, analyzers=["reporter"], offline=True) == [("text_town", "town", None)]
        assert placed(engine, analyzers=["reporter"]) == [("depot", "street", None)]

import csv
import shutil

import pytest

from damagemap.engine import DamagemapError, Engine, Hazard, Recipe, hookimpl, train
from damagemap.engine.photos.feature_cache import cached_photo
from damagemap.engine.plugin import Registry


class Thunderstorm(Hazard):
    """Looks like no damage that the gate was trained on."""

    name = "thunderstorm"
    keywords = ["thunder"]
    damage_words = ["struck"]
    photos = ["black thunderclouds looming over a city skyline"]


class Tunnel(Thunderstorm):
    name = "tunnel"
    photos = ["a vaulted underground metro station"]


class Snow(Hazard):
    name = "snow"
    keywords = ["snow"]
    damage_words = ["buried"]
    photos = [
        "a street covered in deep snow",
        "cars and houses buried in snow",
        "trees heavy with snow after a blizzard",
    ]
    lookalikes = ["a white wall", "a foggy field", "a distant mountain peak"]


def plugin(*hazards):
    return type("Hazards", (), {"register_hazards": hookimpl(lambda self: hazards)})()


def analyzers(*hazards):
    return Registry(extra=[plugin(*hazards)]).analyzers


def found(analyzer, photos):
    answers = zip(photos, analyzer.analyze(list(photos.values())), strict=True)
    return {name: finding for name, [finding] in answers if finding.is_damage}


def test_a_new_hazard_gets_its_own_analyzer_and_leaves_the_default_one_alone():
    before, after = analyzers(), analyzers(Snow())
    assert {name for name in after.keys() - before.keys() if "photo" in name} == {"photo:snow"}
    assert after["photo"].fingerprint == before["photo"].fingerprint


@pytest.mark.parametrize(
    ("change", "matters"),
    [
        ({"photos": ["snow"]}, True),
        ({"lookalikes": []}, True),
        ({"severities": {"minor": ["a dusting"], "severe": ["a buried house"]}}, True),
        ({"keywords": ["blizzard"], "colour": "#000000"}, False),
    ],
)
def test_editing_the_sentences_makes_the_photos_pending(change, matters):
    edited = type("Edited", (Snow,), change)
    first, second = (analyzers(each())["photo:snow"].fingerprint for each in (Snow, edited))
    assert (first != second) == matters


def test_sentences_alone_find_what_the_default_gate_dismisses(demo, without_pixels):
    installed = analyzers(Tunnel())
    [[default]] = installed["photo"].analyze([demo["u_street_metro"]])
    assert default.evidence["stage"] == "gate"
    first = found(installed["photo:tunnel"], demo)
    assert {name: each.hazard for name, each in first.items()} == {"u_street_metro": "tunnel"}
    stored = {name: without_pixels(photo) for name, photo in demo.items()}
    assert found(installed["photo:tunnel"], stored) == first


def test_severity_comes_from_the_sentences_or_is_unknown(demo):
    levels = {"minor": ["a few white clouds in a blue sky"], "severe": Thunderstorm.photos}
    graded = type("Graded", (Thunderstorm,), {"severities": levels})
    storm = {"storm": demo["gathering_storm"]}
    for hazard, severity in ((graded(), "severe"), (Thunderstorm(), None)):
        assert found(analyzers(hazard)["photo:thunderstorm"], storm)["storm"].severity == severity


def test_examples_teach_what_the_sentences_miss(demo, demo_folder, tmp_path):
    shutil.copy(demo_folder / "arena_stage.jpg", tmp_path)
    with Engine(plugins=[plugin(Tunnel())]) as engine:
        assert "arena_stage" not in found(engine.registry.analyzers["photo:tunnel"], demo)
        train(engine, Recipe("tunnel", [tmp_path]))
        after = found(engine.registry.analyzers["photo:tunnel"], demo)
    assert "arena_stage" in after
    assert "forest_fire" not in after


def test_training_needs_an_example_of_the_hazard(demo_folder, tmp_path):
    (tmp_path / "none").mkdir()
    shutil.copy(demo_folder / "arena_stage.jpg", tmp_path / "none")
    with Engine(plugins=[plugin(Tunnel())]) as engine, pytest.raises(DamagemapError, match="No ex"):
        train(engine, Recipe("tunnel", [tmp_path]))


@pytest.fixture
def snow(shared):
    """The training photos of snow, which are labelled as no damage."""
    with (shared / "photos" / "manifest.csv").open(encoding="utf-8") as sheet:
        rows = [row for row in csv.DictReader(sheet) if row["split"] == "train"]
    paths = [shared / "photos" / row["path"] for row in rows if row["original_label"] == "snow"]
    return list(map(cached_photo, paths))


def stages(analyzer, photos):
    return [first.evidence["stage"] for first, *_ in analyzer.analyze(photos)]


def test_the_gate_does_not_hide_snow(snow):
    installed = analyzers(Snow())
    default = zip(snow, stages(installed["photo"], snow), strict=True)
    dismissed = [photo for photo, stage in default if stage == "gate"]
    assert stages(installed["photo:snow"], dismissed).count("gate") < len(dismissed) / 3
    reports = found(installed["photo:snow"], dict(enumerate(snow)))
    assert {each.hazard for each in reports.values()} == {"snow"}


def test_three_sentences_find_most_snow(snow):
    assert len(found(analyzers(Snow())["photo:snow"], dict(enumerate(snow)))) >= 0.8 * len(snow)

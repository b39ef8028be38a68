"""What a photo's result takes from its post and from its event."""

import pytest

from damagemap.engine import ImageAnalyzer, TextAnalyzer
from damagemap.models import Finding


class Wreckage(ImageAnalyzer):
    """A blue photo is a flood, and any other could be from three hazards."""

    name = "wreckage"

    def analyze(self, batch):
        wrecked = Finding(other_hazards=("earthquake", "wind", "flood"))
        blue = [photo.pixels(8).mean(axis=(0, 1)).argmax() == 2 for photo in batch]
        return [[Finding(hazard="flood") if each else wrecked] for each in blue]


class Words(TextAnalyzer):
    name = "words"

    def analyze(self, batch):
        found = {"wrecked": [Finding()], "blown apart": [Finding(hazard="wind")]}
        return [found.get(text, []) for text in batch]


class Gated(ImageAnalyzer):
    """Finds damage only where it is told to look closely."""

    name = "gated"

    def analyze(self, batch):
        for photo in batch:
            if photo.reported:
                photo.features["close"] = photo.pixels(1)
        return [[Finding(severity="severe" if photo.reported else "none")] for photo in batch]

    def reconsiders(self, photo):
        return "close" not in photo.features


@pytest.fixture
def cause_of_wreck(run_with, write_posts, write_photo, engine):
    write_photo("wreck.jpg")
    write_photo("water.jpg", blue=True)

    def run(*others, caption="", **options):
        rows = [{"id": "wreck", "text": caption, "photos": "wreck.jpg"}]
        rows += [{"id": f"{n}{each}", **each} for n, each in enumerate(others)]
        run_with([Wreckage(), Words()], write_posts(*rows), **options)
        return engine.sql("SELECT hazard, hazards FROM damage_reports WHERE source_id = 'wreck'")

    return run


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ([], None),
        ([{"text": "Praying for all after the #Earthquake"}], "earthquake"),
        ([*[{"text": "Floods everywhere"}] * 5, {"text": "like a quake"}], "flood"),
        ([{"text": "blown apart"}], "wind"),
        ([{"text": "The wildfire is near"}], None),
        ([{"photos": "water.jpg"}], "flood"),
        ([{"photos": "water.jpg"}, *[{"photos": "wreck.jpg"}] * 5], None),
    ],
)
def test_the_events_posts_settle_a_cause_that_a_photo_cannot_show(cause_of_wreck, others, cause):
    assert cause_of_wreck(*others) == [(cause, cause)]


def test_later_posts_settle_earlier_photos(cause_of_wreck):
    assert cause_of_wreck() == [(None, None)]
    assert cause_of_wreck({"text": "aftershocks again"}) == [("earthquake",) * 2]


def test_a_posts_own_text_beats_the_event(cause_of_wreck):
    assert cause_of_wreck({"text": "earthquake"}, caption="blown apart") == [("wind", "wind")]


@pytest.mark.parametrize(("given", "cause"), [("flood", "flood"), ("wildfire", None)])
def test_the_users_hazards_beat_the_posts(cause_of_wreck, given, cause):
    assert cause_of_wreck({"text": "earthquake"}, hazards=[given]) == [(cause, cause)]


def test_a_photo_gets_a_close_look_once_a_text_reports_damage(
    run_with, write_posts, write_photo, engine
):
    write_photo("a.jpg")
    analyzed, severities = [], []
    for n, text in enumerate(["nice day", "wrecked", "wrecked"]):
        posts = write_posts({"id": n, "text": text, "photos": "a.jpg"}, name=f"{n}.csv")
        analyzed.append(run_with([Gated(), Words()], posts).work.analyzed["gated"])
        severities += engine.sql("SELECT severity FROM post_results WHERE source_id = :n", n=str(n))

    assert analyzed == [1, 1, 0]
    assert severities == [("none",), ("severe",), ("severe",)]


def test_assess_looks_closely_too(engine, write_photo):
    engine.registry.analyzers = {"gated": Gated(), "words": Words()}
    photo = write_photo("a.jpg")
    found = [engine.assess([photo], text)[0].is_damage for text in ("nice day", "wrecked")]
    assert found == [False, True]

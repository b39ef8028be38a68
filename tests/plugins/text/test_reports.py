import subprocess
import sys
from pathlib import Path

import pytest

from damagemap.engine import Hazard, evaluate, hookimpl
from damagemap.engine.plugin import Registry
from damagemap.engine.testing import check_analyzer
from damagemap.plugins.text import reports
from damagemap.plugins.text.reports.analyzers import NewHazardReports, Reports
from damagemap.plugins.text.reports.cleaning import clean, passages

analyzer = Reports()


class Landslide(Hazard):
    name = "landslide"
    keywords = ("landslide", "mudslide", "debris flow")
    damage_words = ("buried", "blocked", "swept away")


def damage_in(text, by=analyzer):
    return [finding for finding in by.analyze([text])[0] if finding.is_damage]


@pytest.mark.parametrize(
    ("text", "hazard", "damage_type"),
    [
        ("Our road has turned into a river", "flood", "infrastructure"),
        ("Two feet of water in my bedroom", "flood", "building"),
        ("The wind tore the roof off our garage", "wind", "building"),
        ("The fire burned our house to the ground", "wildfire", "building"),
        ("The quake cracked the walls of my flat", "earthquake", "building"),
        ("Still sitting here with #NoPower", None, "power_outage"),
        ("Llevamos dos noches sin luz", None, "power_outage"),
        ("El agua entró a mi casa y tapó los muebles", "flood", "building"),
    ],
)
def test_a_report_names_its_hazard_and_type(text, hazard, damage_type):
    assert (hazard, damage_type) in {(each.hazard, each.damage_type) for each in damage_in(text)}


@pytest.mark.parametrize(
    "text",
    [
        "There was no damage to our roof",
        "I hope our street doesn't flood tonight",
        "Tomorrow's storm could knock down trees and power lines",
        "If your car is flooded, do not start it",
        "We were flooded with job applications",
        "Roof damage? Call us today for a free quote",
        "Please donate to the families hit by the wildfire",
        "Ojalá que no se inunde mi calle",
        "Lunch in the park with my sister",
        "",
    ],
)
def test_talk_of_damage_is_no_report(text):
    [[finding]] = analyzer.analyze([text])
    assert finding.severity == "none"
    assert finding.probability < 0.5


def test_a_call_for_rescue_is_a_severe_report_that_needs_help():
    finding = damage_in("We're trapped upstairs and the water keeps rising, please send a boat")[0]
    assert (finding.hazard, finding.severity, finding.flags) == ("flood", "severe", ("needs_help",))


def test_news_is_second_hand_and_a_witness_is_not():
    assert damage_in("Officials say the fire destroyed 300 homes")[0].flags == ("second_hand",)
    assert damage_in("The fire destroyed my home")[0].flags == ()


def test_a_hurricane_leaves_flooding_possible():
    finding = damage_in("The hurricane destroyed our shop")[0]
    assert (finding.hazard, finding.other_hazards) == ("wind", ("flood",))


def test_the_words_behind_a_finding_are_given_as_written():
    words = damage_in("No coffee, our whole street has #NoPower")[0].evidence["words"]
    assert any("NoPower" in each for each in words)
    assert not any("coffee" in each for each in words)


def test_a_report_at_the_end_of_a_long_post_is_found():
    diary = "We had a lovely dinner with friends and talked about our holiday plans. " * 30
    assert not damage_in(diary)
    assert damage_in(diary + "Then a huge tree fell on our house and the roof collapsed.")


def test_encodings_of_one_text_are_cleaned_alike():
    assert clean("RT @a: We don’t have #RunningWater &amp; ice https://t.co/x \ud83d") == (
        "we don't have #running water & ice"
    )


@pytest.mark.parametrize("length", [1, 60, 61, 105, 106, 500])
def test_passages_leave_out_no_word(length):
    words = [str(number) for number in range(length)]
    assert {word for each in passages(" ".join(words)) for word in each.split()} == set(words)


def test_the_papers_false_alarms_are_seldom_taken_for_witnesses(table_6):
    false_alarms = [row["text"] for row in table_6.values() if row["damage"] == "0"]
    found = [findings[0] for findings in map(damage_in, false_alarms) if findings]
    assert len(found) <= 3
    assert sum("second_hand" not in each.flags for each in found) <= 1


def test_a_short_report_among_small_talk_is_found():
    assert damage_in("Made coffee, fed the cat. Day three and still #NoPower")


@pytest.mark.xfail(strict=True, reason="The shipped weights get 12 of the 16 right.")
def test_most_of_the_papers_clear_examples_are_judged_rightly(table_6):
    clear = [row for row in table_6.values() if row["damage"]]
    assert sum(bool(damage_in(row["text"])) == (row["damage"] == "1") for row in clear) >= 14


def test_held_out_posts_are_read_far_better_than_by_keywords(engine):
    sheet = Path(reports.__file__).with_name("data") / "held_out.csv"
    results = evaluate(engine, [sheet], ["text", "keywords"]).results
    f1 = {name: result.splits["test"].measures["f1"].value for name, result in results.items()}
    assert f1["text"] > 0.85 > 0.5 > f1["keywords"]


@pytest.mark.parametrize("each", [analyzer, NewHazardReports(Landslide())])
def test_the_contract_is_kept(each):
    check_analyzer(each, ["A mudslide buried our road", "<pad> </s> \x00 ?"])


def test_one_text_imports_no_heavy_library():
    analyzer.load()
    script = (
        "import sys; from damagemap.plugins.text.reports import Reports;"
        "assert Reports().analyze(['Our house is flooded'])[0][0].is_damage;"
        "assert not {'torch', 'transformers', 'sklearn', 'nltk'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A landslide buried the road to our village", ["landslide", "buried"]),
        ("#DebrisFlow swept away our garage", ["DebrisFlow", "swept away"]),
        ("Mudslides blocking both lanes near my house", ["Mudslides", "blocking"]),
        ("The mudslide wrecked our kitchen", ["mudslide"]),
    ],
)
def test_a_new_hazard_is_found_by_its_keywords(text, words):
    finding = damage_in(text, NewHazardReports(Landslide()))[0]
    assert (finding.hazard, finding.evidence["words"]) == ("landslide", words)


@pytest.mark.parametrize(
    "text",
    [
        "No landslide here and nothing is blocked",
        "Landslides could leave roads blocked this weekend",
        "If a mudslide has blocked your road, stay away and call the county",
        "She won by a landslide and buried her critics",
        "The storm destroyed our roof",
    ],
)
def test_a_new_hazard_refuses_what_is_no_report_of_it(text):
    assert not damage_in(text, NewHazardReports(Landslide()))


def test_a_new_hazard_gets_its_own_analyzer_and_leaves_the_default_alone():
    class Plugin:
        @hookimpl
        def register_hazards(self):
            hazard = Landslide()
            hazard.name = "slip"
            return [hazard]

    before, after = Registry().analyzers, Registry(extra=[Plugin()]).analyzers
    assert {name for name in after.keys() - before if name.startswith("text")} == {"text:slip"}
    assert after["text"].fingerprint == before["text"].fingerprint


def test_editing_a_hazards_words_changes_the_fingerprint():
    edited = Landslide()
    edited.damage_words = ("crushed",)
    assert NewHazardReports(edited).fingerprint != NewHazardReports(Landslide()).fingerprint

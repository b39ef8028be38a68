import subprocess
import sys
from pathlib import Path

import pytest

from damagemap.engine import Hazard, evaluate, hookimpl
from damagemap.engine.plugin import Registry
from damagemap.engine.testing import check_analyzer
from damagemap.plugins.text import reports
from damagemap.plugins.text.reports.analyzers import NewHazardReports, Reports
from damagemap.plugins.text.reports.backbone import passages
from damagemap.plugins.text.reports.cleaning import clean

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
        ("The highway is under water at exit 12", "flood", "road"),
        ("No running water in our building since the quake", "earthquake", "water_supply"),
        ("Strong smell of gas, the earthquake broke the main", "earthquake", "gas"),
        ("No cell service or internet here since last night", None, "telecom"),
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
        "My cubicle is literally an ice box",
        "Too much rain for golf",
        "I still have power",
        "I got power",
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


@pytest.mark.parametrize(
    "text",
    [
        "Water got even higher over night",
        "Sandy turned out the lights",
        "Foundation shifted, unsafe to enter",
        "Rumah saya kebanjiran sejak subuh",
        "地震で家の壁が崩れました",
        "غرق بيتنا بالكامل من السيول",
        "बाढ़ का पानी हमारे घर में घुस गया है",
    ],
)
def test_a_report_in_other_words_or_another_script(text):
    assert damage_in(text)


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ("Enkaz altındayız yardım edin", True),
        ("Estamos atrapados en el techo y el agua sigue subiendo, ayuda", True),
        ("stuck in #detroit for work because the freeway is flooded… with #waffles", False),
        ("Our house flooded and a boat rescued us last night. All safe now", False),
    ],
)
def test_only_danger_now_needs_help(text, is_call):
    assert any("needs_help" in each.flags for each in damage_in(text)) == is_call


@pytest.mark.parametrize(
    ("text", "severity", "metres"),
    [
        ("3 feet of water flooded into my basement", "minor", 0.91),
        ("The flood is waist deep in our living room", "severe", 1.0),
        ("Ten inches of rain, and now our street is flooded", "minor", None),
    ],
)
def test_severity_and_depth(text, severity, metres):
    finding = damage_in(text)[0]
    assert (finding.severity, finding.water_depth_m) == (severity, metres)


def test_casualties_are_flagged_on_a_report_and_make_none_alone():
    assert "casualties" in damage_in("Two killed as a building collapses in the quake")[0].flags
    assert not damage_in("The death toll has risen to twelve")


def test_a_house_fire_is_no_wildfire():
    assert "wildfire" not in {each.hazard for each in damage_in("Kitchen fire gutted our house")}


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


@pytest.mark.parametrize("length", [1, 94, 95, 500])
def test_passages_leave_out_no_letter(length):
    text = "".join(chr(0x4E00 + number) for number in range(length))
    read = {at for each in passages(text) for span in each.offsets for at in range(*span)}
    assert read == set(range(length))


def test_the_papers_hearsay_is_no_witness(table_6):
    phrases = ("many are without power", "People have lost everything", "lost their home")
    hearsay = [row["text"] for row in table_6.values() if any(p in row["text"] for p in phrases)]
    heard, with_lives_lost = ("second_hand",), ("second_hand", "casualties")
    assert [damage_in(text)[0].flags for text in hearsay] == [heard, with_lives_lost, heard]


@pytest.mark.xfail(
    strict=True, reason="It refuses 5 of 10. Three others are hearsay, which counts."
)
def test_most_of_the_papers_false_alarms_are_refused(table_6):
    false_alarms = [row["text"] for row in table_6.values() if row["damage"] == "0"]
    assert sum(not damage_in(text) for text in false_alarms) >= 8


def test_a_short_report_among_small_talk_is_found():
    assert damage_in("Made coffee, fed the cat. Day three and still #NoPower")


@pytest.mark.xfail(strict=True, reason="The shipped weights get 11 of the 16 right.")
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
        "A landslide of emails buried me this morning",
    ],
)
def test_a_new_hazard_refuses_what_is_no_report_of_it(text):
    assert not damage_in(text, NewHazardReports(Landslide()))


@pytest.mark.parametrize(
    ("keyword", "figure", "report"),
    [
        ("hail", "Hail Mary pass destroyed the Packers", "Hail destroyed our greenhouse"),
        ("tornado", "My toddler is a tornado", "A tornado destroyed our barn"),
    ],
)
def test_a_new_hazard_refuses_a_figure_of_speech(keyword, figure, report):
    hazard = Landslide()
    hazard.keywords, hazard.damage_words = (keyword,), ("destroyed",)
    assert damage_in(report, NewHazardReports(hazard))
    assert not damage_in(figure, NewHazardReports(hazard))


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

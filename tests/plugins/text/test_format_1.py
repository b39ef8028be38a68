"""`format_1/` holds the text model of release 9cee806, and the probabilities that it gave then."""

import json
import shutil
from pathlib import Path

import pytest

from damagemap.plugins.text.reports.analyzers import Reports

FOLDER = Path(__file__).with_name("format_1")


def analyze(folder, texts):
    analyzer = Reports()
    analyzer.weights = folder
    return [findings[0] for findings in analyzer.analyze(texts)]


def test_a_released_model_gives_the_answers_that_it_gave():
    expected = json.loads((FOLDER / "probabilities.json").read_text("utf-8"))
    found = analyze(FOLDER, list(expected))
    assert [each.probability for each in found] == pytest.approx(list(expected.values()), abs=1e-3)
    assert [each.is_damage for each in found] == [each >= 0.5 for each in expected.values()]


def test_one_without_an_encoder_opens_too(tmp_path):
    shutil.copy(FOLDER / "words.safetensors", tmp_path)
    report, chat = analyze(tmp_path, ["Our house is flooded", "Lunch in the park"])
    assert (report.hazard, report.evidence["stage"], chat.is_damage) == (
        "flood",
        "word model",
        False,
    )
    assert "flooded" in " ".join(report.evidence["words"])


def test_it_claims_only_the_languages_of_its_vocabulary():
    analyzer = Reports()
    assert "tr" in analyzer.languages
    analyzer.weights = FOLDER
    assert analyzer.languages == ("en", "es")

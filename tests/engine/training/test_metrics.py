from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from damagemap.engine.training.metrics import score
from damagemap.engine.training.predictions import Prediction
from damagemap.models import Labels


def values(pairs, hazards=("flood", "wind")):
    return {name: measure.value for name, measure in score(pairs, hazards).measures.items()}


@pytest.fixture
def noisy():
    chance = np.random.default_rng(1)
    truth = chance.random(600) < 0.3
    scores = np.round(1 / (1 + np.exp(-chance.normal(truth * 4 - 2, 1.4))), 2)
    pairs = [
        (Labels(damage=bool(true)), Prediction(damage=bool(each >= 0.5), probability=each))
        for true, each in zip(truth, scores, strict=True)
    ]
    return truth, scores, pairs


def test_figures_agree_with_scikit_learn(noisy):
    truth, scores, pairs = noisy
    got, said = values(pairs), scores >= 0.5
    false_alarms, recall, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    point = np.argmax(recall >= 0.9)
    found = 0.03 * recall[point]

    assert got["accuracy"] == pytest.approx(metrics.accuracy_score(truth, said))
    assert got["precision"] == pytest.approx(metrics.precision_score(truth, said))
    assert got["recall"] == pytest.approx(metrics.recall_score(truth, said))
    assert got["f1"] == pytest.approx(metrics.f1_score(truth, said))
    assert got["f1:none"] == pytest.approx(metrics.f1_score(~truth, ~said))
    assert got["false_alarms"] == pytest.approx(said[~truth].mean())
    assert got["recall_at_1pct_false_alarms"] == pytest.approx(recall[false_alarms <= 0.01].max())
    assert got["precision_at_3pct_prevalence"] == pytest.approx(
        found / (found + 0.97 * false_alarms[point])
    )


def test_interval_is_near_the_binomial_one(noisy):
    accuracy = score(noisy[2], ()).measures["accuracy"]
    margin = 1.96 * np.sqrt(accuracy.value * (1 - accuracy.value) / 600)

    assert accuracy.low == pytest.approx(accuracy.value - margin, abs=0.006)
    assert accuracy.high == pytest.approx(accuracy.value + margin, abs=0.006)


def test_a_perfect_score_on_few_examples_is_not_certain():
    pairs = [(Labels(damage=True), Prediction(True))] * 20

    recall = score(pairs, ()).measures["recall"]

    assert (recall.low, recall.high) == pytest.approx(binomtest(20, 20).proportion_ci())


def test_calibration_error_weighs_each_bin_by_its_size():
    sure = [(Labels(damage=i < 2), Prediction(True, 1.0)) for i in range(4)]
    honest = [(Labels(damage=i < 3), Prediction(False, 0.25)) for i in range(12)]

    assert values(sure + honest)["calibration_error"] == pytest.approx(0.5 * 4 / 16)


def test_hazard_and_severity_count_only_what_is_labelled():
    flood = Labels(hazard="flood", severity="severe")
    pairs = [
        (flood, Prediction(True, hazard="flood", severity="severe")),
        (flood, Prediction(True, hazard="wind", severity="minor")),
        (flood, Prediction(False)),
        (Labels(hazard="not_installed"), Prediction(True, hazard="wind", severity="minor")),
        (Labels(damage=True), Prediction(True, hazard="flood")),
        (Labels(damage=False), Prediction(True, hazard="flood")),
    ]
    got = values(pairs)

    assert got["hazard_accuracy"] == 1 / 2
    assert got["hazard_accuracy_with_misses"] == 1 / 3
    assert got["severity_accuracy:flood"] == got["severity_recall:severe"] == 1 / 2
    silent = values([*pairs, (flood, Prediction(True))])
    assert (silent["hazard_accuracy"], silent["hazard_accuracy_where_named"]) == (1 / 3, 1 / 2)
    assert (got["precision:flood"], got["recall:flood"]) == (1 / 2, 1 / 3)
    assert score(pairs, ()).confusion["flood"] == {"flood": 1, "none": 1, "wind": 1}
    assert "calibration_error" not in got


def test_a_masked_photo_without_a_heatmap_scores_nothing():
    masked = Labels(damage=True, mask=Path("mask.png"))
    pairs = [(masked, Prediction(True, iou=0.8)), (masked, Prediction(False))]

    assert values([*pairs, (Labels(damage=True), Prediction(True))])["mask_iou"] == 0.4


def test_stages_are_shares_of_the_undamaged():
    stages = ["gate", "gate", "gate", "strong"]
    pairs = [(Labels(damage=False), Prediction(stage=stage)) for stage in stages]
    pairs.append((Labels(damage=True), Prediction(True, stage="strong")))

    assert values(pairs)["undamaged_at_stage:strong"] == 0.25


def test_a_few_examples_promise_no_high_precision_on_a_feed():
    pairs = [
        (Labels(damage=true), Prediction(damage=true, probability=float(true)))
        for true in (True, False) * 12
    ]
    measures = score(pairs, ()).measures
    assert measures["false_alarms"].high == pytest.approx(0.26, abs=0.01)
    assert measures["precision_at_3pct_prevalence"].low == pytest.approx(0.10, abs=0.01)

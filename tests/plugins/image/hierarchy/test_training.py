import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from damagemap.engine import DamagemapError, Training
from damagemap.models import Labels
from damagemap.plugins.image.hierarchy import fitting
from damagemap.plugins.image.hierarchy.analyzer import Hierarchy
from damagemap.plugins.image.hierarchy.classifiers import Classifiers
from damagemap.plugins.image.hierarchy.labels import stage_labels
from damagemap.plugins.image.hierarchy.training import fit_hierarchy
from damagemap.plugins.image.hierarchy.traversal import traverse

KINDS = [
    Labels(damage=False, columns={"outdoor": "0"}),
    Labels(damage=False, columns={"outdoor": "1"}),
    *(
        Labels(damage=True, hazard=hazard, severity=severity)
        for hazard in ("wind", "flood")
        for severity in ("minor", "severe")
    ),
]


def invented(kinds, seed=0):
    """Features in one tight cluster for each kind of photo."""
    centres = np.random.default_rng(99).normal(3, 1, (len(KINDS), 512))
    return centres[kinds] + np.random.default_rng(seed).normal(0, 0.3, (len(kinds), 512))


def test_the_five_stages_learn_and_survive_saving(tmp_path):
    kinds = list(range(len(KINDS))) * 15
    stages = fit_hierarchy(invented(kinds), stage_labels([KINDS[k] for k in kinds], None), seed=0)
    assert list(stages) == [
        "outdoor",
        "hazard_present",
        "hazard_type",
        "wind_severity",
        "flood_severity",
    ]
    Classifiers({name: each.classifier for name, each in stages.items()}).write(tmp_path)
    answers = Classifiers.read(tmp_path).answers(invented(range(len(KINDS)), seed=1))
    assert [
        (each.hazard, each.severity, each.evidence["stage"]) for [each] in map(traverse, answers)
    ] == [
        (None, "none", "outdoor"),
        (None, "none", "hazard_present"),
        *((kind.hazard, kind.severity, f"{kind.hazard}_severity") for kind in KINDS[2:]),
    ]


def test_a_stage_trains_on_its_predecessors_false_positives_and_not_what_it_dismissed():
    kinds = [0, 1, 2] * 20
    # Three indoor photos look like streets, so they get past the first stage.
    labels = [KINDS[kind] for kind in [*kinds, 0, 0, 0]]
    stages = fit_hierarchy(invented([*kinds, 1, 1, 1]), stage_labels(labels, None), seed=0)
    assert stages["outdoor"].photos == 63
    assert stages["hazard_present"].photos == 43


def test_stages_that_the_labels_cannot_teach_are_left_out():
    labels = [Labels(damage=False), Labels(damage=True)] * 6
    stages = fit_hierarchy(invented([1, 2] * 6), stage_labels(labels, None), seed=0)
    assert list(stages) == ["hazard_present"]
    with pytest.raises(DamagemapError, match="5 outdoor photos with damage and 5 without"):
        fit_hierarchy(invented([1, 2] * 4), stage_labels(labels[:8], None), seed=0)


@pytest.mark.parametrize(
    ("fit", "estimator", "classes"),
    [
        (fitting.linear_svm, LinearSVC, 1),
        (fitting.binary_regression, LogisticRegression, 1),
        (fitting.multinomial_regression, LogisticRegression, 3),
        (fitting.neural_network, MLPClassifier, 3),
    ],
)
def test_the_arrays_answer_as_scikit_learn_does(monkeypatch, fit, estimator, classes):
    made = []
    monkeypatch.setattr(
        fitting, estimator.__name__, lambda *a, **k: made.append(estimator(*a, **k)) or made[-1]
    )
    features = np.random.default_rng(0).normal(size=(90, 6))
    truth = features[:, :3].argmax(axis=1)[:, None] == np.arange(classes)
    ours = fit(features, truth, list("abc"[:classes]), 0).probabilities(features)
    if estimator is LinearSVC:
        assert np.array_equal(ours[:, 0] > 0.5, made[0].predict(features))
    else:
        np.testing.assert_allclose(ours, made[0].predict_proba(features)[:, -classes:], atol=1e-6)


def test_a_sheet_fills_missing_labels_and_overrides_none(tmp_path):
    sheet = tmp_path / "more.csv"
    sheet.write_text("\ufeffPath;Outdoor;Severity\na.jpg;0;Minor\nb.jpg;0;minor\n", "utf-8")
    flood = {"damage": True, "hazard": "flood"}
    labels = [
        Labels(**flood, columns={"path": "a.jpg"}),
        Labels(**flood, severity="severe", columns={"path": "b.jpg", "outdoor": "1"}),
        Labels(**flood, columns={"path": "c.jpg"}),
    ]
    truth = stage_labels(labels, sheet)
    assert truth.outdoor.tolist() == [False, True, True]
    assert truth.severity.tolist() == ["minor", "severe", ""]


@pytest.mark.parametrize(
    ("row", "message"), [("a.jpg,perhaps", r"more\.csv: line 2: outdoor"), ("z.jpg,1", "No `path`")]
)
def test_a_sheet_that_cannot_be_used_is_refused(tmp_path, row, message):
    (tmp_path / "more.csv").write_text(f"path,outdoor\n{row}\n")
    with pytest.raises(DamagemapError, match=message):
        stage_labels([Labels(damage=True, columns={"path": "a.jpg"})], tmp_path / "more.csv")


def test_an_unknown_option_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(DamagemapError, match=r"The options are start, labels\. epochs"):
        Hierarchy().train(Training([], [], tmp_path, options={"epochs": "2"}))

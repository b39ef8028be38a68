from dataclasses import replace

import numpy as np
import pytest

from damagemap.plugins.image.photo.backbones import SIGLIP_SIZE, l2_normalize
from damagemap.plugins.image.photo.gate import Kernel
from damagemap.plugins.image.photo.gate_training import calibrate, fit_gate
from damagemap.plugins.image.photo.heads import Head, sigmoid
from damagemap.plugins.image.photo.training_features import TrainingFeatures

CAUSES = np.array(["none", "none", "flood"])
LOOKS = np.random.default_rng(0).normal(size=(4, 64))
MEANINGS = l2_normalize(np.random.default_rng(1).normal(size=(3, SIGLIP_SIZE)))
SENTENCES = 0.03 * MEANINGS  # As with real photos, the right sentence leads by about 3 in log odds.
PRIOR = Head.from_sentences({"none": SENTENCES[:2], "flood": SENTENCES[2:]})


def dino_features_of(kinds, seed):
    noise = np.random.default_rng(seed).normal(0, 0.4, (len(kinds), LOOKS.shape[1]))
    return (LOOKS[kinds] + noise).astype(np.float32)


@pytest.fixture(scope="module")
def data():
    kinds = np.arange(150) % 3
    embeddings = MEANINGS[kinds] * (np.arange(150) < 90)[:, None]
    events = np.array([f"event {row // 15}" for row in range(150)])
    blank = np.full(150, "")
    labels = CAUSES[kinds], blank, events, blank, np.full(150, np.nan), np.zeros(150, bool)
    return TrainingFeatures(dino_features_of(kinds, 2), embeddings, *labels)


@pytest.fixture(scope="module")
def gate(data):
    return fit_gate(data, PRIOR)[0]


def passed_share(gate, data, kind):
    kernel = Kernel.to(data.dino)(dino_features_of([kind] * 100, 3))
    return (gate.scores(kernel) >= gate.threshold).mean()


def test_the_gate_dismisses_only_what_it_knows_to_be_undamaged(gate, data):
    ordinary, flood, unfamiliar = (passed_share(gate, data, kind) for kind in (0, 2, 3))
    assert ordinary < 0.3
    assert flood == unfamiliar == 1


def test_the_gate_predicts_the_siglip_embedding(gate, data):
    kernel = Kernel.to(data.dino)(dino_features_of([0, 1, 2], 4))
    predicted = gate.embeddings(kernel[:, data.has_siglip] @ gate.embedding_regressor)
    assert np.diag(predicted @ MEANINGS.T).min() > 0.95


def test_held_out_scores_know_nothing_of_their_own_labels(data):
    fold = data.events == "event 3"
    causes = np.where(fold, np.where(data.damaged, "none", "flood"), data.causes)
    opposite = MEANINGS[np.where(data.damaged, 0, 2)] * data.has_siglip[:, None]
    flipped = replace(data, causes=causes, siglip=np.where(fold[:, None], opposite, data.siglip))
    assert (flipped.folds == data.folds).all()
    assert ((fit_gate(flipped, PRIOR)[1] > 0) == data.damaged)[fold].all()


def test_the_gate_passes_what_siglip_would_take_for_damage_whatever_its_label(data):
    broad = Head.from_sentences({"none": SENTENCES[:1], "flood": SENTENCES[1:]})
    embedded = data[data.has_siglip]
    gate, _ = fit_gate(embedded, broad)
    assert passed_share(gate, embedded, 1) == 1
    assert passed_share(gate, embedded, 0) < 0.3


def test_folds_keep_events_whole_unless_one_holds_most_of_a_cause(data):
    assert len(set(data.folds[data.events == "event 3"])) == 1
    small = data[np.arange(30)]
    assert len(set(small.folds[small.events == "event 0"])) == 4


def test_training_features_survive_saving(data, tmp_path):
    data.write(tmp_path)
    read = TrainingFeatures.read(tmp_path)
    assert (read.has_siglip.sum(), read.causes.tolist()) == (90, data.causes.tolist())
    np.testing.assert_allclose(read.siglip, data.siglip, atol=1e-3)


def test_probabilities_are_those_of_a_raw_feed():
    damaged = np.arange(4000) % 2 == 0
    scores = np.random.default_rng(0).normal(2.0 * damaged - 1)
    _, offset = calibrate(scores[:, None], damaged)
    assert sigmoid(offset) == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(("in_feed", "calibrating"), [(150, 150), (147, 300)])
def test_the_feeds_alone_calibrate_if_they_have_enough_photos(data, in_feed, calibrating):
    doubled = replace(data + data, from_feed=np.arange(300) < in_feed)
    assert doubled.calibration_set.sum() == calibrating


def test_the_labels_of_added_photos_overrule_the_sentences(data):
    added = replace(data, causes=np.full(150, "flood"))[np.arange(0, 90, 3)]
    rest = data[np.arange(150) % 3 > 0]
    assert passed_share(fit_gate(rest + added, PRIOR, len(added))[0], rest + added, 0) == 1

import numpy as np
import pytest

from damagemap.plugins.image.photo.backbones import SIGLIP_SIZE, unit
from damagemap.plugins.image.photo.gate import Likeness
from damagemap.plugins.image.photo.gate_training import fit_gate
from damagemap.plugins.image.photo.memory import Memory

CAUSES = np.array(["none", "none", "flood"])
LOOKS = np.random.default_rng(0).normal(size=(4, 64))
MEANINGS = unit(np.random.default_rng(1).normal(size=(3, SIGLIP_SIZE)))


def glances_of(kinds, seed):
    noise = np.random.default_rng(seed).normal(0, 0.4, (len(kinds), LOOKS.shape[1]))
    return (LOOKS[kinds] + noise).astype(np.float32)


@pytest.fixture(scope="module")
def memory():
    kinds = np.arange(150) % 3
    embeddings = MEANINGS[kinds] * (np.arange(150) < 90)[:, None]
    events = np.array([f"event {row // 15}" for row in range(150)])
    return Memory(glances_of(kinds, 2), embeddings, CAUSES[kinds], np.full(150, ""), events)


@pytest.fixture(scope="module")
def gate(memory):
    return fit_gate(memory)[0]


def passed_share(gate, memory, kind):
    likeness = Likeness.to(memory.glances)(glances_of([kind] * 100, 3))
    return (gate.scores(likeness) >= gate.threshold).mean()


def test_the_gate_dismisses_only_what_it_knows_to_be_undamaged(gate, memory):
    ordinary, flood, unfamiliar = (passed_share(gate, memory, kind) for kind in (0, 2, 3))
    assert ordinary < 0.3
    assert flood == unfamiliar == 1


def test_the_gate_predicts_the_strong_embedding(gate, memory):
    likeness = Likeness.to(memory.glances)(glances_of([0, 1, 2], 4))
    predicted = gate.embeddings(likeness[:, memory.studied] @ gate.imitation)
    assert np.diag(predicted @ MEANINGS.T).min() > 0.95


def test_held_out_scores_know_nothing_of_their_own_labels(memory):
    fold = memory.events == "event 3"
    causes = np.where(fold, np.where(memory.damaged, "none", "flood"), memory.causes)
    flipped = Memory(memory.glances, memory.embeddings, causes, memory.severities, memory.events)
    assert (flipped.folds == memory.folds).all()
    assert ((fit_gate(flipped)[1] > 0) == memory.damaged)[fold].all()


def test_folds_keep_events_whole_unless_one_holds_most_of_a_cause(memory):
    assert len(set(memory.folds[memory.events == "event 3"])) == 1
    small = memory[np.arange(30)]
    assert len(set(small.folds[small.events == "event 0"])) == 4


def test_memory_survives_saving(memory, tmp_path):
    memory.write(tmp_path)
    read = Memory.read(tmp_path)
    assert (read.studied.sum(), read.causes.tolist()) == (90, memory.causes.tolist())
    np.testing.assert_allclose(read.embeddings, memory.embeddings, atol=1e-3)

from dataclasses import replace

import numpy as np

from damagemap.plugins.image.photo.classifier import damage_score
from damagemap.plugins.image.photo.heads import Head, read_heads, write_heads

AXES = np.eye(4, dtype=np.float32)
PRIOR = Head.from_sentences({"none": AXES[:1], "flood": AXES[1:2], "wind": AXES[2:3]})


def named(head, rows):
    return [head.classes[best] for best in head.logits(np.array(rows)).argmax(axis=1)]


def test_sentences_alone_name_the_nearest_class():
    assert named(PRIOR, [[0.1, 0.02, 0, 0], [0.02, 0, 0.1, 0]]) == ["none", "wind"]


def test_labels_correct_the_sentences_and_keep_what_they_do_not_contradict():
    lake, flood, tree = [0, 0.03, 0, 1], [0, 0.03, 0, -1], [0, 0, 0.2, 0]
    allowed = np.array([[1, 0, 0], [0, 1, 0]], bool)
    head = PRIOR.fitted(np.array([lake, flood], np.float32), allowed, np.ones(2), 1e-3, 1)
    assert named(PRIOR, [lake]) == ["flood"]
    assert named(head, [lake, flood, tree]) == ["none", "flood", "wind"]


def test_damage_of_unknown_cause_teaches_damage_and_leaves_the_cause_to_the_sentences():
    rows = np.array([[0.03, 0, 0.02, 1], [0.03, 0, 0.02, -1]], np.float32)
    allowed = np.array([[0, 1, 1], [1, 0, 0]], bool)
    assert named(PRIOR.fitted(rows, allowed, np.ones(2), 1e-3, 1), rows) == ["wind", "none"]


def test_at_a_higher_temperature_several_fair_sentences_outweigh_one_good_one():
    sentences, row = {"one": AXES[:1], "several": AXES[1:]}, [[0.115, 0.1, 0.1, 0.1]]
    assert [named(Head.from_sentences(sentences, t), row) for t in (1, 2)] == [["one"], ["several"]]


def test_the_sentences_vote_on_damage_but_cannot_overrule_a_sure_head():
    flood = AXES[1:2] * 0.2
    doubtful, sure = (replace(PRIOR, bias=np.array([bias, 0, 0])) for bias in (22, 30))
    assert damage_score(doubtful, flood, 0) < 0 < damage_score(doubtful, flood, 4)
    assert damage_score(sure, flood, 4) < 0


def test_heads_survive_saving(tmp_path):
    rows = np.random.default_rng(0).normal(0, 0.05, (30, 4)).astype(np.float32)
    allowed = np.eye(3, dtype=bool)[np.arange(30) % 3]
    fitted = PRIOR.fitted(rows, allowed, np.ones(30), 1e-2, 0.5)
    heads = {"fitted": fitted, "prior": replace(PRIOR, temperature=2)}
    write_heads(tmp_path / "heads.safetensors", heads)
    for name, head in read_heads(tmp_path / "heads.safetensors").items():
        assert head.classes == PRIOR.classes
        np.testing.assert_allclose(head.logits(rows), heads[name].logits(rows), atol=0.01)

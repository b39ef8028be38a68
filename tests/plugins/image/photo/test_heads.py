import numpy as np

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


def test_heads_survive_saving(tmp_path):
    rows = np.random.default_rng(0).normal(0, 0.05, (30, 4)).astype(np.float32)
    allowed = np.eye(3, dtype=bool)[np.arange(30) % 3]
    heads = {"fitted": PRIOR.fitted(rows, allowed, np.ones(30), 1e-2, 0.5), "prior": PRIOR}
    write_heads(tmp_path / "heads.safetensors", heads)
    for name, head in read_heads(tmp_path / "heads.safetensors").items():
        assert head.classes == PRIOR.classes
        np.testing.assert_allclose(head.logits(rows), heads[name].logits(rows), atol=0.01)

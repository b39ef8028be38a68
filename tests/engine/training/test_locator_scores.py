import json

import pytest

from damagemap.engine import DamagemapError
from damagemap.engine.plugin import Registry
from damagemap.engine.training.locator_scores import score_locators

HOUSTON = {"type": "City/town", "lat": 29.76, "lon": -95.37}
TEXAS = {"type": "State", "lat": 31.26, "lon": -98.55}
POSTS = [
    ("Flooding in Houston", [HOUSTON]),
    ("Flooding in H-town", [HOUSTON]),
    ("Flooding in Texas", [TEXAS]),
    ("Flooding in Rockport, Texas", [TEXAS]),
    ("Flooding in Port Arthur", [{"type": "City/town", "lat": 29.88, "lon": -93.94}]),
]


def test_precision_counts_placed_posts_and_recall_those_naming_a_town(tmp_path):
    lines = [
        {"event": "e", "split": "test", "text": text, "places": places} for text, places in POSTS
    ]
    lines.append({"split": "train", "text": "Flooding in Houston", "places": [HOUSTON]})
    (path := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, lines)))
    scores = score_locators(Registry(), path).scores["gold"]
    ours = scores["locators, given the box"]
    assert (ours.placed, ours.right, ours.findable, ours.found) == (3, 2, 3, 2)
    assert (ours.precision, ours.recall) == pytest.approx((2 / 3, 2 / 3))
    assert scores["baseline: largest town"].found == 1


def test_a_bad_line_is_named(tmp_path):
    (path := tmp_path / "gold.jsonl").write_text('{"text": "a", "places": []}\n{"text": "b"}\n')
    with pytest.raises(DamagemapError, match=r"gold\.jsonl: line 2: places"):
        score_locators(Registry(), path)

import csv
import random

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score
from torchvision.models import resnet18

from damagemap.engine import DamagemapError, Example, Photo, Training
from damagemap.engine.ml import Normalize
from damagemap.engine.photos import pixels_of
from damagemap.engine.photos.calibration import PHOTOS
from damagemap.models import Labels
from damagemap.plugins.image.hierarchy.analyzer import Hierarchy
from damagemap.plugins.image.hierarchy.traversal import traverse


def bundled(*names):
    return [Photo.from_file(PHOTOS / f"{name}.jpg") for name in names]


def reference_features(analyzer, photos):
    with torch.no_grad():
        return analyzer.backbone.build()(torch.tensor(pixels_of(photos, 224))).numpy()


def test_the_shipped_model_names_the_hazard_and_dismisses_a_building():
    findings = Hierarchy().analyze(
        bundled("harvey_port_arthur_flood", "forest_fire", "arena_stage")
    )
    assert [(each.hazard, each.is_damage) for [each] in findings] == [
        ("flood", True),
        ("wildfire", True),
        (None, False),
    ]
    assert findings[0][0].severity == "severe"


def test_features_are_computed_once_and_agree_with_torch():
    analyzer, photos = Hierarchy(), bundled("forest_fire", "u_street_metro")
    first = analyzer.analyze(photos)
    stored = [Photo(photo.sha256, None, photo.features) for photo in photos]
    assert analyzer.analyze(stored) == first
    pairs = zip(
        analyzer.backbone.features(stored), reference_features(analyzer, photos), strict=True
    )
    assert all(np.corrcoef(*pair)[0, 1] > 0.98 for pair in pairs)


@pytest.mark.slow
def test_the_fast_path_keeps_the_references_f1(shared):
    with (shared / "photos/manifest.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["damage"] and row["split"] == "test"]
    rows = random.Random(0).sample(rows, 416)
    analyzer, fast, exact = Hierarchy(), [], []
    for start in range(0, len(rows), 32):
        photos = [
            Photo.from_file(shared / "photos" / row["path"]) for row in rows[start : start + 32]
        ]
        fast += analyzer.analyze(photos)
        exact += map(traverse, analyzer.classifiers.answers(reference_features(analyzer, photos)))

    def f1(results):
        said = [any(finding.is_damage for finding in findings) for findings in results]
        return f1_score([row["damage"] == "1" for row in rows], said)

    assert f1(fast) == pytest.approx(f1(exact), abs=0.01)
    assert f1(fast) > 0.88


def train(folder, checkpoint):
    fire, street = bundled("forest_fire", "u_street_metro")
    examples = [Example(fire, Labels(damage=True)), Example(street, Labels(damage=False))] * 5
    return Hierarchy().train(Training(examples, [], folder, options={"start": str(checkpoint)}))


@pytest.mark.slow
def test_a_places365_checkpoint_becomes_the_models_own_backbone(tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path / "cache"))
    # Converting to 8 bits takes long, and is no different for this backbone.
    monkeypatch.setattr("damagemap.plugins.image.hierarchy.backbone.Int8", lambda _: None)
    torch.manual_seed(0)
    places = resnet18(num_classes=365).eval()
    state = {
        f"module.{name}": each
        for name, each in places.state_dict().items()
        if "tracked" not in name
    }
    checkpoint = tmp_path / "resnet18_places365.pth.tar"
    saved = {"epoch": 90, "arch": "resnet18", "state_dict": state, "best_prec1": 54.7}
    torch.save(saved, checkpoint, _use_new_zipfile_serialization=False)
    assert checkpoint.name in train(tmp_path, checkpoint).method
    checkpoint.unlink()

    analyzer, photos = Hierarchy(), bundled("forest_fire", "u_street_metro")
    analyzer.weights = tmp_path
    places.fc = torch.nn.Identity()
    expected = places(Normalize()(torch.tensor(pixels_of(photos, 224)))).detach()
    np.testing.assert_allclose(analyzer.backbone.features(photos), expected, atol=0.01, rtol=0.01)
    assert [finding.is_damage for [finding] in analyzer.analyze(photos)] == [True, False]


def test_another_networks_checkpoint_is_refused(tmp_path):
    torch.save({"features.0.weight": torch.ones(1)}, tmp_path / "other.pth")
    with pytest.raises(DamagemapError, match=r"other\.pth is not a ResNet18"):
        train(tmp_path, tmp_path / "other.pth")

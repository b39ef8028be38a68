import shutil
import subprocess
import sys

import numpy as np
import pytest

from damagemap.engine import DamagemapError, Engine, Recipe, train
from damagemap.engine.plugin import Registry
from damagemap.plugins.image.photo.analyzer import TRAINED_HAZARDS
from damagemap.plugins.image.photo.backbones import DINO, SIGLIP, l2_normalize
from damagemap.plugins.image.photo.cascade import SHIPPED
from damagemap.plugins.image.photo.classifier import CAUSE, DamageClassifier, head_inputs
from damagemap.plugins.image.photo.training_features import TrainingFeatures


@pytest.fixture(scope="module")
def analyzer():
    return Registry().untrained("photo")


def findings_of(analyzer, photos):
    answers = analyzer.analyze(list(photos.values()))
    return {name: finding for name, [finding] in zip(photos, answers, strict=True)}


def test_the_bundled_photos_get_their_hazards(analyzer, demo):
    del demo["flood_gauge_north_dakota"]  # High water, but nothing damaged: either answer will do.
    found = findings_of(analyzer, demo)
    assert {name: each.hazard for name, each in found.items() if each.is_damage} == {
        "forest_fire": "wildfire",
        "harvey_port_arthur_flood": "flood",
    }
    assert found["harvey_port_arthur_flood"].severity == "severe"
    assert found["forest_fire"].probability > 0.9
    assert found["arena_stage"].probability < 0.1


def test_the_map_marks_the_water_and_not_the_sky(analyzer, demo):
    [[finding]] = analyzer.analyze([demo["harvey_port_arthur_flood"]])
    marked = np.array(finding.heatmap) > 0.5
    sky, open_water = marked[:2], marked[8:14, 2:12]
    assert sky.mean() < 0.1
    assert open_water.mean() > 0.6


def test_stored_features_are_small_and_suffice(analyzer, demo, without_pixels):
    first = findings_of(analyzer, demo)
    assert max(sum(row.nbytes for row in each.features.values()) for each in demo.values()) < 4096
    stored = {name: without_pixels(photo) for name, photo in demo.items()}
    assert findings_of(analyzer, stored) == first


def test_what_the_gate_dismisses_never_reaches_siglip(analyzer, demo):
    found = findings_of(analyzer, demo)
    dismissed = {name: demo[name] for name in found if found[name].evidence["stage"] == "gate"}
    assert dismissed
    assert all(list(photo.features) == [DINO.key] for photo in dismissed.values())
    assert findings_of(analyzer, dismissed).keys() == dismissed.keys()


def test_a_collapsed_building_could_be_from_other_hazards_and_a_flooded_car_could_not():
    data, classifier = TrainingFeatures.read(SHIPPED), DamageClassifier.read(SHIPPED)

    def share_that_wind_could_cause(rows):
        part = data[data.has_siglip & rows]
        found = classifier.findings(head_inputs(part.siglip, part.dino), np.ones(len(part)), 0.5)
        return np.mean(["wind" in each.other_hazards for each in found])

    assert share_that_wind_could_cause(data.causes == "earthquake") > 0.8
    assert share_that_wind_could_cause(data.events == "flooded_cars") < 0.05


def test_the_shipped_weights_name_the_hazards_that_get_no_analyzer_of_their_own():
    assert DamageClassifier.read(SHIPPED).heads[CAUSE].classes[1:-1] == list(TRAINED_HAZARDS)


@pytest.mark.parametrize("network", [DINO, SIGLIP], ids=["dino", "siglip"])
@pytest.mark.slow
@pytest.mark.ci
def test_int8_is_faithful(network, demo):
    import torch

    pixels = np.stack([photo.pixels(network.example.shape[1])[:, ::-1] for photo in demo.values()])
    with torch.no_grad():
        exact = network.build()(torch.tensor(pixels))
    exact = exact[0] if isinstance(exact, tuple) else exact
    assert (l2_normalize(exact.numpy()) * l2_normalize(network(pixels))).sum(axis=1).min() > 0.97


def test_a_warm_start_imports_no_torch(analyzer, demo_folder, monkeypatch):
    analyzer.load()
    monkeypatch.setenv("DAMAGEMAP_DEVICE", "cpu")
    script = """
import sys
from pathlib import Path
from damagemap.engine import Photo
from damagemap.engine.plugin.registry import Registry
[[finding]] = Registry().analyzers["photo"].analyze([Photo.from_file(Path(sys.argv[1]))])
print(finding.hazard, *{"torch", "transformers", "sklearn", "scipy"} & sys.modules.keys())
"""
    command = [sys.executable, "-c", script, demo_folder / "forest_fire.jpg"]
    assert subprocess.check_output(command, text=True).split() == ["wildfire"]


@pytest.fixture
def labelled(tmp_path, demo_folder):
    for label, name in (("wind", "gathering_storm"), ("none", "arena_stage")):
        (tmp_path / label).mkdir()
        shutil.copy(demo_folder / f"{name}.jpg", tmp_path / label)
    return tmp_path


@pytest.mark.parametrize(
    ("options", "message"),
    [({"start": "nothing"}, "takes 20 photos with damage"), ({"epochs": "3"}, "start, per_class")],
)
def test_training_refuses_what_it_cannot_do(labelled, options, message):
    with Engine() as engine, pytest.raises(DamagemapError, match=message):
        train(engine, Recipe("photo", [labelled], options=options))


@pytest.mark.slow
def test_a_few_labels_add_to_what_the_shipped_weights_know(labelled, demo, analyzer):
    with Engine() as engine:
        name = train(engine, Recipe("photo", [labelled])).name
        after = findings_of(engine.registry.analyzers[name], demo)
    before = findings_of(analyzer, demo)
    assert after["gathering_storm"].probability > before["gathering_storm"].probability
    assert after["forest_fire"].hazard == "wildfire"

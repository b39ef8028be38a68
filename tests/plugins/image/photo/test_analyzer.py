import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from damagemap.engine import DamagemapError, Engine, Photo, Recipe, train
from damagemap.engine.plugin import Registry
from damagemap.plugins.image.photo import storage
from damagemap.plugins.image.photo.analyzer import TRAINED_HAZARDS
from damagemap.plugins.image.photo.backbones import DINO, SIGLIP, l2_normalize
from damagemap.plugins.image.photo.cascade import SHIPPED
from damagemap.plugins.image.photo.classifier import CAUSE, DamageClassifier
from damagemap.plugins.image.photo.heads import write_heads
from damagemap.plugins.image.photo.training_features import TrainingFeatures


@pytest.fixture(scope="module")
def analyzer():
    return Registry().untrained("photo")


def findings_of(analyzer, photos):
    answers = analyzer.analyze(list(photos.values()))
    return {name: found[0] for name, found in zip(photos, answers, strict=True)}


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
    [[finding, *_]] = analyzer.analyze([demo["harvey_port_arthur_flood"]])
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


def test_a_photo_whose_text_reports_damage_passes_the_gate(analyzer, demo):
    photo = demo["arena_stage"]
    stages = []
    for photo.reported in (False, True):
        stages += [(analyzer.analyze([photo])[0][0].evidence["stage"], analyzer.reconsiders(photo))]
    assert stages == [("gate", True), ("strong", False)]


def test_a_flooded_town_has_damaged_buildings(analyzer, demo):
    [found] = analyzer.analyze([demo["harvey_port_arthur_flood"]])
    assert "building" in {finding.damage_type for finding in found}


def test_a_poster_of_a_flood_is_no_witness(analyzer, demo):
    poster = Image.new("RGB", (480, 640), "navy")
    poster.paste(demo["harvey_port_arthur_flood"].image.resize((480, 320)), (0, 150))
    for top, words in ((40, "PRAY FOR TEXAS"), (500, "DONATE NOW"), (570, "Flood relief fund")):
        ImageDraw.Draw(poster).text((20, top), words, "white", font_size=54)
    [[finding]] = analyzer.analyze([Photo("poster", bytes, decoded=poster, reported=True)])
    assert (finding.is_damage, finding.evidence["reason"]) == (False, "a graphic, not a scene")


@pytest.fixture(scope="module")
def training_findings():
    """The findings for the shipped weights' own photos, whose labels they must at least fit."""
    data, classifier = TrainingFeatures.read(SHIPPED), DamageClassifier.read(SHIPPED)

    def findings(choose):
        rows = data[data.has_siglip & choose(data)].inputs
        return [classifier.findings(row, 1, classifier.threshold)[0] for row in rows]

    return findings


@pytest.mark.parametrize(("scene", "cause"), [("wreckage", "wind"), ("structure_fire", "wildfire")])
def test_a_scene_that_hides_its_cause_leaves_it_to_the_event(training_findings, scene, cause):
    found = training_findings(lambda data: data.tagged(scene))
    assert np.mean([each.hazard is None and cause in each.other_hazards for each in found]) > 0.8
    assert "earthquake" not in {each.hazard for each in found}


@pytest.mark.parametrize(
    ("low", "high", "severity"), [(0, 0.3, "minor"), (1, 3, "severe")], ids=["shallow", "deep"]
)
def test_a_floods_depth_and_severity_follow_the_water(training_findings, low, high, severity):
    found = training_findings(lambda data: (low <= data.depths) & (data.depths <= high))
    assert np.mean([(each.hazard, each.severity) == ("flood", severity) for each in found]) > 0.8
    assert low <= np.median([each.water_depth_m for each in found if each.water_depth_m]) <= high


def test_weights_with_a_severity_head_for_each_cause_and_no_tags_still_work(demo, tmp_path):
    """As the first release wrote them."""
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    shipped, data = DamageClassifier.read(SHIPPED), tmp_path / "memory.safetensors"
    heads = {name: shipped.heads[name] for name in ("cause", "wreckage")}
    write_heads(
        tmp_path / "judge.safetensors", heads | {"severity:flood": shipped.heads["severity"]}
    )
    storage.write(tmp_path / "calibration.safetensors", {"calibration": shipped.calibration})
    arrays = storage.read_arrays(data, "glances", "embeddings", "studied")
    storage.write(data, arrays, storage.read_names(data)[:3])
    analyzer = Registry().untrained("photo")
    analyzer.weights = tmp_path

    [[found]] = analyzer.analyze([demo["harvey_port_arthur_flood"]])
    assert (found.hazard, found.severity, found.damage_type) == ("flood", "severe", None)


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
[[finding, *_]] = Registry().analyzers["photo"].analyze([Photo.from_file(Path(sys.argv[1]))])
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
    [
        ({"start": "nothing"}, "takes 20 photos with damage"),
        ({"epochs": "3"}, "start, per_class"),
        ({"feeds": "tweets"}, "no training photo is from the event 'tweets'"),
    ],
)
def test_training_refuses_what_it_cannot_do(labelled, options, message):
    with Engine() as engine, pytest.raises(DamagemapError, match=message):
        train(engine, Recipe("photo", [labelled], options=options))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.jpg,1,roof", "'roof' is not one of building"),
        ("a.jpg,perhaps,tree", "line 2: .*damage is 'perhaps'"),
        ("b.jpg,1,tree", "No `path` in"),
    ],
)
def test_a_faulty_sheet_of_labels_is_refused(tmp_path, demo_folder, row, message):
    shutil.copy(demo_folder / "forest_fire.jpg", tmp_path / "a.jpg")
    (data := tmp_path / "data.csv").write_text("path,damage\na.jpg,1\n")
    (labels := tmp_path / "labels.csv").write_text(f"path,damage,shows\n{row}\n")
    with Engine() as engine, pytest.raises(DamagemapError, match=message):
        train(engine, Recipe("photo", [data], options={"labels": str(labels)}))


@pytest.mark.slow
def test_a_few_labels_add_to_what_the_shipped_weights_know(labelled, demo, analyzer):
    with Engine() as engine:
        name = train(engine, Recipe("photo", [labelled])).name
        after = findings_of(engine.registry.analyzers[name], demo)
    before = findings_of(analyzer, demo)
    assert after["gathering_storm"].probability > before["gathering_storm"].probability
    assert after["forest_fire"].hazard == "wildfire"

"""The torch reference against independent implementations, and the fast path against it."""

import csv
import random

import numpy as np
import pytest
import torch
from pytorch_grad_cam import GradCAM, GradCAMPlusPlus
from pytorch_grad_cam.utils.image import scale_cam_image
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

from damagemap.engine import Photo
from damagemap.engine.ml import Normalize
from damagemap.engine.photos import pixels_of
from damagemap.plugins.image.ddm import vgg
from damagemap.plugins.image.ddm.analyzer import DamageDetectionMap, MapSettings
from damagemap.plugins.image.ddm.maps import CamHead, cam_network


@pytest.fixture
def flood(bundled):
    return torch.tensor(pixels_of([bundled["harvey_port_arthur_flood"]], 224))


@pytest.mark.parametrize(
    ("method", "peer"), [("grad-cam", GradCAM), ("grad-cam++", GradCAMPlusPlus)]
)
def test_the_map_equals_the_grad_cam_packages(shipped, flood, method, peer):
    with peer(shipped, [shipped.features[-2]]) as cam:
        theirs = cam(Normalize()(flood).requires_grad_(), [ClassifierOutputTarget(vgg.DAMAGE)])
    with torch.no_grad():
        ours = cam_network(shipped, method)(flood)[1].numpy()
    assert ours.shape == (1, 14, 14)
    assert theirs.std() > 0.1
    np.testing.assert_allclose(
        scale_cam_image(scale_cam_image(ours, (224, 224))), theirs, atol=1e-3
    )


def test_the_raw_map_is_the_papers_equations_unscaled(shipped, flood):
    features = vgg.convolutions(shipped)(flood).requires_grad_()
    scores = shipped.classifier(shipped.features[-1](features).flatten(1))
    [gradient] = torch.autograd.grad(scores[0, vgg.DAMAGE], features)
    expected = (gradient.mean(dim=(2, 3), keepdim=True) * features).sum(dim=1).relu()
    with torch.inference_mode():
        probability, raw = CamHead(shipped.classifier, "grad-cam")(features)
    torch.testing.assert_close(raw, expected, atol=1e-6, rtol=1e-3)
    torch.testing.assert_close(probability, scores.softmax(dim=1)[:, vgg.DAMAGE])


@pytest.mark.parametrize("method", ["grad-cam", "grad-cam++"])
def test_silent_features_give_zeros_and_leave_no_hook_or_graph(shipped, method):
    raw = CamHead(shipped.classifier, method)(torch.zeros(1, 512, 14, 14))[1]
    assert raw.abs().max() == 0
    assert raw.grad_fn is None
    assert not any(layer._forward_hooks or layer._backward_hooks for layer in shipped.modules())


def test_the_starting_vgg19_computes_what_vgg16_does(flood):
    import timm

    inputs = Normalize()(flood)[:, :, :64, :64]
    with torch.device("meta"):
        vgg16 = timm.create_model("vgg16")
    vgg16.load_state_dict(
        vgg.load_file(vgg.hub_file(vgg.BACKBONE, vgg.REVISION)),
        assign=True,
    )
    vgg19 = vgg.assemble(vgg.imagenet_weights())
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in vgg19.features) == 16
    with torch.no_grad():
        features = vgg16.forward_features(inputs)
        torch.testing.assert_close(vgg19.features(inputs), features, atol=1e-3, rtol=1e-3)
        pooled = torch.nn.functional.interpolate(features, 7)
        expected = vgg16.eval().forward_head(pooled, pre_logits=True)
        torch.testing.assert_close(
            vgg19.classifier[:6](pooled.flatten(1)), expected, atol=1e-3, rtol=1e-3
        )


def assert_fast_path_agrees(shipped, photos, method):
    analyzer = DamageDetectionMap()
    analyzer.settings = MapSettings(method=method)
    findings = [finding for [finding] in analyzer.analyze(photos)]
    probabilities, maps = cam_network(shipped, method)(torch.tensor(pixels_of(photos, 224)))
    davs = maps.mean(dim=(1, 2)).numpy()
    correlations = [
        np.corrcoef(np.ravel(finding.heatmap), reference.ravel())[0, 1]
        for finding, reference in zip(findings, maps, strict=True)
    ]
    assert np.mean(correlations) >= 0.98
    assert np.mean(abs([finding.dav for finding in findings] - davs)) <= 0.03 * davs.mean()
    assert [finding.probability for finding in findings] == pytest.approx(probabilities, abs=0.1)


@pytest.mark.parametrize("method", ["grad-cam", pytest.param("grad-cam++", marks=pytest.mark.slow)])
def test_the_fast_path_agrees_with_torch(shipped, bundled, method):
    names = ["harvey_port_arthur_flood", "flood_gauge_north_dakota", "forest_fire"]
    assert_fast_path_agrees(shipped, [bundled[name] for name in names], method)


def test_the_fast_path_agrees_on_photos_that_did_not_calibrate_it(shipped, shared):
    with (shared / "photos/manifest.csv").open(encoding="utf-8") as file:
        paths = [row["path"] for row in csv.DictReader(file) if row["damage"] == "1"]
    photos = [
        Photo.from_file(shared / "photos" / path) for path in random.Random(0).sample(paths, 8)
    ]
    assert_fast_path_agrees(shipped, photos, "grad-cam")

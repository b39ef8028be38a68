import itertools

import numpy as np
import pytest
from pydantic import ValidationError

from damagemap.engine.plugin import Registry
from damagemap.engine.util import Config
from damagemap.plugins.image.ddm.analyzer import DamageDetectionMap
from damagemap.plugins.image.ddm.model import finding_from_map
from damagemap.plugins.image.ddm.severity import Thresholds, fit_thresholds

THRESHOLDS = Thresholds(minor=1, severe=3)
SPOT = np.array([[8.0, 2.0], [1.0, 0.0]])


def test_the_dav_is_the_raw_mean_and_the_mask_starts_at_a_fifth_of_the_maximum():
    finding = finding_from_map(0.9, SPOT, THRESHOLDS)
    assert (finding.dav, finding.severity) == (2.75, "minor")
    assert finding.heatmap == [[1, 0.25], [0.125, 0]]
    assert finding.evidence == {"damaged_share": 0.5}


def test_a_faint_map_scores_nothing_and_keeps_its_mask():
    faint, strong = (finding_from_map(0.5, SPOT * scale, THRESHOLDS) for scale in (0.01, 10))
    assert (faint.severity, strong.severity) == ("none", "severe")
    assert strong.dav == pytest.approx(1000 * faint.dav)
    for finding in (faint, strong):
        assert (np.array(finding.heatmap) >= 0.2).tolist() == [[True, True], [False, False]]
        assert finding.evidence == {"damaged_share": 0.5}


@pytest.mark.parametrize(("value", "shown"), [(0, 0), (2, 1)])
def test_a_constant_map_is_finite(value, shown):
    assert finding_from_map(0.5, np.full((2, 2), value), THRESHOLDS).heatmap == [[shown] * 2] * 2


def test_a_map_that_is_not_finite_is_no_finding():
    with pytest.raises(ValidationError):
        finding_from_map(0.5, SPOT * np.nan, THRESHOLDS)


def right(thresholds, davs, levels):
    said = map(thresholds.severity, davs)
    return sum(a == b if b else a != "none" for a, b in zip(said, levels, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_the_grid_search_finds_the_fewest_errors(seed):
    levels = ["none", "minor", "severe", None] * 6
    davs = np.random.default_rng(seed).normal([0, 2, 4, 3] * 6, 1.5).clip(min=0)
    cuts = sorted({*davs[davs > 0], 99})
    pairs = itertools.combinations_with_replacement(cuts, 2)
    best = max(right(Thresholds(*pair), davs, levels) for pair in pairs)
    assert right(fit_thresholds(davs, levels), davs, levels) == best


def test_without_graded_photos_severity_stays_unknown():
    thresholds = fit_thresholds(np.array([0, 0.1, 2, 9]), ["none", "none", None, "severe"])
    assert [thresholds.severity(dav) for dav in (0.1, 2, 9)] == ["none", None, None]


def test_the_shipped_model_tells_disasters_from_streets(bundled):
    names = ["harvey_port_arthur_flood", "forest_fire", "u_street_metro", "arena_stage"]
    findings = DamageDetectionMap().analyze([bundled[name] for name in names])
    assert [finding.is_damage for [finding] in findings] == [True, True, False, False]
    assert np.shape(findings[0][0].heatmap) == (14, 14)


def test_grad_cam_plus_plus_is_a_setting_with_its_own_results_and_thresholds():
    default = Registry(Config()).analyzers["ddm"]
    other = Registry(Config(plugins={"ddm": {"method": "grad-cam++"}})).analyzers["ddm"]
    assert other.fingerprint != default.fingerprint
    assert other.model.network.key != default.model.network.key
    assert other.model.thresholds != default.model.thresholds

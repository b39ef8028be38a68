import pytest

from damagemap.plugins.image.hierarchy.traversal import traverse


def answers(outdoor=0.9, present=0.8, wind=0.02, flood=0.7, flood_levels=(0.1, 0.3, 0.6)):
    return {
        "outdoor": {"outdoor": outdoor},
        "hazard_present": {"hazard_present": present},
        "hazard_type": {"wind": wind, "flood": flood, "earthquake": 0.01},
        "wind_severity": {"none": 0.0, "minor": 0.8, "severe": 0.2},
        "flood_severity": dict(zip(("none", "minor", "severe"), flood_levels, strict=True)),
    }


def test_a_photo_that_passes_every_stage_has_each_ones_probability():
    [finding] = traverse(answers())
    assert (finding.hazard, finding.severity, finding.other_hazards) == ("flood", "severe", ())
    assert finding.probability == pytest.approx(0.9 * 0.8 * 0.7 * 0.9)
    assert finding.evidence == {
        "stage": "flood_severity",
        "outdoor": 0.9,
        "hazard_present": 0.8,
        "hazard_type": 0.7,
        "flood_severity": 0.6,
    }


@pytest.mark.parametrize(
    ("change", "stage"),
    [
        ({"outdoor": 0.4}, "outdoor"),
        ({"present": 0.4}, "hazard_present"),
        ({"flood": 0.4}, "hazard_type"),
        ({"flood_levels": (0.6, 0.3, 0.1)}, "flood_severity"),
    ],
)
def test_any_stage_can_dismiss_a_photo(change, stage):
    [finding] = traverse(answers(**change))
    assert not finding.is_damage
    assert finding.evidence["stage"] == stage
    assert finding.probability < 0.5


def test_a_photo_can_show_wind_and_flood_each_with_its_own_severity():
    found = [(finding.hazard, finding.severity) for finding in traverse(answers(wind=0.9))]
    assert found == [("wind", "minor"), ("flood", "severe")]


def test_a_plausible_second_cause_is_left_for_the_event_to_choose():
    [finding] = traverse(answers(wind=0.3))
    assert (finding.hazard, finding.other_hazards) == ("flood", ("wind",))


def test_a_model_trained_on_damage_alone_claims_no_hazard_or_severity():
    [finding] = traverse({"hazard_present": {"hazard_present": 0.8}})
    assert (finding.is_damage, finding.hazard, finding.severity) == (True, None, None)

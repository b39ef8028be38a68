from damagemap.engine.plugin import Registry
from damagemap.plugins.hazards import register_hazards

NAMES = ["wind", "flood", "wildfire", "earthquake"]


def test_the_built_in_hazards_pass_the_checks_that_any_hazard_must():
    registry = Registry()
    assert [name for name in registry.hazards if name in NAMES] == NAMES
    assert not registry.failures


def test_no_two_hazards_share_a_colour_or_a_keyword():
    marks = [mark for hazard in register_hazards() for mark in (hazard.colour, *hazard.keywords)]
    assert len(set(marks)) == len(marks)

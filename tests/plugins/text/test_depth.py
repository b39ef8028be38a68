import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damagemap.plugins.text.reports.cleaning import clean
from damagemap.plugins.text.reports.depth import water_depth


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        ("3 ft in the kitchen", 0.91),
        ('about 18" in the bedrooms', 0.46),
        ("a foot and a half on our street", 0.46),
        ("Waist-deep on Main St", 1.0),
        ("up to the door handles", 0.9),
        ("built on 12 ft piers, and now has 4 ft of water inside", 1.22),
        ("20 inches of rain, and knee deep outside", 0.5),
        ("metro y medio de agua", 1.5),
        ("1,2 m Wasser im Keller", 1.2),
        ("banjir 50cm depan rumah", 0.5),
        ("banjir sepinggang", 1.0),
        ("店に20センチ浸水", 0.2),
        ("عندنا ٣٠ سم مياه في القبو", 0.3),
        ("£6m of flood defences and the kitchen is wet", None),
        ("flooded for 300 m along the river", None),
        ("10 inches of rain flooded our yard", None),
    ],
)
def test_a_stated_depth(text, metres):
    assert water_depth(clean(text), likelihood=0.9) == metres


def test_a_measure_needs_the_model_to_agree_unless_it_is_of_water():
    assert water_depth("a 6 ft fence blew down", likelihood=0.01) is None
    assert water_depth("the fence is in 6 ft of water", likelihood=0.01) == 1.83


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["3", "٣", ".", ",", " ", "ft", "m", "a", "knee", "'", "²"])))
def test_any_text_gives_a_plausible_depth_or_none(parts):
    depth = water_depth("".join(parts), likelihood=1)
    assert depth is None or 0 < depth <= 10

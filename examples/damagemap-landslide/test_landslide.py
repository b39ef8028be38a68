import damagemap_landslide

from damagemap.engine.testing import check_plugin, hazards_in_text


def test_it_keeps_the_contract():
    check_plugin(damagemap_landslide)


def test_a_report_is_found():
    text = "The landslide destroyed two houses on our street"
    assert "landslide" in hazards_in_text(damagemap_landslide, text)


def test_a_mention_is_no_report():
    text = "Going to a talk on landslide research tonight"
    assert "landslide" not in hazards_in_text(damagemap_landslide, text)

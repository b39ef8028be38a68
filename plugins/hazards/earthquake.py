"""Shaking, and the collapses that it causes."""

from damagemap.engine import Hazard


class Earthquake(Hazard):
    name = "earthquake"
    colour = "#8c510a"
    keywords = (
        "earthquake",
        "quake",
        "aftershock",
        "tremor",
        "temblor",
        "seismic",
    )
    damage_words = (
        "collapsed",
        "cracked",
        "crumbled",
        "rubble",
        "toppled",
        "buckled",
        "trapped",
        "buried",
        "flattened",
        "damaged",
        "destroyed",
    )
    photos = (
        "a building that collapsed in an earthquake",
        "rubble of concrete and bricks after an earthquake",
        "an aerial view of a town destroyed by an earthquake",
        "people in a street full of rubble after an earthquake",
        "rescuers searching the ruins of a collapsed building",
        "a road or a wall cracked open by an earthquake",
    )
    lookalikes = (
        "a building site with cranes and scaffolding",
        "ancient ruins visited by tourists",
        "an old house with worn walls",
    )
    severities = {
        "minor": (
            "a crack in the wall of a standing house",
            "fallen plaster and a few fallen bricks",
        ),
        "severe": (
            "a building collapsed into rubble",
            "a building leaning over, with crushed floors",
        ),
    }

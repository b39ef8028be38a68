"""Forest, bush and grass fires, and the buildings that they burn."""

from damagemap.engine import Hazard


class Wildfire(Hazard):
    name = "wildfire"
    colour = "#e6550d"
    keywords = (
        "wildfire",
        "bushfire",
        "forest fire",
        "brush fire",
        "fire",
        "blaze",
        "flames",
    )
    damage_words = (
        "burned",
        "burnt",
        "burning",
        "burned down",
        "charred",
        "scorched",
        "engulfed",
        "gutted",
        "ashes",
        "razed",
        "damaged",
        "destroyed",
    )
    photos = (
        "a wildfire burning through a forest",
        "thick smoke rising from a wildfire",
        "a building on fire, with flames and smoke",
        "the charred ruins of a house that burned down",
        "ash, a chimney and blackened debris on a burned plot",
        "an aerial view of smoke and fires over the land",
        "firefighters fighting a large fire",
    )
    lookalikes = (
        "a red and orange sunset",
        "trees with red autumn leaves",
        "a cosy fireplace or a candle",
        "fireworks or city lights at night",
        "fog over a forest",
    )
    severities = {
        "minor": (
            "a small grass fire",
            "smoke from a distant fire",
            "scorched ground beside an intact house",
        ),
        "severe": (
            "a house engulfed in flames",
            "a neighbourhood burned to the ground",
            "a huge wall of flames in a forest",
        ),
    }

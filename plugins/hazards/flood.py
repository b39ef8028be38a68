"""Rivers over their banks, flash floods and storm surge."""

from damagemap.engine import Hazard


class Flood(Hazard):
    name = "flood"
    colour = "#1f78b4"
    keywords = (
        "flood",
        "floodwater",
        "flash flood",
        "storm surge",
        "high water",
        "inundation",
        "overflow",
    )
    damage_words = (
        "flooded",
        "underwater",
        "under water",
        "submerged",
        "inundated",
        "swamped",
        "washed out",
        "washed away",
        "swept away",
        "stranded",
        "impassable",
        "damaged",
        "destroyed",
    )
    photos = (
        "a flooded street",
        "cars standing in flood water",
        "an aerial view of houses surrounded by flood water",
        "people wading through flood water",
        "a flooded room inside a house, with water around the furniture",
    )
    lookalikes = (
        "a wet street with puddles on a rainy day",
        "a calm lake or river",
        "waves on a beach",
        "boats on a canal or in a harbour",
        "people in a swimming pool",
    )
    severities = {
        "minor": (
            "shallow flood water covering a road",
            "a car driving through shallow water, splashing",
            "people walking in ankle-deep water",
        ),
        "severe": (
            "a car submerged up to its windows in deep flood water",
            "people wading chest-deep in flood water",
            "houses flooded up to their roofs",
        ),
    }

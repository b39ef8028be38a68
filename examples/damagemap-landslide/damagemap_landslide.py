"""What landslide damage sounds and looks like. The next run takes up any change here."""

from damagemap.engine import Hazard, hookimpl


class Landslide(Hazard):
    name = "landslide"
    colour = "#c51b7d"
    keywords = ["landslide", "landslip", "mudslide", "rockfall", "debris flow", "deslizamiento"]
    damage_words = ["buried", "blocked", "destroyed", "damaged", "swept away", "cut off", "sepultó"]
    photos = [
        "a landslide of earth and rocks across a road",
        "houses buried by a mudslide",
        "a collapsed hillside with a scar of bare soil after a landslide",
        "a mountain road that has slipped down the slope",
    ]
    lookalikes = [
        "a rocky mountain landscape",
        "a dirt road through hills",
        "a quarry or a building site with diggers",
    ]
    severities = {
        "minor": ["a few rocks and some mud on the edge of a road"],
        "severe": ["a huge landslide that has buried houses or a whole road"],
    }


@hookimpl
def register_hazards():
    return [Landslide()]

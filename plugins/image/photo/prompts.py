"""Sentences on what a feed shows, beside those that each hazard brings."""

from collections.abc import Mapping

Sentences = tuple[str, ...]

ORDINARY = (
    # What people post that is no scene at all.
    "a screenshot of a phone or a web page",
    "a meme with a caption",
    "a poster or an advert with text",
    "a weather forecast map",
    "a radar map of a storm",
    "a satellite image of clouds",
    "a map",
    "a page of a newspaper",
    "a chart or an infographic",
    "a cartoon or a drawing",
    "a logo",
    "an abstract pattern or texture",
    "a presenter in a television studio",
    # People, animals and things.
    "a selfie",
    "a portrait of a person",
    "a group of people posing",
    "officials at a press conference",
    "volunteers handing out boxes of supplies",
    "a crowd at a concert with stage lights",
    "a crowd marching in a protest",
    "people playing sport",
    "children playing",
    "a dog or a cat",
    "wild or farm animals",
    "food and drink",
    "a barbecue or a campfire",
    "flowers in a garden",
    "a close-up of an object",
    "a car or a truck",
    "a fire engine or a police car",
    "a train, a bus or an aeroplane",
    # Indoors.
    "a living room",
    "a bedroom",
    "a kitchen",
    "a bathroom",
    "a messy room",
    "an office or a hall",
    "a restaurant with warm lights",
    "shelves in a shop",
    # Places in good order.
    "the front of a house",
    "a quiet suburban street",
    "a street view of a rural road with trees and houses",
    "a city street with traffic",
    "tall buildings in a city",
    "an apartment building",
    "an old stone building or a temple",
    "an aerial view of a town",
    "a narrow alley",
    "a city at night",
    "a bridge over a river",
    "a factory with smoking chimneys",
    # Poverty, crowds, work and weather are not damage.
    "a crowded street market in South Asia",
    "a poor neighbourhood with tin-roofed shacks",
    "a slum seen from above",
    "a street in India with a heap of garbage",
    "a village with simple huts",
    "a construction site",
    "roadworks with a digger",
    "rubbish bins and litter on a pavement",
    "people with umbrellas in the rain",
    "cars driving on a wet road in the rain",
    "a person walking through a heavy downpour",
    "raindrops splashing on wet asphalt",
    "a rainy street at night, with lights reflected on the wet road",
    "trees seen through heavy rain",
    "a road in thick fog",
    "a cloudy sky",
    "a foggy landscape",
    "lightning in the sky",
    # Water and land where they belong.
    "a beach",
    "the sea and a rocky coast",
    "people swimming or surfing",
    "a lake",
    "a river flowing between its banks",
    "a waterfall or a stream",
    "a marsh or a rice paddy",
    "a fountain",
    "a forest",
    "a park with trees",
    "fields and farmland",
    "mountains",
    "a desert or a canyon",
    "a sunrise or a sunset",
)

DAMAGE_OF_ANY_CAUSE = (
    "a badly damaged house",
    "a house with a collapsed roof and broken walls",
    "a room with deep cracks in the wall and fallen plaster",
    "a ceiling that has fallen in",
    "a house with tiles missing from its damaged roof",
    "a road that has caved in",
    "a road blocked by fallen earth and rocks",
    "a landslide on a hillside",
    "a mountain road broken by a landslide",
    "a collapsed bridge",
)

SEVERITIES = {
    "severe": (
        "a house with a collapsed roof and broken walls",
        "a village of flattened huts",
        "a collapsed bridge",
        "a road that has been washed away",
        "houses buried by a landslide",
        "an aerial view of a town under water",
    ),
    "minor": (
        "a house with a cracked wall",
        "a house with a little damage to its roof",
        "a fallen tree blocking a road",
        "a fallen power line",
        "a flooded garden or field",
    ),
}

DEPTHS = {
    "0.15": ("people walking in ankle-deep water", "cars splashing through shallow flood water"),
    "0.45": ("people wading in knee-deep water", "a car in flood water up to its wheels"),
    "0.9": ("people wading in waist-deep water", "a car in flood water up to its door handles"),
    "1.3": ("people in flood water up to their chests", "a car submerged up to its windows"),
    "2.4": ("houses flooded up to their roofs",),
    "unknown": ("an aerial view of a flood", "a swollen river", "a road washed away by a flood"),
}
"""In metres."""

DAMAGE_TYPES = {
    "building": (
        "a badly damaged house",
        "houses standing in flood water",
        "a flooded room",
        "a building on fire",
    ),
    "vehicle": ("a car submerged in flood water", "a burned-out car", "a car crushed by a tree"),
    "power_outage": ("fallen power lines", "a broken electricity pole leaning over a street"),
    "road": ("a flooded street", "a road that has caved in", "a collapsed bridge"),
    "tree": ("a tree blown down by a storm", "a burning forest", "flooded crops"),
    "debris": ("a heap of rubble", "scattered debris after a storm", "fallen earth and rocks"),
    "infrastructure": ("a flooded airport", "a wrecked pier", "a breached dam or levee"),
}

WRECKAGE, STRUCTURE_FIRE, GRAPHIC = "wreckage", "structure_fire", "graphic"
_SCENES = {
    WRECKAGE: (
        "a badly damaged house",
        "a house with a collapsed roof and broken walls",
        "a building collapsed into rubble",
    ),
    STRUCTURE_FIRE: (
        "a building on fire",
        "a burning car",
        "the charred ruins of a house",
        "flames in a room",
    ),
    "other": (
        "a tree blown down by a storm, lying across a street",
        "a fence or a sign blown over",
        "a flooded street",
        "an aerial view of houses surrounded by flood water",
        "cars standing in flood water",
        "people wading through flood water",
        "a road that has caved in",
        "a wildfire burning through a forest",
        "smoke rising over hills",
    ),
}
SAME_LOOK = {"wildfire": _SCENES[STRUCTURE_FIRE]}
"""Further damage that a hazard could have done, though a photo of it does not say so."""
_GRAPHICS = (
    *(
        f"{kind} {subject}"
        for kind in ("a cartoon of", "a painting of", "a poster about", "a meme about")
        for subject in ("a flood", "a fire", "a storm", "an earthquake")
    ),
    "a screenshot of a tweet",
    "a screenshot of a news website",
    "a screenshot of a video game",
    "a page of a newspaper",
    "an appeal for donations in large letters",
    "a map of flooded areas",
    "an infographic",
)


def _against_rest(groups: Mapping[str, Sentences], name: str) -> tuple[Sentences, Sentences]:
    return groups[name], tuple(each for other in groups if other != name for each in groups[other])


TAGS = {
    **{name: _against_rest(DAMAGE_TYPES, name) for name in DAMAGE_TYPES},
    **{name: _against_rest(_SCENES, name) for name in (WRECKAGE, STRUCTURE_FIRE)},
    GRAPHIC: _against_rest({GRAPHIC: _GRAPHICS, **_SCENES}, GRAPHIC),
}
"""For each thing that a photo may show, the sentences for it and those against."""

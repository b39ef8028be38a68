"""Hurricanes, typhoons, tornadoes and gales."""

from damagemap.engine import Hazard


class Wind(Hazard):
    name = "wind"
    colour = "#1b9e77"
    keywords = (
        "wind",
        "gust",
        "gale",
        "hurricane",
        "typhoon",
        "cyclone",
        "tornado",
        "twister",
        "storm",
        "derecho",
    )
    damage_words = (
        "blown down",
        "blew down",
        "blown off",
        "blew off",
        "blown away",
        "ripped",
        "torn",
        "uprooted",
        "toppled",
        "snapped",
        "fallen",
        "downed",
        "knocked out",
        "flattened",
        "damaged",
        "destroyed",
    )
    photos = (
        "a tree blown down by a storm, lying across a street",
        "a house with its roof torn off by a hurricane",
        "wrecked houses and scattered debris after a tornado",
        "fallen signboards and power poles after a typhoon",
        "stripped palm trees and wreckage in a coastal town after a hurricane",
        "piles of storm debris and broken trees beside a road",
    )
    lookalikes = (
        "a satellite image of a hurricane",
        "dark storm clouds over a town",
        "bare trees in winter",
    )
    severities = {
        "minor": (
            "broken branches lying on a street",
            "a house with a few roof tiles missing",
            "a fence or a sign blown over",
        ),
        "severe": (
            "a house destroyed by a storm",
            "a large tree fallen on a house or a car",
            "a building with its roof torn off",
        ),
    }

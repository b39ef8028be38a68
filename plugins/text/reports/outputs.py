"""The yes-or-no questions that the model answers about a text, in the order of its outputs."""

from damagemap.models import Flag

HAZARDS = ("wind", "flood", "wildfire", "earthquake")
NETWORKS = ("road", "water_supply", "gas", "telecom")
"""Each is also `infrastructure`."""
DAMAGE_TYPES = (
    "power_outage",
    "vehicle",
    "building",
    "infrastructure",
    "tree",
    "debris",
    *NETWORKS,
)
SEVERITIES = ("minor", "severe")
FLAGS = tuple(flag.value for flag in (Flag.SECOND_HAND, Flag.NEEDS_HELP, Flag.CASUALTIES))
STATES_DEPTH = "water_depth_m"
OUTPUTS = ("damage", *HAZARDS, *DAMAGE_TYPES, *SEVERITIES, *FLAGS, STATES_DEPTH)
EXIT_LAYERS = (3, 6)
"""After each of these layers the first is answered early, and a clear no ends the reading."""


def with_implied(types: list[str]) -> list[str]:
    implied = any(name in NETWORKS for name in types) and "infrastructure" not in types
    return [*types, "infrastructure"] if implied else types

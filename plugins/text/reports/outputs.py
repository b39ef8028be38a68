"""The yes-or-no questions that both models answer about a text, in the order of their outputs."""

from damagemap.models import Flag

HAZARDS = ("wind", "flood", "wildfire", "earthquake")
DAMAGE_TYPES = ("power_outage", "vehicle", "building", "infrastructure", "tree", "debris")
SEVERITIES = ("minor", "severe")
FLAGS = (Flag.SECOND_HAND.value, Flag.NEEDS_HELP.value)
OUTPUTS = ("damage", *HAZARDS, *DAMAGE_TYPES, *SEVERITIES, *FLAGS)

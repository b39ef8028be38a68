"""The yes-or-no questions that both models answer about a text, in the order of their outputs."""

HAZARDS = ("wind", "flood", "wildfire", "earthquake")
DAMAGE_TYPES = ("power_outage", "vehicle", "building", "infrastructure", "tree", "debris")
SEVERITIES = ("minor", "severe")
FLAGS = ("second_hand", "needs_help")
OUTPUTS = ("damage", *HAZARDS, *DAMAGE_TYPES, *SEVERITIES, *FLAGS)

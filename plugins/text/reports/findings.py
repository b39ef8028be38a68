"""Turns a reading into findings, one for each type of damage."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import JsonValue

from damagemap.models import Finding

from .outputs import DAMAGE_TYPES, FLAGS, HAZARDS, SEVERITIES

if TYPE_CHECKING:
    from .reader import Reading

_POSSIBLE = 0.25
"""From this probability a hazard is kept as another possible cause."""


def no_damage(reading: "Reading") -> list[Finding]:
    evidence: dict[str, JsonValue] = {"stage": reading.stage}
    return [Finding(severity="none", probability=reading.probability, evidence=evidence)]


def named_hazards(reading: "Reading") -> list[str]:
    """Likeliest first, and none unless the text points to one."""
    possible = _likely(reading, HAZARDS, _POSSIBLE)
    return possible if _likely(reading, HAZARDS) else []


def reports(reading: "Reading", hazards: Sequence[str], words: Sequence[str]) -> list[Finding]:
    flags = _likely(reading, FLAGS)
    severities = ["severe"] if "needs_help" in flags else _likely(reading, SEVERITIES)
    shared = {
        "hazard": hazards[0] if hazards else None,
        "other_hazards": hazards[1:],
        "severity": severities[0] if severities else None,
        "probability": reading.probability,
        "flags": flags,
        "evidence": {"words": list(dict.fromkeys(words)), "stage": reading.stage},
    }
    types = _likely(reading, DAMAGE_TYPES) or (None,)
    return [Finding.model_validate(shared | {"damage_type": each}) for each in types]


def as_written(phrases: Sequence[str], text: str) -> list[str]:
    """Finds `no power` as `NoPower`, and curly apostrophes, so that they can be highlighted."""
    patterns = [re.escape(each).replace(r"\ ", r"[\s_]*").replace("'", "['’]") for each in phrases]
    found = [re.search(pattern, text, re.IGNORECASE) for pattern in patterns]
    return [match[0] if match else phrase for match, phrase in zip(found, phrases, strict=True)]


def _likely(reading: "Reading", names: Sequence[str], least: float = 0.5) -> list[str]:
    likely = [name for name in names if reading.details[name] >= least]
    return sorted(likely, key=reading.details.__getitem__, reverse=True)

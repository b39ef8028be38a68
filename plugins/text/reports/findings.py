"""Turns a reading into findings, one for each type of damage."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from damagemap.models import Finding, Flag

from .cleaning import clean
from .depth import water_depth
from .evidence import as_written
from .outputs import DAMAGE_TYPES, FLAGS, HAZARDS, SEVERITIES, STATES_DEPTH, with_implied

if TYPE_CHECKING:
    from .reader import Reading

_POSSIBLE = 0.25
"""From this probability a hazard is kept as another possible cause."""


def no_damage(reading: "Reading") -> list[Finding]:
    evidence = {"stage": reading.stage}
    return [Finding(severity="none", probability=reading.probability, evidence=evidence)]


def named_hazards(reading: "Reading") -> list[str]:
    """Likeliest first, and none unless the text points to one."""
    possible = _likely(reading, HAZARDS, _POSSIBLE)
    return possible if _likely(reading, HAZARDS) else []


def reports(
    text: str, reading: "Reading", hazards: Sequence[str], words: Sequence[str]
) -> list[Finding]:
    flags = _likely(reading, FLAGS)
    shared = {
        "hazard": hazards[0] if hazards else None,
        "other_hazards": hazards[1:],
        "severity": "severe" if Flag.NEEDS_HELP in flags else _severity(reading),
        "probability": reading.probability,
        "water_depth_m": water_depth(clean(text), reading.details.get(STATES_DEPTH, 0)),
        "flags": flags,
        "evidence": {"words": as_written(list(dict.fromkeys(words)), text), "stage": reading.stage},
    }
    types = with_implied(_likely(reading, DAMAGE_TYPES))
    return [Finding.model_validate(shared | {"damage_type": each}) for each in types or (None,)]


def _severity(reading: "Reading") -> str | None:
    """The likelier grade, if a reader would probably give one."""
    if sum(reading.details[name] for name in SEVERITIES) < 0.5:
        return None
    return max(SEVERITIES, key=reading.details.__getitem__)


def _likely(reading: "Reading", names: Sequence[str], least: float = 0.5) -> list[str]:
    likely = [name for name in names if reading.details.get(name, 0) >= least]
    return sorted(likely, key=reading.details.__getitem__, reverse=True)

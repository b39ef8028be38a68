"""The heads on SigLIP: is there damage, to what, from what, and how bad?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import JsonValue

from damagemap.models import Finding, Flag, Severity

from . import storage
from .heads import Head, read_heads, sigmoid, softmax, write_heads
from .prompts import DAMAGE_TYPES, GRAPHIC, STRUCTURE_FIRE, WRECKAGE

FILE = "judge.safetensors"
CALIBRATION_FILE = "calibration.safetensors"
OTHER = "other damage"
"""The class for damage from no hazard that the weights can name."""
CAUSE, SEVERITY, DEPTH = "cause", "severity", "depth"
WRECKING_HAZARDS = ("wind", "earthquake", "flood")
"""A photo of a wrecked building or a broken slope does not show which of these did it."""
EVEN_ODDS_THRESHOLD = 0.6
"""For weights that store none, which were calibrated on photos of which half show damage."""
AMBIGUOUS = 0.35
"""From this probability of wreckage or of a burning structure, the event names the hazard."""
SURE_SHARE = 0.6
PLAUSIBLE_SHARE = 0.15
SEVERITY_MARGIN = 0.2
"""In log odds. Nearer to even, a photo gets no severity."""
SEVERE_DEPTH_M = 0.9
NOT_A_SCENE = {"reason": "a graphic, not a scene"}
GRAPHIC_PROBABILITY = 0.5
DOUBTFUL_PROBABILITY = 0.3
"""From this probability of being a graphic, a photo is still a report, but second-hand."""


def grade(head: Head | None, row: np.ndarray) -> Severity | None:
    """A severity head's first class is `severe`."""
    if head is None or abs(odds := head.odds(row[None])[0]) < SEVERITY_MARGIN:
        return None
    return "severe" if odds > 0 else "minor"


def damage_score(head: Head, rows: np.ndarray, zero_shot_weight: float) -> np.ndarray:
    """Labels teach their sources' styles too, so the sentences get a bounded vote of their own."""
    return -head.odds(rows) - zero_shot_weight * np.tanh(head.zero_shot_odds(rows) / 2)


@dataclass(frozen=True)
class DamageClassifier:
    heads: dict[str, Head]
    """`CAUSE`, whose first class is no damage, and any of `SEVERITY`, `DEPTH` and the tags."""
    calibration: np.ndarray
    """Turns `damage_score` and the gate's score into the log odds of damage."""
    threshold: float
    """The probability from which a photo is damage."""
    zero_shot_weight: float

    @classmethod
    def read(cls, folder: Path) -> Self:
        arrays = storage.read_arrays(folder / CALIBRATION_FILE)
        threshold = round(float(arrays.get("threshold", EVEN_ODDS_THRESHOLD)), 3)
        zero_shot_weight = float(arrays.get("zero_shot_weight", 0))
        return cls(read_heads(folder / FILE), arrays["calibration"], threshold, zero_shot_weight)

    def write(self, folder: Path) -> None:
        write_heads(folder / FILE, self.heads)
        names = "calibration", "threshold", "zero_shot_weight"
        storage.write(folder / CALIBRATION_FILE, {name: getattr(self, name) for name in names})

    def findings(self, row: np.ndarray, gate_score: float, threshold: float) -> list[Finding]:
        """One for each type of damage."""
        head = self.heads[CAUSE]
        scores = damage_score(head, row[None], self.zero_shot_weight)[0], gate_score, 1
        probability, graphic = float(sigmoid(self.calibration @ scores)), self.tag(GRAPHIC, row)
        evidence: dict[str, JsonValue] = {"stage": "strong"}
        if graphic >= GRAPHIC_PROBABILITY:
            probability = min(probability, threshold) * (1 - graphic)
            evidence |= NOT_A_SCENE
        if probability < threshold:
            return [Finding(severity="none", probability=probability, evidence=evidence)]
        shares = dict(zip(head.classes[1:], softmax(head.logits(row[None])[:, 1:])[0], strict=True))
        likeliest = max(shares, key=shares.__getitem__)
        hazard, others = self._hazards(row, likeliest, shares)
        # Some weights have a severity head for each cause.
        severity = grade(self.heads.get(f"{SEVERITY}:{likeliest}", self.heads.get(SEVERITY)), row)
        depth = self._depth(row) if hazard == "flood" else None
        finding = Finding(
            hazard=hazard,
            other_hazards=others,
            severity=None if severity == "minor" and (depth or 0) >= SEVERE_DEPTH_M else severity,
            probability=probability,
            water_depth_m=depth,
            flags=(Flag.SECOND_HAND,) if graphic >= DOUBTFUL_PROBABILITY else (),
            evidence=evidence | {"cause": f"{hazard} {shares[hazard]:.0%}" if hazard else "unseen"},
        )
        return [finding.model_copy(update={"damage_type": each}) for each in self._types(row)]

    def tag(self, name: str, row: np.ndarray) -> float:
        """The probability that the photo shows it."""
        return float(sigmoid(self.heads[name].odds(row[None]))[0]) if name in self.heads else 0

    def _hazards(
        self, row: np.ndarray, likeliest: str, shares: dict[str, float]
    ) -> tuple[str | None, tuple[str, ...]]:
        """The hazard if the photo shows it, and the others that could have done the same."""
        wrecked = likeliest in (OTHER, "earthquake") or (
            likeliest in WRECKING_HAZARDS and self.tag(WRECKAGE, row) > AMBIGUOUS
        )
        burnt = likeliest == "wildfire" and self.tag(STRUCTURE_FIRE, row) > AMBIGUOUS
        possible = [
            name
            for name in sorted(shares.keys() - {OTHER}, key=lambda name: -shares[name])
            if shares[name] >= PLAUSIBLE_SHARE or (wrecked and name in WRECKING_HAZARDS)
        ]
        if wrecked or burnt or shares[likeliest] < SURE_SHARE:
            return None, tuple(possible)
        return likeliest, tuple(possible[1:])

    def _types(self, row: np.ndarray) -> list[str | None]:
        types: list[str | None] = [name for name in DAMAGE_TYPES if self.tag(name, row) > 0.5]
        if "road" in types and "infrastructure" not in types:
            types.append("infrastructure")
        return types or [None]

    def _depth(self, row: np.ndarray) -> float | None:
        """The geometric mean over the classes. The last is a flood with nothing to measure by."""
        if (head := self.heads.get(DEPTH)) is None:
            return None
        *shares, unknown = softmax(head.logits(row[None]))[0]
        if unknown > 0.5:
            return None
        # Squared shares keep the estimate from shrinking towards the middle classes.
        depths = np.array(head.classes[:-1], float)
        return round(float(np.exp(np.average(np.log(depths), weights=np.square(shares)))), 1)

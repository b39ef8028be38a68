"""The hierarchy on SigLIP: is there damage, from what, and how bad?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from damagemap.models import Finding, Severity

from . import storage
from .backbones import l2_normalize
from .heads import Head, read_heads, sigmoid, softmax, write_heads

FILE = "judge.safetensors"
CALIBRATION_FILE = "calibration.safetensors"
OTHER = "other damage"
"""The class for damage from no hazard that the weights can name."""
CAUSE = "cause"
SEVERITY = "severity"
WRECKAGE = "wreckage"
WRECKING_HAZARDS = ("wind", "earthquake", "flood")
"""A photo of a wrecked building seldom shows which of these did it."""
PLAUSIBLE_SHARE = 0.15
DINO_WEIGHT = 0.4


def head_inputs(siglip: np.ndarray, dino: np.ndarray) -> np.ndarray:
    return np.hstack([siglip, DINO_WEIGHT * l2_normalize(dino)])


def severity_key(cause: str) -> str:
    return f"{SEVERITY}:{cause}"


def grade(head: Head | None, row: np.ndarray) -> Severity | None:
    """A severity head's first class is `severe`."""
    if head is None:
        return None
    return "severe" if head.odds(row[None])[0] > 0 else "minor"


@dataclass(frozen=True)
class DamageClassifier:
    heads: dict[str, Head]
    """`CAUSE`, whose first class is no damage, `WRECKAGE`, and a severity for each cause."""
    calibration: np.ndarray
    """Turns the head's odds and the gate's score into the log odds of damage."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(read_heads(folder / FILE), **storage.read_arrays(folder / CALIBRATION_FILE))

    def write(self, folder: Path) -> None:
        write_heads(folder / FILE, self.heads)
        storage.write(folder / CALIBRATION_FILE, {"calibration": self.calibration})

    def findings(
        self, rows: np.ndarray, gate_scores: np.ndarray, threshold: float
    ) -> list[Finding]:
        scores = np.column_stack([-self.heads[CAUSE].odds(rows), gate_scores, np.ones(len(rows))])
        return [
            self._damage(row, probability)
            if probability >= threshold
            else Finding(severity="none", probability=probability, evidence={"stage": "strong"})
            for row, probability in zip(rows, sigmoid(scores @ self.calibration), strict=True)
        ]

    def _damage(self, row: np.ndarray, probability: float) -> Finding:
        head = self.heads[CAUSE]
        shares = dict(zip(head.classes[1:], softmax(head.logits(row[None])[:, 1:])[0], strict=True))
        cause, *others = sorted(shares, key=lambda name: -shares[name])
        wrecked = cause in WRECKING_HAZARDS and self.heads[WRECKAGE].odds(row[None])[0] > 0
        plausible = [
            name
            for name in others
            if shares[name] >= PLAUSIBLE_SHARE or (wrecked and name in WRECKING_HAZARDS)
        ]
        return Finding(
            hazard=None if cause == OTHER else cause,
            other_hazards=tuple(name for name in plausible if OTHER not in (name, cause)),
            severity=grade(self.heads.get(severity_key(cause)), row),
            probability=probability,
            evidence={"stage": "strong", "cause": f"{cause} {shares[cause]:.0%}"},
        )

"""The merge rule, for findings that are not stored. A test holds it to `merge_posts.sql`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from damagemap.models import Finding, Severity

Status = Literal["damage", "failed", "unread", "no_damage"]


@dataclass(frozen=True)
class Merged:
    status: Status
    probability: float | None = None
    hazard: str | None = None
    severity: Severity | None = None


def merge_findings(
    by_decider: Mapping[str, Sequence[Finding]], failed: bool = False, unread: bool = False
) -> Merged:
    claims = [(name, each) for name, found in by_decider.items() for each in found]
    damage = [(name, each) for name, each in claims if each.is_damage]
    scores = [each.probability for _, each in damage or claims if each.probability is not None]
    probability = max(scores, default=None)
    if not damage:
        return Merged("failed" if failed else "unread" if unread else "no_damage", probability)
    # A hazard's own analyzer has weighed the others, and a general one has not weighed it.
    hazards = [
        (not name.endswith(f":{f.hazard}"), f.probability is None, -(f.probability or 0), f.hazard)
        for name, f in damage
        if f.hazard
    ]
    # The later word, "severe", is also the worse.
    severity = max((each.severity for _, each in damage if each.severity), default=None)
    return Merged("damage", probability, min(hazards)[-1] if hazards else None, severity)

"""Which of the chosen analyzers decide, and which wait for damage to be found."""

from collections.abc import Sequence
from dataclasses import dataclass

from .contracts.analyzers import Analyzer


@dataclass(frozen=True)
class Step:
    analyzer: Analyzer
    decides: bool
    only_on_damage: bool


def steps_for(analyzers: Sequence[Analyzer], chosen_by_user: bool) -> list[Step]:
    """Deciders first, since the others may wait for what they find."""
    steps = []
    for analyzer in sorted(analyzers, key=lambda each: (-each.rank, each.name)):
        best = max(each.rank for each in analyzers if each.medium == analyzer.medium)
        decides = analyzer.rank == best
        waits = analyzer.runs == "on_damage" and not (decides or chosen_by_user)
        steps.append(Step(analyzer, decides, waits))
    return steps

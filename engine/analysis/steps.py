"""Which of the chosen analyzers decide, and which wait for damage to be found."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..contracts.analyzers import Analyzer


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
        # Were a better one missing, its posts must stay pending instead of falling to this one.
        waits = analyzer.runs == "on_damage" and not chosen_by_user
        steps.append(Step(analyzer, analyzer.rank == best and not waits, waits))
    return steps

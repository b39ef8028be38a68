"""Which of the chosen analyzers decide, and which wait for damage to be found."""

from collections.abc import Sequence
from dataclasses import dataclass

from .analyzers import Analyzer


@dataclass(frozen=True)
class EnabledAnalyzer:
    analyzer: Analyzer
    decides: bool
    only_on_damage: bool


def enable_analyzers(analyzers: Sequence[Analyzer], chosen_by_user: bool) -> list[EnabledAnalyzer]:
    """Deciders first, since the others may wait for what they find."""
    enabled = []
    for analyzer in sorted(analyzers, key=lambda each: (-each.rank, each.name)):
        best = max(each.rank for each in analyzers if each.medium == analyzer.medium)
        # Were a better one missing, its posts must stay pending instead of falling to this one.
        waits = analyzer.runs == "on_damage" and not chosen_by_user
        enabled.append(EnabledAnalyzer(analyzer, analyzer.rank == best and not waits, waits))
    return enabled

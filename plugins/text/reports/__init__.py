"""The default reader of text, and one more for each hazard that it was not trained on."""

from collections.abc import Sequence

from damagemap.engine import Hazard, TextAnalyzer, hookimpl

from .analyzers import NewHazardReports, Reports
from .outputs import HAZARDS


@hookimpl
def register_text_analyzers(hazards: Sequence[Hazard]) -> list[TextAnalyzer]:
    untrained = [hazard for hazard in hazards if hazard.name not in HAZARDS and hazard.keywords]
    return [Reports(), *map(NewHazardReports, untrained)]

"""The built-in layers: counts, densities, cells, areas and incidents."""

from damagemap.engine import Aggregator, hookimpl

from .counts import DailyCounts, DamageCounts
from .density import DamageDensity, HazardDensity
from .incidents import Incidents
from .zones import Areas, Cells


@hookimpl
def register_aggregators() -> list[Aggregator]:
    return [
        DamageCounts(),
        DailyCounts(),
        Areas(),
        Cells(),
        DamageDensity(),
        HazardDensity(),
        Incidents(),
    ]

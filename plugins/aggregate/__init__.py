"""The built-in layers: places, counts, densities, cells and areas.

In their SQL, `OFFSET 0` keeps a subquery as written: an index lookup for each outer row, even
before a new table has statistics. Most read `layer_posts`, the engine's narrow copy of the posts.
"""

from damagemap.engine import Aggregator, hookimpl

from .counts import DailyCounts, DamageCounts
from .density import DamageDensity, HazardDensity
from .places import Places
from .zones import Areas, Cells


@hookimpl
def register_aggregators() -> list[Aggregator]:
    return [
        DamageCounts(),
        DailyCounts(),
        Places(),
        Areas(),
        Cells(),
        DamageDensity(),
        HazardDensity(),
    ]

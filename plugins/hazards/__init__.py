"""The built-in hazards, defined as an outside package would define its own."""

from damagemap.engine import Hazard, hookimpl

from .earthquake import Earthquake
from .flood import Flood
from .wildfire import Wildfire
from .wind import Wind


@hookimpl
def register_hazards() -> list[Hazard]:
    return [Wind(), Flood(), Wildfire(), Earthquake()]

"""Place sources give names to positions, and positions to names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from damagemap.models import Box

from .base import Plugin

if TYPE_CHECKING:
    import shapely

PlaceKind = Literal["neighbourhood", "locality", "county", "state", "country"]


@dataclass(frozen=True)
class NamedPlace:
    key: str
    """Identifies it in every database, such as `geonames:4699066`."""
    name: str
    kind: PlaceKind
    longitude: float
    latitude: float
    radius_m: float
    """How far it reaches from that centre."""
    population: int | None = None
    parent: NamedPlace | None = None
    """The smallest place that it lies in."""
    extent: Box | None = None
    boundary: shapely.Geometry | None = field(default=None, compare=False, repr=False)
    aliases: tuple[str, ...] = ()
    """Other names by which posts may call a place of an area pack."""

    @property
    def box(self) -> Box:
        """Its extent or, without one, the box around its circle."""
        centre = Box.from_edges((self.longitude, self.latitude) * 2)
        return self.extent or centre.widened(self.radius_m)

    @property
    def label(self) -> str:
        """Such as "Rockport, Aransas County, Texas, United States"."""
        return ", ".join(each.name for each in (self, *self.ancestors()))

    def ancestors(self) -> Iterator[NamedPlace]:
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()


class PlaceSource(Plugin):
    """Implement `places`, and `search` to let users give an area by name. Must work offline."""

    credits: tuple[str, ...] = ()
    """Shown on the map, in the report and in exports."""

    def places(self, box: Box) -> Iterable[NamedPlace]:
        """What can name a position in the box: the boundaries that meet it, and towns nearby."""
        raise NotImplementedError

    def search(self, name: str) -> Iterable[NamedPlace]:
        """Every place that goes by this name or code, such as "Harris County" or "TX"."""
        return ()

"""Aggregators turn an event's results into layers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from .base import Plugin

if TYPE_CHECKING:
    from sqlalchemy import Connection

# The types that every GIS shows.
ColumnType = Literal["text", "integer", "double precision", "timestamptz"]
GeometryType = Literal["Point", "MultiLineString", "Polygon", "MultiPolygon"]


class Shading(NamedTuple):
    """Colours a layer by a column, in classes that meet at `breaks`. NULL is drawn as unknown.

    A polygon whose value is 0 is left unpainted.
    """

    column: str
    breaks: Sequence[float]
    visible: bool = True
    """Whether the layer is switched on in a new project."""


class Ranking(NamedTuple):
    """Ranks rows by the range that their true value may have, as two SQL expressions.

    Rows are ordered by how many others have a `low` above their `high`, and share a rank where that
    is equal. Where both are NULL, so is the rank.
    """

    low: str
    high: str
    within: str = "event"
    """The column whose values each have ranks of their own."""


class Aggregator(Plugin):
    """A query whose rows the engine keeps in the table `damagemap.NAME`.

    The engine makes the table, adds `id` and `event`, indexes, comments, grants and styles it,
    and runs the query again when the event has changed.
    """

    description: str
    columns: Mapping[str, tuple[ColumnType, str]]
    """Each column's type and meaning."""
    labels: Mapping[str, tuple[str, str]] = {}
    """The columns that the map shows of a shape, each with a plain label and a unit. With the
    unit `%`, a share is shown in hundredths."""
    sql: str
    """Selects `columns`, and `geom` in WGS 84 if there is a `geometry`.

    It may use `:event`, `:event_id`, `:timezone`, `:afresh`, the plugin's settings and
    `parameters`, each by its name.
    """
    scoped_sql: str | None = None
    """Stands in for `sql` in the function `damagemap.NAME_in`, which cannot call `parameters`."""
    key: Sequence[str] = ()
    """The columns that tell rows apart, so that a row keeps its `id`. By default, the first."""
    ranked_by: str | Ranking | None = None
    """An ORDER BY clause or a `Ranking`, which fills the column `rank`. `sql` leaves that out."""
    geometry: GeometryType | None = None
    shading: Shading | None = None
    pixel_degrees: float | None = None
    """For a layer of squares on a grid of this size, which can be exported as a GeoTIFF."""
    band: str | None = None
    """The column whose values each get a band of that GeoTIFF."""
    reads: Literal["posts", "reports"] = "posts"
    """With `reports`, the query is not run again for posts that report no damage."""
    reach_m: float | None = None
    """How far east, west, north or south of a row's fixed shape a post can affect it.

    Given a reach, only the rows that intersect the temporary table `changed(geom)` are replaced,
    so the query may leave out the rest.
    """

    def widen(self, connection: Connection, event: str) -> None:
        """Add shapes to `changed`, where posts affect rows beyond a fixed reach.

        The temporary view `changed_posts` has their rows of `layer_posts`, old and new.
        """

    def parameters(self, connection: Connection, event: str) -> Mapping[str, object]:
        """More values for `sql`, for the part of the work that SQL cannot do."""
        return {}

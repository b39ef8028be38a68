"""The aggregators' layers that can shade the map: any with polygons and a `shading`."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from ..plugin.aggregators import Aggregator
from ..util.errors import NotFoundError
from .rows import has_layer, rows

RAMP = ("#fbe9a8", "#fdcb6e", "#f99d4e", "#e8602f", "#b42318")


class ShadedLayer(BaseModel):
    layer: str
    hazard: str | None = Field(description="For a layer that is drawn one hazard at a time.")
    description: str
    column: str
    label: str
    unit: str
    is_pixels: bool
    breaks: list[float]
    colours: list[str] = Field(description="One more than `breaks`.")


class Fact(BaseModel):
    name: str
    label: str | None = Field(description="Null for a column that the map does not show.")
    unit: str
    meaning: str
    value: object


def can_shade(aggregator: Aggregator) -> bool:
    shading = aggregator.shading
    is_usable = shading and shading.breaks and shading.column in aggregator.columns
    has_polygons = "Polygon" in (aggregator.geometry or "")
    # Other bands than hazards would lie on top of each other.
    return bool(is_usable) and has_polygons and aggregator.band in (None, "hazard")


def shaded_aggregator(aggregators: Mapping[str, Aggregator], layer: str) -> Aggregator:
    if layer not in aggregators or not can_shade(aggregators[layer]):
        raise NotFoundError(f"The map has no layer {layer!r}.")
    return aggregators[layer]


def shaded_layers(
    connection: Connection,
    aggregators: Mapping[str, Aggregator],
    event: str,
    hazards: Sequence[str] = (),
) -> list[ShadedLayer]:
    """The first suits a first view: one that starts switched on, in shapes larger than pixels."""
    layers = []
    for aggregator in sorted(filter(can_shade, aggregators.values()), key=_prominence):
        assert aggregator.shading
        column, breaks, visible = aggregator.shading
        if visible or _has_rows(connection, aggregator.name, event):
            label, unit = _label(aggregator, column)
            steps = range(len(breaks) + 1)
            layers += [
                ShadedLayer(
                    layer=aggregator.name,
                    hazard=hazard,
                    description=aggregator.description,
                    column=column,
                    label=label or column,
                    unit=unit,
                    is_pixels=bool(aggregator.pixel_degrees),
                    breaks=sorted(breaks),
                    colours=[RAMP[step * (len(RAMP) - 1) // len(breaks)] for step in steps],
                )
                for hazard in (hazards if aggregator.band else [None])
            ]
    return layers


def _prominence(aggregator: Aggregator) -> tuple[bool, bool]:
    return not (aggregator.shading and aggregator.shading.visible), bool(aggregator.pixel_degrees)


def _has_rows(connection: Connection, layer: str, event: str) -> bool:
    query = f'SELECT 1 FROM damagemap."{layer}" WHERE event = :event LIMIT 1'
    return has_layer(connection, layer) and bool(rows(connection, query, event=event))


def describe_shape(connection: Connection, aggregator: Aggregator, shape_id: int) -> list[Fact]:
    query = f'SELECT * FROM damagemap."{aggregator.name}" WHERE id = :id'
    found = has_layer(connection, aggregator.name) and rows(connection, query, id=shape_id)
    if not found:
        raise NotFoundError(f"{aggregator.name} has no row {shape_id}.")
    facts = []
    labelled = [name for name in aggregator.labels if name in aggregator.columns]
    for name in dict.fromkeys([*labelled, *aggregator.columns]):
        label, unit = _label(aggregator, name)
        meaning, value = aggregator.columns[name][1], found[0][name]
        facts.append(Fact(name=name, label=label, unit=unit, meaning=meaning, value=value))
    return facts


def _label(aggregator: Aggregator, column: str) -> tuple[str | None, str]:
    """An aggregator without labels shows every column, under its meaning."""
    kind, meaning = aggregator.columns[column]
    default = None if aggregator.labels else meaning.removesuffix(".")
    label, unit = aggregator.labels.get(column, (default, ""))
    return label, "time" if kind == "timestamptz" else unit

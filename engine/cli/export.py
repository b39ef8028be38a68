"""`damagemap export`."""

from pathlib import Path
from typing import Annotated

import typer

from . import common
from .common import console, split_commas
from .scope import Area, Since, Until


def export(
    file: Annotated[
        Path,
        typer.Argument(help="Ends in .gpkg, .geojson, .csv, .xlsx, .parquet, .kml, .tif or .qgs."),
    ],
    layer: Annotated[
        list[str] | None,
        typer.Option(help="Default: damage_reports. A .gpkg or .xlsx takes several, or 'all'."),
    ] = None,
    event: Annotated[str | None, typer.Option("--event", "-e", help="Only this event.")] = None,
    bbox: Annotated[
        str | None, typer.Option(metavar="W,S,E,N", help="Only what is in this box, in degrees.")
    ] = None,
    since: Since = None,
    until: Until = None,
    area: Area = None,
    hazard: Annotated[
        list[str] | None, typer.Option(help="Only this hazard. Repeat it for several.")
    ] = None,
    severity: Annotated[
        list[str] | None, typer.Option(help="Only severe, minor or unknown. Repeat it for several.")
    ] = None,
    flag: Annotated[
        list[str] | None, typer.Option(help="Only reports with this flag, such as needs_help.")
    ] = None,
    precision: Annotated[
        list[str] | None,
        typer.Option(help="Only exact, street, neighbourhood, town, region or unlocated."),
    ] = None,
    review: Annotated[list[str] | None, typer.Option(help="Only confirmed or unreviewed.")] = None,
    database: common.Database = None,
) -> None:
    """Write reports or other layers to a GIS file, without authors' handles."""
    from ..export import formats as exporting

    with common.open_engine(database) as engine:
        counts = exporting.export(
            engine,
            file,
            layers=split_commas(layer),
            event=event,
            box=common.parse_box(bbox),
            since=since,
            until=until,
            area=area,
            hazards=split_commas(hazard),
            severities=split_commas(severity),
            flags=split_commas(flag),
            precisions=split_commas(precision),
            reviews=split_commas(review),
        )
    layers = (name if count is None else f"{name} ({count:,})" for name, count in counts.items())
    console.print(f"Wrote {file}: {', '.join(layers)}.")

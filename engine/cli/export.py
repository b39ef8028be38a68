"""`damagemap export`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from . import common
from .common import console, split_commas, time_option


def export(
    file: Annotated[
        Path,
        typer.Argument(help="Ends in .gpkg, .geojson, .csv, .kml, .tif or, for a project, .qgs."),
    ],
    layer: Annotated[
        list[str] | None,
        typer.Option(help="Default: damage_reports. A GeoPackage takes several, or 'all'."),
    ] = None,
    event: Annotated[str | None, typer.Option(help="Only this event.")] = None,
    bbox: Annotated[
        str | None, typer.Option(metavar="W,S,E,N", help="Only what is in this box, in degrees.")
    ] = None,
    since: Annotated[
        datetime | None,
        time_option("--since", "From this time, as 2017-08-27T06:00, in the event's zone."),
    ] = None,
    until: Annotated[
        datetime | None, time_option("--until", "Up to, but not including, this time.")
    ] = None,
    hazard: Annotated[
        list[str] | None, typer.Option(help="Only this hazard. Repeat it for several.")
    ] = None,
    severity: Annotated[
        list[str] | None, typer.Option(help="Only severe, minor or unknown. Repeat it for several.")
    ] = None,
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
            hazards=split_commas(hazard),
            severities=split_commas(severity),
        )
    layers = (name if count is None else f"{name} ({count:,})" for name, count in counts.items())
    console.print(f"Wrote {file}: {', '.join(layers)}.")

"""`damagemap load`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from .common import BoundingBox, Database, console, open_engine
from .pack import Limit, load_and_report

app = typer.Typer(
    help="Fetch an area pack, or load a gazetteer or areas from a GIS file.", no_args_is_help=True
)

GisFile = Annotated[Path, typer.Argument(help="A GIS file, in any coordinate system.")]
NameField = Annotated[str | None, typer.Option(help="The field that holds each one's name.")]
Layer = Annotated[str | None, typer.Option(help="The layer to read, if the file has several.")]
Name = Annotated[
    str | None,
    typer.Option(help="What to call the set. It replaces one so called. Default: the file's name."),
]


@app.command()
def pack(
    event: Annotated[str, typer.Option("--event", "-e", help="The event whose area to fetch.")],
    area: BoundingBox = None,
    limit: Limit = None,
    database: Database = None,
) -> None:
    """Fetch the area's streets, villages, landmarks and boundaries, and locate its posts again."""
    with open_engine(database) as engine:
        load_and_report(engine, event, area, limit)


@app.command()
def gazetteer(
    file: GisFile,
    name_field: NameField = None,
    layer: Layer = None,
    name: Name = None,
    kind: Annotated[
        Literal["street", "landmark", "area"] | None,
        typer.Option(help="What the features are. By default their shapes decide."),
    ] = None,
    database: Database = None,
) -> None:
    """Load streets, addresses and landmarks: an OpenStreetMap extract, or any named features."""
    from ..api import load_gazetteer

    with open_engine(database) as engine:
        counts = load_gazetteer(
            engine, file, name=name, name_field=name_field, layer=layer, kind=kind
        )
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in counts.most_common())
    console.print(f"Loaded {counts.total():,} features ({kinds}).")
    console.print("The next run of each event locates its posts again.")


@app.command()
def areas(
    file: GisFile,
    name_field: NameField = None,
    layer: Layer = None,
    name: Name = None,
    database: Database = None,
) -> None:
    """Load polygons, such as districts or postcodes, to count reports in."""
    from ..api import load_areas

    with open_engine(database) as engine:
        count = load_areas(engine, file, name_field=name_field, layer=layer, area_set=name)
    console.print(f"Loaded {count:,} areas.")

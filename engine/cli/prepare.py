"""`damagemap prepare`."""

from typing import Annotated

import typer

from . import common
from .pack import Limit, load_and_report


def prepare(
    event: Annotated[
        str | None, typer.Option("--event", "-e", help="Also fetch this event's area pack.")
    ] = None,
    area: common.BoundingBox = None,
    limit: Limit = None,
    database: common.Database = None,
) -> None:
    """Download and build everything now, so that later runs need no network."""
    if event is None and (area or limit):
        raise typer.BadParameter("name the event that the area pack is for", param_hint="--event")
    with common.open_engine(database) as engine:
        with common.progress_bars() as progress:
            engine.prepare(progress)
        if event is not None:
            load_and_report(engine, event, area, limit)
    common.name_broken_plugins(engine)
    common.console.print("Ready to run without a network.")

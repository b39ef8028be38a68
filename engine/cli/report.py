"""`damagemap report`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Database, console, open_engine
from .scope import Area, Since, Until


def report(
    file: Annotated[Path, typer.Argument(help="The .html file to write.")],
    event: Annotated[
        str | None, typer.Option("--event", "-e", help="Needed if there are several.")
    ] = None,
    since: Since = None,
    until: Until = None,
    area: Area = None,
    title: Annotated[str | None, typer.Option(help="Default: the event's name.")] = None,
    database: Database = None,
) -> None:
    """Write a situation report: one web page for someone with no GIS."""
    from ..report.page import write_report

    with open_engine(database) as engine:
        write_report(engine, file, event, since=since, until=until, area=area, title=title)
    console.print(f"Wrote {file}")

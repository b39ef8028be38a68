"""`damagemap plugins`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from .common import console, open_engine


def plugins(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the plugins with their settings, and say why any did not load."""
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    from ..plugin.info import list_plugins

    with open_engine() as engine:
        parts, problems = list_plugins(engine.registry), engine.registry.problems()
    if as_json:
        listing = {"plugins": [asdict(part) for part in parts], "problems": problems}
        typer.echo(json.dumps(listing, indent=2))
        return
    table = Table(
        *(Column(name, no_wrap=True) for name in ("Kind", "Name")),
        Column("Version", overflow="fold", max_width=9),
        *(Column(name, overflow="fold") for name in ("Origin", "Settings")),
        box=box.SIMPLE_HEAD,
        padding=0,
    )
    for part in parts:
        runs = f"\n  {part.runs.replace('_', ' ')}" if part.runs not in (None, "always") else ""
        settings = (f"{key} = {json.dumps(value)}" for key, value in part.settings.items())
        cells = (part.kind + runs, part.name, part.version, part.origin, "\n".join(settings))
        table.add_row(*map(Text, cells))
    console.print(table)
    for problem in problems:
        typer.secho(problem, fg="yellow")

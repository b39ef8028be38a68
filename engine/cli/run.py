"""`damagemap run`."""

from pathlib import Path
from typing import Annotated

import typer

from . import common
from .run_options import RunOptions, with_run_options
from .summary import print_summary


@with_run_options
def run(
    options: RunOptions,
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(help="Exports, sheets or photo folders. None finishes what is pending."),
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Try again what has used up its attempts.")
    ] = False,
    workers: Annotated[
        bool, typer.Option("--workers", help="Hand the analysis to 'damagemap worker' processes.")
    ] = False,
) -> None:
    """Take in posts and photos, find the damage, and store it in PostGIS."""
    with options.open_engine() as engine:
        if retry_failed:
            engine.retry_failed(options.event)
        keywords = options.event_changes(engine) | options.keywords()
        with common.progress_bars() as progress:
            summary = engine.run(inputs or (), workers=workers, progress=progress, **keywords)
        print_summary(engine, summary)
    if not summary.is_clean:
        raise typer.Exit(common.EXIT_INCOMPLETE)

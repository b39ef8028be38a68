"""`damagemap run`."""

from pathlib import Path
from typing import Annotated

import typer

from . import common
from .summary import print_summary


def run(
    event: Annotated[str, typer.Option("--event", "-e", help="The disaster's name.")],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(help="Exports, sheets or photo folders. None finishes what is pending."),
    ] = None,
    bbox: common.BoundingBox = None,
    hazard: common.Hazards = None,
    timezone: common.Timezone = None,
    start: common.Start = None,
    end: common.End = None,
    column: common.Columns = None,
    source: common.Source = None,
    replace: common.Replace = False,
    trusted: common.Trusted = None,
    keep: common.Keep = None,
    positions: common.Positions = None,
    analyzer: common.Analyzers = None,
    profile: common.Profile = None,
    offline: common.Offline = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Try again what has used up its attempts.")
    ] = False,
    workers: Annotated[
        bool, typer.Option("--workers", help="Hand the analysis to 'damagemap worker' processes.")
    ] = False,
    allow_private_hosts: common.AllowPrivateHosts = False,
    allow_outside_files: common.AllowOutsideFiles = False,
    database: common.Database = None,
) -> None:
    """Take in posts and photos, find the damage, and store it in PostGIS."""
    with common.open_engine(
        database, allow_private_hosts=allow_private_hosts, allow_outside_files=allow_outside_files
    ) as engine:
        if retry_failed:
            engine.retry_failed(event)
        changes = common.event_changes(engine, event, bbox, hazard, timezone, start, end)
        with common.progress_bars() as progress:
            summary = engine.run(
                inputs or (),
                event=event,
                **changes,
                columns=common.parse_columns(column),
                source=source,
                replace=replace,
                trusted=trusted,
                keep=common.parse_keep(keep),
                positions=positions,
                analyzers=common.split_commas(analyzer),
                profile=profile,
                offline=offline,
                workers=workers,
                progress=progress,
            )
        print_summary(engine, summary)
    if not summary.is_clean:
        raise typer.Exit(common.EXIT_INCOMPLETE)

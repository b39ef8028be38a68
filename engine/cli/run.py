"""`damagemap run`."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import common
from .common import console, printable
from .pack import pack_hint
from .sheet_summary import sheet_lines

if TYPE_CHECKING:
    from ..core import Engine
    from ..ingest.intake import SheetChange
    from ..pipeline.summary import Summary

LISTED_VERSIONS = 10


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
        area_and_zone = common.area_and_zone(engine, event, bbox, timezone)
        with common.progress_bars() as progress:
            summary = engine.run(
                inputs or (),
                event=event,
                **area_and_zone,
                hazards=common.split_commas(hazard) or None,
                starts_at=start,
                ends_at=end,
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


def print_summary(engine: Engine, summary: Summary) -> None:
    common.name_broken_plugins(engine)
    print_lines(summary_lines(summary))
    url = engine.database.url
    console.print(f"{'Database':<10}{url.host}:{url.port or 5432}/{url.database}", end=" ")
    console.print("(for a GIS: damagemap db url; for the map: damagemap serve)")


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    for label, line in lines:
        console.print(f"{label:<10}{printable(line)}")


def summary_lines(summary: Summary) -> Iterator[tuple[str, str]]:
    intake, statuses = summary.intake, summary.statuses
    unmade = "" if summary.is_event_kept else " was not made, as no post was read"
    yield "Event", summary.event.name + unmade
    read = {name: getattr(intake, name) for name in ("stored", "updated", "duplicate", "rejected")}
    if not intake.updated:
        del read["updated"]
    yield "Read", f"{intake.read:,} records: {_listed(read)}"
    if intake.purged:
        yield "", f"{intake.purged:,} of the duplicates were purged earlier, and stay out"
    if intake.deleted:
        yield "", f"{intake.deleted:,} posts were removed, as their platform deleted them"
    if intake.zoneless:
        yield "", f"{intake.zoneless:,} times had no zone and were read in {summary.event.timezone}"
    yield from sheet_lines(intake.sheets)
    changes = sorted(dict.fromkeys(intake.changes), key=lambda c: (c.is_version, not c.gone))
    yield from (("Version", _told(change)) for change in changes[:LISTED_VERSIONS])
    if len(changes) > LISTED_VERSIONS:
        yield "", f"and {len(changes) - LISTED_VERSIONS:,} more files"
    if intake.rejected:
        yield from (("Rejected", str(rejected)) for rejected in summary.rejected)
        if intake.rejected > len(summary.rejected) and summary.is_event_kept:
            yield "", "and more: see the table damagemap.rejected_records"
    analyzed = {f"by {name}": count for name, count in summary.work.analyzed.items()}
    yield "Analyzed", _listed(analyzed) or "nothing"
    posts = {name: statuses.get(name, 0) for name in ("damage", "no_damage", "pending", "failed")}
    posts |= {"unread": statuses["unread"]} if "unread" in statuses else {}
    yield "Posts", f"{sum(posts.values()):,}: {_listed(posts)}"
    yield "Located", f"{summary.located:,}"
    if summary.awaiting_streets:
        yield "", pack_hint(summary.event, summary.awaiting_streets)
    yield "Reports", _listed(summary.reports) or f"{posts['damage']:,}"
    for failure in summary.failures:
        yield "Failed", f"{failure.count:,}, such as {failure.example}: {failure.cause}"
    named = {failure.cause for failure in summary.failures}
    yield from (("Plugin", fault) for fault in summary.work.problems.values() if fault not in named)


def _told(change: SheetChange) -> str:
    if not change.is_version:
        return (
            f"{change.file} has little in common with the stored {change.sheet}, so both are kept; "
            f"if it is a version, run it again with --source {shlex.quote(change.sheet)} --replace"
        )
    is_renamed = Path(change.file).name != change.sheet
    told = f"{change.file} is a version of {change.sheet if is_renamed else 'a stored sheet'}"
    gone = "1 row has gone" if change.gone == 1 else f"{change.gone:,} rows have gone"
    if change.held:
        return f"{told}; {gone}, but none is withdrawn until the rejected records are put right"
    if change.withdrawn:
        return f"{told}; {gone}, now withdrawn"
    return f"{told}; {gone}, still mapped until you add --replace" if change.gone else told


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())

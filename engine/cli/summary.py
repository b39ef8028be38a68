"""The summary that ends a run: what was read and understood, and what was found."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from . import common
from .common import console, print_lines
from .pack import pack_hint

if TYPE_CHECKING:
    from damagemap.models import SheetSummary

    from ..core import Engine
    from ..ingest.intake import SheetChange
    from ..pipeline.summary import Summary

LISTED_VERSIONS = 10
LISTED_SHEETS = 20
LISTED_COLUMNS = 30


def print_summary(engine: Engine, summary: Summary) -> None:
    common.name_broken_plugins(engine)
    print_lines(summary_lines(summary))
    url = engine.database.url
    console.print(f"{'Database':<10}{url.host}:{url.port or 5432}/{url.database}", end=" ")
    console.print("(for a GIS: damagemap db url; for the map: damagemap serve)")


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
    if intake.outside:
        have = "1 post has" if intake.outside == 1 else f"{intake.outside:,} posts have"
        yield "", f"{have} coordinates outside the event's area: check their signs and order"
    yield from _sheet_lines(intake.sheets)
    changes = sorted(dict.fromkeys(intake.changes), key=lambda c: (c.is_version, not c.gone))
    yield from (("Version", _describe_version(change)) for change in changes[:LISTED_VERSIONS])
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


def _describe_version(change: SheetChange) -> str:
    if not change.is_version:
        return (
            f"{change.file} has little in common with the stored {change.sheet}, so both are kept; "
            f"if it is a version, run it again with --source {shlex.quote(change.sheet)} --replace"
        )
    is_renamed = Path(change.file).name != change.sheet
    version = f"{change.file} is a version of {change.sheet if is_renamed else 'a stored sheet'}"
    gone = "1 row has gone" if change.gone == 1 else f"{change.gone:,} rows have gone"
    if change.held:
        return f"{version}; {gone}, but none is withdrawn until the rejected records are put right"
    if change.withdrawn:
        return f"{version}; {gone}, now withdrawn"
    return f"{version}; {gone}, still mapped until you add --replace" if change.gone else version


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _sheet_lines(sheets: Sequence[SheetSummary]) -> Iterator[tuple[str, str]]:
    """Sheets that were read alike, as a folder of daily exports is, share their lines."""
    groups: dict[object, list[SheetSummary]] = {}
    for sheet in sheets:
        groups.setdefault((*sheet.fields.items(), sheet.unused, sheet.assumed), []).append(sheet)
    for group in list(groups.values())[:LISTED_SHEETS]:
        yield from _group_lines(group)
    if len(groups) > LISTED_SHEETS:
        yield (
            "",
            f"and {len(groups) - LISTED_SHEETS:,} more kinds of sheet; run one alone to see it",
        )


def _group_lines(group: Sequence[SheetSummary]) -> Iterator[tuple[str, str]]:
    first = group[0]
    name = first.sheet + (f" and {len(group) - 1:,} like it" if group[1:] else "")
    fields = ", ".join(f"{field}={headers}" for field, headers in first.fields.items())
    yield ("Columns", f"{name}: {fields}") if fields else ("File", name)
    if first.unused:
        more = len(first.unused) - LISTED_COLUMNS
        listed = ", ".join(header[:60] for header in first.unused[:LISTED_COLUMNS])
        yield "", f"unused: {listed}" + (f" and {more:,} more" if more > 0 else "")
    if first.assumed:
        yield "", "; ".join(first.assumed)
    if posts := sum(sheet.posts for sheet in group):
        lacking = (
            f"{sum(getattr(sheet, f'without_{part}') for sheet in group):,} without a {part}"
            for part in ("time", "place", "photo")
        )
        yield "", f"of {posts:,} post{'s' * (posts > 1)}, {', '.join(lacking)}"

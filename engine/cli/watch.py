"""`damagemap watch`."""

from __future__ import annotations

from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import common
from .common import console, errors
from .run_options import RunOptions, with_run_options
from .summary import print_summary

if TYPE_CHECKING:
    from ..live.watch import Update


@with_run_options
def watch(
    options: RunOptions,
    folders: Annotated[
        list[Path] | None, typer.Argument(help="Folders that exports and photos are dropped into.")
    ] = None,
    feed: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=QUERY",
            help="A live search, as mastodon=harvey. Repeat it for several. "
            "'damagemap plugins' lists the feeds.",
        ),
    ] = None,
    since: Annotated[
        datetime | None,
        common.time_option("--since", "How far back to go. Default: the event's start, or a day."),
    ] = None,
    budget: Annotated[
        int, typer.Option(min=0, help="The most paid reads for this event, over all its watches.")
    ] = 1000,
    interval: Annotated[
        float, typer.Option(min=0.1, help="Seconds between one search and the next.")
    ] = 60,
    once: Annotated[bool, typer.Option("--once", help="Stop when caught up.")] = False,
) -> None:
    """Keep an event current from live searches and folders, until Ctrl-C."""
    from ..live.watch import watch

    with options.open_engine() as engine:
        engine.save_event(options.event, **options.event_changes(engine))
        updates = watch(
            engine,
            feeds=[(name, query) for name, _, query in (f.partition("=") for f in feed or ())],
            folders=folders or (),
            since=since,
            budget=budget,
            interval_s=interval,
            once=once,
            **options.keywords(),
        )
        last, had_problems = None, False
        with closing(updates), suppress(KeyboardInterrupt):
            for last in updates:
                had_problems |= bool(last.problems)
                _print_update(last)
        if last:
            print_summary(engine, last.summary)
    if had_problems or (last and not last.summary.is_clean):
        raise typer.Exit(common.EXIT_INCOMPLETE)


def _print_update(update: Update) -> None:
    for problem in (*update.problems, *update.summary.work.problems.values()):
        errors.print(problem, style="yellow")
    intake = update.intake
    counts = {"new": intake.stored, "updated": intake.updated, "rejected": intake.rejected}
    counts |= {"gone": intake.gone, "withdrawn": intake.withdrawn, "deleted": intake.deleted}
    if changes := ", ".join(f"{count:,} {name}" for name, count in counts.items() if count):
        reports = update.summary.statuses.get("damage", 0)
        console.print(f"{datetime.now():%H:%M:%S}  {changes}; {reports:,} reports in all")

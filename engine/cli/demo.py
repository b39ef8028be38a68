"""`damagemap demo`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import common
from .common import print_lines
from .summary import print_summary, summary_lines

if TYPE_CHECKING:
    from ..core import Engine
    from ..pipeline.summary import Summary

DATA = Path(__file__).parent.parent / "demo"
POSTS = DATA / "posts.csv"
EVENT = "demo"
SURVEY = "survey.csv"

LANGUAGES = """
    SELECT language, count(*) AS reports FROM damagemap.damage_reports
    WHERE event = :event AND language IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"""
WORST_TOWNS = """
    SELECT rank, name, witnesses, severe FROM damagemap.damage_places
    WHERE event = :event AND kind = 'locality' AND rank IS NOT NULL
    ORDER BY rank, score DESC LIMIT 5"""


def demo(
    show_map: Annotated[
        bool | None,
        typer.Option("--serve/--no-serve", help="End with the map. Default: in a terminal, yes."),
    ] = None,
    database: common.Database = None,
) -> None:
    """Run the whole job on an invented hurricane's posts and field survey, and open the map."""
    common.console.print(
        f"These posts and this survey are invented. Photo credits: {DATA / 'photos/credits.csv'}"
    )
    with common.open_engine(database) as engine:
        _heading("Social-media posts")
        posts = _run_posts(engine)
        print_summary(engine, posts)
        _heading("A field survey, sent in the morning and corrected at noon")
        survey = _run_survey(engine)
        print_lines(line for line in summary_lines(survey) if line[0] in ("Read", "Version"))
        _heading("Results")
        print_lines(_results(engine))
        if not (posts.is_clean and survey.is_clean):
            raise typer.Exit(common.EXIT_INCOMPLETE)
        if sys.stdout.isatty() if show_map is None else show_map:
            from ..web.server import serve

            serve(engine, EVENT, open_browser=True)


def _heading(text: str) -> None:
    common.console.print(f"\n{text}", style="bold")


def _run_posts(engine: Engine) -> Summary:
    with common.progress_bars() as progress:
        return engine.run(
            [POSTS],
            event=EVENT,
            box=common.parse_box("-96.1,29.1,-93.6,30.4"),
            hazards=("flood", "wind"),
            timezone="America/Chicago",
            positions="sender",
            progress=progress,
        )


def _run_survey(engine: Engine) -> Summary:
    # A second demo must not undo the corrections.
    stored = "SELECT 1 FROM damagemap.posts WHERE event = :event AND source = :source"
    if not engine.sql(stored, event=EVENT, source=SURVEY):
        engine.store(EVENT, [DATA / "morning" / SURVEY], trusted=True, keep=["Parcel"])
    return engine.run([DATA / "noon" / SURVEY], event=EVENT, replace=True)


def _results(engine: Engine) -> Iterator[tuple[str, str]]:
    from babel import Locale

    from ..report.page import write_report

    names = Locale("en").languages
    rows = engine.sql(LANGUAGES, event=EVENT)
    yield "Reports", ", ".join(f"{r.reports} {names.get(r.language, r.language)}" for r in rows)
    for number, town in enumerate(engine.sql(WORST_TOWNS, event=EVENT)):
        evidence = f"{town.witnesses} witnesses, {town.severe} severe"
        yield "" if number else "Worst hit", f"{town.rank}. {town.name}: {evidence}"
    briefing = engine.config.home.resolve() / "demo-briefing.html"
    briefing.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_report(engine, briefing, EVENT, title="An invented hurricane")
    yield "Briefing", briefing.as_uri()

"""`damagemap demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from . import common
from .run import print_summary

POSTS = Path(__file__).parent.parent / "demo" / "posts.csv"


def demo(
    show_map: Annotated[
        bool | None,
        typer.Option("--serve/--no-serve", help="End with the map. Default: in a terminal, yes."),
    ] = None,
    database: common.Database = None,
) -> None:
    """Run the whole job on invented posts about a hurricane, and open the map."""
    common.console.print(
        f"These posts are invented. Photo credits: {POSTS.parent}/photos/credits.csv"
    )
    with common.open_engine(database) as engine:
        with common.progress_bars() as progress:
            summary = engine.run(
                [POSTS],
                event="demo",
                box=common.parse_box("-96.1,29.1,-93.6,30.4"),
                hazards=("flood", "wind"),
                timezone="America/Chicago",
                progress=progress,
            )
        print_summary(engine, summary)
        if not summary.is_clean:
            raise typer.Exit(common.EXIT_INCOMPLETE)
        if sys.stdout.isatty() if show_map is None else show_map:
            from ..web.server import serve

            serve(engine, "demo", open_browser=True)

"""`damagemap purge`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from . import common


def purge(
    ids: Annotated[
        list[str] | None, typer.Option("--id", help="A post's source_id. Repeat it for several.")
    ] = None,
    source: Annotated[str | None, typer.Option(help="Only posts from this source.")] = None,
    author: Annotated[str | None, typer.Option(help="An author's handle.")] = None,
    event: Annotated[str | None, typer.Option("--event", "-e", help="An event's name.")] = None,
    older_than: Annotated[
        int | None, typer.Option(min=0, metavar="DAYS", help="Posts written longer ago than this.")
    ] = None,
    yes: common.Yes = False,
    database: common.Database = None,
) -> None:
    """Remove for good the posts that meet all the options, with their findings and photos."""
    before = None if older_than is None else datetime.now(UTC) - timedelta(days=older_than)
    common.confirm("Purged posts cannot be restored or imported again. Go on?", yes)
    with common.open_engine(database) as engine:
        count = engine.purge(ids or (), source=source, author=author, event=event, before=before)
    common.console.print(f"Purged {count:,} posts.")

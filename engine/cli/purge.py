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
    author_of: Annotated[
        str | None,
        typer.Option(metavar="POST", help="The author of the post with this source_id or link."),
    ] = None,
    event: Annotated[str | None, typer.Option("--event", "-e", help="An event's name.")] = None,
    older_than: Annotated[
        int | None,
        typer.Option(min=0, max=36_500, metavar="DAYS", help="Posts written longer ago than this."),
    ] = None,
    yes: common.Yes = False,
    database: common.Database = None,
) -> None:
    """Remove for good the posts that meet all the options, with their findings and photos."""

    def confirm(count: int) -> None:
        warning = "Purged posts cannot be restored or imported again."
        common.confirm(f"Purge {_posts(count)}? {warning}", yes)

    before = None if older_than is None else datetime.now(UTC) - timedelta(days=older_than)
    with common.open_engine(database) as engine:
        count = engine.purge(
            ids or (),
            source=source,
            author=author,
            author_of=author_of,
            event=event,
            before=before,
            confirm=confirm,
        )
    common.console.print(f"Purged {_posts(count)}.")
    if author and not count:
        common.errors.print(
            "Some sources give an account's id and no handle. To find such an author by one of "
            "their posts, use --author-of."
        )


def _posts(count: int) -> str:
    return f"{count:,} post{'s' * (count != 1)}"

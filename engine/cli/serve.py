"""`damagemap serve`."""

from typing import Annotated

import typer

from ..web import DEFAULT_PORT, STREET_TILES
from .common import Database, open_engine


def serve(
    event: Annotated[
        str | None,
        typer.Option("--event", "-e", help="The event to show first. Default: the newest."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=f"Default: {DEFAULT_PORT}, or a free one if in use."),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="DAMAGEMAP_TOKEN",
            help="The secret that visitors need. Default: a random one, kept in the home.",
        ),
    ] = None,
    street_tiles: Annotated[
        str,
        typer.Option(
            envvar="DAMAGEMAP_STREET_TILES",
            metavar="URL",
            help="Where browsers get the street map, or 'none' to show only the outline.",
        ),
    ] = STREET_TILES,
    open_browser: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    database: Database = None,
) -> None:
    """Show the map and its review queue in a browser."""
    from ..web import server

    with open_engine(database) as engine:
        server.serve(
            engine,
            event,
            host=host,
            port=port,
            token=token,
            street_tiles=None if street_tiles == "none" else street_tiles,
            open_browser=open_browser,
        )

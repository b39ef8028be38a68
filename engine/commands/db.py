"""`damagemap db`."""

from pathlib import Path
from typing import Annotated

import typer

from . import common
from .common import console

app = typer.Typer(help="Start, stop, upgrade and share the database.", no_args_is_help=True)


@app.command()
def start(database: common.Database = None) -> None:
    """Install the embedded PostGIS if need be, and start it."""
    with common.open_engine(database) as engine:
        address = engine.database.url
        console.print(f"PostGIS is running at {address.host}:{address.port or 5432}.")


@app.command()
def stop() -> None:
    """Stop the embedded PostGIS. Its data stays."""
    from ..database.embedded import EmbeddedServer

    stopped = EmbeddedServer(common.open_engine().config.home).stop()
    console.print("Stopped." if stopped else "The embedded database is not running.")


@app.command()
def url(database: common.Database = None) -> None:
    """Print the database's URL and, for a GIS's connection form, its parts."""
    with common.open_engine(database) as engine:
        address = engine.database.url.set(drivername="postgresql")
        # The password of the user's own server is theirs already, and is never shown.
        own = engine.config.database_url is not None
    if own:
        address = address.difference_update_query(["password"])
    console.print(address.render_as_string(hide_password=own))
    parts = {
        "Host": address.host,
        "Port": address.port or 5432,
        "Database": address.database,
        "User": address.username,
        "Password": "(your own)" if own else address.password,
        "Layer": "damagemap.damage_reports",
    }
    for name, value in parts.items():
        common.errors.print(f"{name:<10}{value}")


@app.command()
def upgrade(database: common.Database = None) -> None:
    """Bring the schema up to date. Every other command does this too."""
    from ..database import schema

    with common.open_engine(database) as engine:
        console.print(f"The schema is at revision {schema.upgrade(engine.database)}.")


@app.command()
def backup(file: Path, database: common.Database = None) -> None:
    """Save everything in the database to one file."""
    from ..database import backups

    backups.back_up(common.open_engine(database).config, file)
    console.print(f"Saved {file}. Photos are not in it: copy the photo store too.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    database: common.Database = None,
) -> None:
    """Load a backup into a new home or an empty database."""
    from ..database import backups

    backups.restore(common.open_engine(database).config, file)
    console.print("Restored. Roles are not in a backup: make them again with 'db grant'.")

"""`damagemap db`."""

from pathlib import Path
from typing import Annotated

import typer

from . import common
from .common import console, errors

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
    from ..db.embedded import EmbeddedServer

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
        errors.print(f"{name:<10}{value}")


@app.command()
def upgrade(database: common.Database = None) -> None:
    """Bring the schema up to date. Every other command does this too."""
    from ..db import schema

    with common.open_engine(database) as engine:
        console.print(f"The schema is at revision {schema.upgrade(engine.database)}.")


@app.command()
def backup(file: Path, database: common.Database = None) -> None:
    """Save the database to FILE, and the home's photos and trained models to FILE.files."""
    from ..db import backups

    backups.back_up(common.open_engine(database).config, file)
    console.print(f"Saved {file}, with the home's photos and models in {backups.files_of(file)}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    database: common.Database = None,
) -> None:
    """Load a backup into a new home or an empty database."""
    from ..db import backups

    backups.restore(common.open_engine(database).config, file)
    console.print("Restored. Roles are not in a backup: make them again with 'db grant'.")


@app.command()
def grant(
    reader: Annotated[
        str | None, typer.Option(help="The role that reads. Default: DATABASE_reader.")
    ] = None,
    reviewer: Annotated[
        str | None, typer.Option(help="The role that also reviews. Default: DATABASE_reviewer.")
    ] = None,
    new_passwords: Annotated[
        bool, typer.Option("--new-passwords", help="Replace the passwords of roles that exist.")
    ] = False,
    database: common.Database = None,
) -> None:
    """Make a read-only role and a reviewer role, and print how each connects."""
    from .. import api

    with common.open_engine(database) as engine:
        granted = api.grant(engine, reader, reviewer, new_passwords=new_passwords)
    for purpose, role in zip(("Reader", "Reviewer"), granted, strict=True):
        console.print(f"{purpose:<10}{role.url.render_as_string(hide_password=False)}")
        if not role.url.password:
            errors.print(f"{role.name} keeps its password; --new-passwords replaces it.")
    if any(role.url.password for role in granted):
        errors.print("Save the passwords now: they cannot be shown again.")

"""`damagemap db grant`."""

from typing import Annotated

import typer

from . import common
from .common import console, errors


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
    from ..gis import roles

    with common.open_engine(database) as engine:
        granted = roles.grant(engine, reader, reviewer, new_passwords=new_passwords)
    for purpose, role in zip(("Reader", "Reviewer"), granted, strict=True):
        console.print(f"{purpose:<10}{role.url.render_as_string(hide_password=False)}")
        if not role.url.password:
            errors.print(f"{role.name} keeps its password; --new-passwords replaces it.")
    if any(role.url.password for role in granted):
        errors.print("Save the passwords now: they cannot be shown again.")

"""The `damagemap` command."""

import logging
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from ..util import progress
from ..util.gc_tuning import infrequent_gc
from . import db, load
from .common import errors, setup_bar

# Each is a function in the module of its name.
COMMANDS = """
    demo run assess sql serve report export event prepare train evaluate plugins new_hazard purge
    watch worker
"""

app = typer.Typer(
    name="damagemap",
    help="Turn social-media posts and photos into a map of disaster damage, in PostGIS.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback's local variables would show passwords and keys.
    pretty_exceptions_enable=False,
)
for name in COMMANDS.split():
    app.command()(getattr(import_module(f".{name}", __package__), name))
app.add_typer(db.app, name="db")
app.add_typer(load.app, name="load")


@infrequent_gc()
def main(arguments: Sequence[str] | None = None) -> None:
    # Whatever retries says why in its own words, and the library's line says nothing.
    logging.getLogger("stamina").setLevel(logging.ERROR)
    progress.setup_display = setup_bar
    try:
        app(arguments, prog_name="damagemap")
    except Exception as error:
        if (message := _for_the_user(error)) is None:
            raise
        errors.print(f"Error: {message}", style="red")
        sys.exit(1)


def _for_the_user(error: Exception) -> str | None:
    """What went wrong, unless it is a fault in the program, which keeps its traceback."""
    import psycopg

    from ..util.errors import DamagemapError

    if isinstance(error, DamagemapError | OSError):
        return str(error)
    cause = getattr(error, "orig", error)
    if isinstance(cause, psycopg.OperationalError | psycopg.errors.InsufficientPrivilege):
        return (
            f"The database stopped the work: {str(cause).splitlines()[0]}. Nothing stored is lost."
        )
    return None

"""The `damagemap` command."""

import logging
import sys
from collections.abc import Sequence

import typer

from ..garbage import seldom_collecting
from . import (
    assess,
    db,
    demo,
    evaluate,
    event,
    export,
    grant,
    load,
    new_hazard,
    plugins,
    prepare,
    purge,
    report,
    run,
    serve,
    sql,
    train,
    watch,
    worker,
)
from .common import errors

app = typer.Typer(
    name="damagemap",
    help="Turn social-media posts and photos into a map of disaster damage, in PostGIS.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback's local variables would show passwords and keys.
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(run.run)
app.command()(assess.assess)
app.command()(sql.sql)
app.command()(serve.serve)
app.command()(report.report)
app.command()(export.export)
app.command()(event.event)
app.command()(prepare.prepare)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(plugins.plugins)
app.command()(new_hazard.new_hazard)
app.command()(purge.purge)
app.command()(watch.watch)
app.command()(worker.worker)
db.app.command()(grant.grant)
app.add_typer(db.app, name="db")
app.add_typer(load.app, name="load")


@seldom_collecting()
def main(arguments: Sequence[str] | None = None) -> None:
    # Whatever retries says why in its own words, and the library's line says nothing.
    logging.getLogger("stamina").setLevel(logging.ERROR)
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

    from ..errors import DamagemapError

    if isinstance(error, DamagemapError | OSError):
        return str(error)
    cause = getattr(error, "orig", error)
    if isinstance(cause, psycopg.OperationalError | psycopg.errors.InsufficientPrivilege):
        return (
            f"The database stopped the work: {str(cause).splitlines()[0]}. Nothing stored is lost."
        )
    return None

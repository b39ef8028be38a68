"""`damagemap sql`."""

import csv
import json
import sys
from typing import Annotated

import typer

from . import common


def sql(
    query: Annotated[str, typer.Argument(help="The statement, or - to read it from the input.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    database: common.Database = None,
) -> None:
    """Run SQL on the database, and print the rows."""
    from rich import box
    from rich.table import Table

    from ..db.user_sql import query_rows
    from ..util.spreadsheets import escape_formula

    statement = sys.stdin.read() if query == "-" else query
    with common.open_engine(database) as engine, query_rows(engine.database, statement, {}) as rows:
        if not rows.returns_rows:
            common.errors.print(f"Done; {max(rows.rowcount, 0):,} rows changed.")
        elif as_csv:
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(rows.keys())
            writer.writerows(map(escape_formula, map(_plain, row)) for row in rows)
        else:
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for name in rows.keys():  # noqa: SIM118
                table.add_column(name, overflow="fold")
            for row in rows:
                table.add_row(*("" if value is None else str(_plain(value)) for value in row))
            # A pipe has no width, and whoever reads it wants each row on one line.
            common.PlainConsole(width=None if common.console.is_terminal else 10**6).print(table)


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return value.hex() if isinstance(value, bytes) else value

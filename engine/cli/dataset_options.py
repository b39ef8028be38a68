"""The options with which `train` and `evaluate` choose rows."""

from pathlib import Path
from typing import Annotated

import typer

Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=A,B", help="Only rows with one of these values; != for the rest."),
]
Sample = Annotated[int | None, typer.Option(min=1, help="At most this many rows, at random.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides every random choice.")]
HoldOut = Annotated[
    list[str] | None,
    typer.Option(metavar="EVENT", help="Validate on this event or source; 'none' on nothing."),
]
LabelSheet = Annotated[
    Path | None, typer.Option(help="Use this sheet's labels, by id, and only the rows that it has.")
]

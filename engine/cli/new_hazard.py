"""`damagemap new-hazard`."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from .common import open_engine


def new_hazard(
    name: Annotated[str, typer.Argument(help="Such as hail or volcanic_ash.")],
    folder: Annotated[
        Path | None, typer.Option(help="Where to write it.", show_default="damagemap-NAME")
    ] = None,
) -> None:
    """Write a small package that adds a hazard."""
    from ..plugin import scaffold

    with open_engine() as engine:
        file = scaffold.new_hazard(engine.registry, name, folder)
    # The package must land in this environment, which `pipx` and `uv tool` keep off the PATH.
    python = shlex.quote(sys.executable)
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    typer.echo(
        f"Wrote {file.parent}. Next:\n"
        f"  1. Describe the hazard in {file}\n"
        f"  2. {pip} -e {shlex.quote(str(file.parent.absolute()))}\n"
        "  3. damagemap run --event NAME"
    )

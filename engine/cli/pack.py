"""What `load pack`, `prepare` and `run` say and do about area packs."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from . import common

if TYPE_CHECKING:
    from damagemap.models import Event

    from ..core import Engine

Limit = Annotated[
    str | None,
    typer.Option(metavar="SIZE", help="The most that the pack may download. Default: 1GB."),
]


def load_and_report(engine: Engine, event: str, area: str | None, limit: str | None) -> None:
    from pydantic import ByteSize, TypeAdapter

    from ..api import PACK_LIMIT_BYTES, load_pack

    try:
        limit_bytes = TypeAdapter(ByteSize).validate_python(limit or PACK_LIMIT_BYTES)
    except ValueError as error:
        raise typer.BadParameter("give a size such as 2GB", param_hint="--limit") from error
    if area is not None:
        engine.save_event(event, **common.event_changes(engine, event, area))
    with common.progress_bars() as progress:
        pack = load_pack(engine, event, limit_bytes=limit_bytes, progress=progress)
    sizes = [ByteSize(each).human_readable(True, " ") for each in (pack.size_bytes, limit_bytes)]
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in pack.counts.items())
    lines = {
        "Fetched": "{}, of a limit of {}".format(*sizes),
        "Loaded": kinds,
        "Credits": "; ".join(pack.credits),
        "Located": f"{pack.located:,} posts, {pack.on_streets:,} to a street or better",
    }
    common.print_lines(lines.items())
    for fault in pack.problems:
        common.errors.print(fault, style="yellow")


def pack_hint(event: Event, posts: int) -> str:
    command = f"damagemap load pack --event {shlex.quote(event.name)}"
    area = "" if event.box else ' --area "COUNTY OR CITY"'
    return f"No streets are loaded, and one is named in {posts:,} of the posts: {command}{area}"

"""`damagemap event`."""

from typing import Annotated

import typer

from . import common


def event(
    name: Annotated[str | None, typer.Argument(help="The event to show, create or change.")] = None,
    bbox: common.BoundingBox = None,
    hazard: common.Hazards = None,
    timezone: common.Timezone = None,
    start: common.Start = None,
    end: common.End = None,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Its new name.")] = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Remove it. Its posts can be imported again.")
    ] = False,
    yes: common.Yes = False,
    database: common.Database = None,
) -> None:
    """List the events, or change one. '--hazard all' lifts a limit on its hazards."""
    options = (bbox, hazard, timezone, start, end)
    changing = any(value is not None for value in options)
    if name is None and (changing or delete or rename is not None):
        raise typer.BadParameter("name the event to change")
    if delete and (changing or rename is not None):
        raise typer.BadParameter("--delete goes with no other change")
    with common.open_engine(database) as engine:
        if name is None:
            events = engine.events()
        elif delete:
            engine.event(name)
            common.confirm(f"Delete {name!r} with its posts, reviews and layers?", yes)
            common.console.print(f"Deleted {name!r} and its {engine.delete_event(name):,} posts.")
            return
        else:
            changes = common.event_changes(engine, name, *options)
            name = name if rename is None else engine.rename_event(name, rename).name
            events = [engine.save_event(name, **changes) if changing else engine.event(name)]
    for each in events:
        period = [
            at.astimezone(each.timezone) if at else "?" for at in (each.starts_at, each.ends_at)
        ]
        common.console.print(each.name, style="bold")
        common.console.print(
            f"  Area      {','.join(map(str, each.box.edges)) if each.box else 'anywhere'}\n"
            f"  Hazards   {', '.join(each.hazards) or 'all'}\n"
            f"  Period    {period[0]} to {period[1]}\n"
            f"  Time zone {each.timezone}"
        )
    if changing:
        common.console.print("The next run on this event applies the change to its posts.")
    elif not events:
        common.console.print("There are no events yet.")

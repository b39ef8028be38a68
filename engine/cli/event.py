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
    database: common.Database = None,
) -> None:
    """List the events, or change one. '--hazard all' lifts a limit on its hazards."""
    hazards = common.split_commas(hazard)
    changes = {
        "box": common.parse_box(bbox),
        "hazards": [] if hazards == ["all"] else hazards or None,
        "timezone": timezone,
        "starts_at": start,
        "ends_at": end,
    }
    changing = any(value is not None for value in changes.values())
    if changing and name is None:
        raise typer.BadParameter("name the event to change")
    with common.open_engine(database) as engine:
        if name is None:
            events = engine.events()
        else:
            events = [engine.save_event(name, **changes) if changing else engine.event(name)]
    for each in events:
        period = [
            at.astimezone(each.timezone) if at else "?" for at in (each.starts_at, each.ends_at)
        ]
        common.console.print(common.printable(each.name), style="bold")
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

"""What the commands share. Like them, it imports nothing heavy until it is called."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.console import Console

from ..util.progress import Progress

if TYPE_CHECKING:
    from rich.text import Text

    from damagemap.models import Box

    from ..core import Engine
    from ..plugin.places import NamedPlace


class PlainConsole(Console):
    """Shows text as text: without markup, or the control characters that a terminal would obey."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, **options)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), **options)


console = PlainConsole(soft_wrap=True)
errors = PlainConsole(soft_wrap=True, stderr=True)

# The job was done, but some records were set aside or some posts failed.
EXIT_INCOMPLETE = 3

Database = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        help="A PostGIS server. Default: DAMAGEMAP_DATABASE_URL, or else the embedded one.",
    ),
]
Analyzers = Annotated[
    list[str] | None,
    typer.Option("--analyzer", "-a", help="Use only this analyzer. Repeat it for several."),
]
Profile = Annotated[
    str | None,
    typer.Option(help="A named set of analyzers: 'default', or 'paper' for the papers' methods."),
]
BoundingBox = Annotated[
    str | None,
    typer.Option(
        "--area",
        "--bbox",
        metavar="AREA",
        help='The event\'s area: a name, as "Harris County, TX", or W,S,E,N in degrees.',
    ),
]
Hazards = Annotated[
    list[str] | None,
    typer.Option("--hazard", help="A hazard of the event, or 'all'. Repeat it for several."),
]
Timezone = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE",
        help="The zone of the event's days and of times written without one. "
        "Default: that of a named --area, or else UTC.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=HEADER", help="Where a sheet keeps a field, as text=Body."),
]
Source = Annotated[
    str | None, typer.Option(metavar="NAME", help="These files are versions of one sheet.")
]
Replace = Annotated[
    bool, typer.Option("--replace", help="Withdraw the rows that this version no longer has.")
]
Trusted = Annotated[
    bool | None,
    typer.Option(help="Field data: each row is a confirmed report, and its own grade stands."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Store, show and export a column. Repeat it for several."),
]
Positions = Annotated[
    Literal["sender", "scene"] | None,
    typer.Option(help="What the coordinates mark. Default: the scene, but for social media."),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Offline = Annotated[
    bool, typer.Option("--offline", help="Fetch no photo links, and leave them pending.")
]
AllowPrivateHosts = Annotated[
    bool, typer.Option("--allow-private-hosts", help="Let photo links reach private addresses.")
]
AllowOutsideFiles = Annotated[
    bool, typer.Option("--allow-outside-files", help="Let photo paths leave the input's folder.")
]


def time_option(name: str, help: str) -> Any:
    return typer.Option(name, parser=datetime.fromisoformat, metavar="TIME", help=help)


Start = Annotated[
    datetime | None,
    time_option(
        "--start", "When the event began, as 2017-08-25T18:00. Earlier photos are flagged."
    ),
]
End = Annotated[datetime | None, time_option("--end", "When the event ended.")]


def open_engine(database: str | None = None, **settings: Any) -> Engine:
    """An engine with the options that were given."""
    from ..core import Engine

    given = {"database_url": database, **settings}
    return Engine(**{name: value for name, value in given.items() if value})


def name_broken_plugins(engine: Engine) -> None:
    registry = engine.registry
    # Checking that every setting has a plugin means loading them all.
    for problem in registry.problems() if engine.config.plugins else registry.failures:
        errors.print(str(problem), style="yellow")


def parse_box(text: str | None) -> Box | None:
    return _parse_area(text)[0]


def event_changes(
    engine: Engine,
    event: str,
    area: str | None,
    hazard: list[str] | None = None,
    timezone: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
) -> dict[str, Any]:
    """The options as fields of `Event`. A new event in a named place takes that place's zone."""
    from damagemap.models import Point

    from ..util.zones import zone_at

    box, place = _parse_area(area)
    if place and timezone is None and all(each.name != event for each in engine.events()):
        timezone = zone_at(Point(longitude=place.longitude, latitude=place.latitude)).key
        errors.print(f"The event's time zone is {timezone}.")
    named = split_commas(hazard)
    hazards = [] if named == ["all"] else named or None
    return {
        "box": box,
        "hazards": hazards,
        "timezone": timezone,
        "starts_at": start,
        "ends_at": end,
    }


def _parse_area(text: str | None) -> tuple[Box | None, NamedPlace | None]:
    """Four numbers, or the name of a place, which is then shown as it was understood."""
    from damagemap.models import Box

    from ..places.area_names import find_place
    from ..util.errors import DamagemapError, describe

    if text is None:
        return None, None
    try:
        if not re.search(r"[^\W\d]{2}", text):
            return Box.parse(text), None
        place = find_place(open_engine().registry.place_sources.values(), text)
    except (ValueError, DamagemapError) as error:
        raise typer.BadParameter(describe(error), param_hint="--area or --bbox") from error
    edges = ",".join(map(str, place.box.edges))
    errors.print(f"The area is the box around {place.label} ({place.kind}): {edges}")
    return place.box, place


def parse_pairs(pairs: list[str] | None, option: str, form: str) -> dict[str, str]:
    if malformed := [each for each in pairs or () if "=" not in each]:
        raise typer.BadParameter(f"{malformed[0]!r} is not {form}", param_hint=option)
    return dict(each.split("=", 1) for each in pairs or ())


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    return parse_pairs(pairs, "--column", "FIELD=HEADER")


def parse_keep(headers: list[str] | None) -> list[str] | None:
    """An empty header keeps nothing, and no header keeps what the sheet did."""
    return [header for header in headers if header] if headers else None


def confirm(question: str, yes: bool) -> None:
    """Ask before removing anything, wherever the output goes. No answer is a no."""
    from ..util.errors import DamagemapError

    if not yes:
        try:
            typer.confirm(question, abort=True)
        except (typer.Abort, OSError):
            raise DamagemapError("Nothing was removed. To go on unasked, add --yes.") from None


def split_commas(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    for label, line in lines:
        console.print(f"{label:<10}{line}")


@contextmanager
def progress_bars(prefix: str = "") -> Iterator[Progress]:
    from rich import progress

    columns = (*progress.Progress.get_default_columns()[:2], progress.MofNCompleteColumn())
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(step: str, done: int, total: int | None) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(prefix + step, total=total)
            bars.update(tasks[step], completed=done, total=total)

        yield show


def setup_bar(step: str) -> AbstractContextManager[Progress]:
    """A row below any other bars. A log gets one line."""
    if not errors.is_terminal:
        errors.print(f"{step.removesuffix(' (MB)')}, which happens once.")
    return progress_bars("First run: ")

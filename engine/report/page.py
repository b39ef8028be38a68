"""Gathers an event's situation and writes the page."""

from datetime import UTC, datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection

from damagemap.models import Event

from ..core import Engine
from ..queries.demo import is_invented
from ..queries.overview import hazard_colours
from ..queries.redaction import public_link, strip_handles
from ..queries.scope import Scope, resolve_scope
from ..util.atomic import atomic_path
from ..util.errors import DamagemapError
from ..util.periods import Time
from . import counts, leads, places, summary, wording
from .svg_map import MapBuilder


def write_report(
    engine: Engine,
    path: str | PathLike[str],
    event: str | None = None,
    *,
    since: Time | str | None = None,
    until: Time | str | None = None,
    area: str | None = None,
    title: str | None = None,
) -> None:
    """Write the situation report, without handles. `event` may be left out if there is only one."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise DamagemapError(f"{path}: the report is a web page, so end its name in .html.")
    if not path.parent.is_dir():
        raise DamagemapError(f"{path.parent}: no such folder.")
    chosen = _the_event(engine, event)
    problems = [str(fault) for fault in engine.aggregate(chosen)]
    # One snapshot, so that the figures agree while a run is adding to them.
    with engine.database.connect().execution_options(isolation_level="REPEATABLE READ") as snapshot:
        sources = engine.registry.place_sources.values()
        scope = resolve_scope(snapshot, chosen, since, until, area, sources)
        situation = _situation(engine, snapshot, scope)
    page = _render(scope, title=title or chosen.name, problems=problems, **situation)
    with atomic_path(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _the_event(engine: Engine, name: str | None) -> Event:
    if name is not None:
        return engine.event(name)
    events = engine.events()
    if len(events) != 1:
        names = ", ".join(event.name for event in events) or "there are none yet"
        raise DamagemapError(f"Name the event with --event: {names}.")
    return events[0]


def _situation(engine: Engine, connection: Connection, scope: Scope) -> dict[str, Any]:
    totals = counts.totals(connection, scope)
    named = places.damage_places(connection, scope)
    silent = places.silent_places(connection, scope, named)
    calls, calls_left_out = leads.calls_for_help(connection, scope)
    incidents = leads.top_incidents(connection, scope, engine.photo_store, calls)
    sentences = {"Worst": [*summary.worst(named)] if totals["reports"] else []}
    if scope.since or totals["newest"]:
        changes = places.changes(connection, scope, named)
        sentences["Change"] = [*summary.changed(changes, is_chosen=bool(scope.since))]
    sentences |= {"Help": [*summary.help_needed(calls)], "Silent": [*summary.silence(silent)]}
    return {
        "is_invented": is_invented(connection, scope.event.name),
        "overall": summary.overall(totals, is_area=bool(scope.area)),
        "sentences": sentences,
        "counts": totals,
        "calls": calls,
        "calls_left_out": calls_left_out,
        "places": named,
        "silent": silent,
        "area_sets": places.area_sets(connection, scope),
        "lifelines": places.lifelines(connection, scope, named),
        "grades": places.grades(connection, scope),
        "incidents": incidents,
        "panels": MapBuilder(connection, scope, named, silent, incidents).draw(),
        "over_time": counts.over_time(connection, scope),
        "colours": hazard_colours(connection),
        "credits": engine.credits(scope.event.name),
    }


def _render(scope: Scope, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        **{name: getattr(wording, name) for name in ("depth", "distance", "kinds", "listed")},
        "counted": wording.count,
        "local": partial(wording.local, scope.event.timezone),
        "number": "{:,}".format,
        "public_link": public_link,
        "strip_handles": strip_handles,
    }
    return pages.get_template("page.html").render(scope=scope, now=datetime.now(UTC), **values)

"""Gathers an event's situation and writes the page."""

from base64 import b64encode
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sqlalchemy import Connection

from damagemap.models import Event

from ..core import Engine
from ..queries import overview
from ..queries.evidence import photo_jpeg, post_details
from ..queries.filters import Filters
from ..queries.post_lists import Listing, list_posts
from ..queries.redaction import public_link, strip_handles
from ..queries.rows import rows
from ..queries.shaded_layers import shaded_layers
from ..queries.timeline import timeline
from ..util.errors import DamagemapError, NotFoundError
from .svg_map import draw

INCIDENTS = 10
UNPLACED_CALLS = 10
PHOTO_SIDE = 480

_BREAKDOWN = """
    SELECT name, count(*) AS reports
    FROM damagemap.damage_reports, string_to_table(coalesce({column}, 'unknown'), ',') name
    WHERE event = :event GROUP BY name ORDER BY name = 'unknown', reports DESC, name"""
_GRADES = """
    SELECT fema_grade AS name, count(*) AS reports
    FROM damagemap.damage_reports
    WHERE event = :event AND fema_grade IS NOT NULL GROUP BY 1 ORDER BY reports DESC, 1"""


def write_report(engine: Engine, path: str | PathLike[str], event: str | None = None) -> None:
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
        situation = _situation(engine, snapshot, chosen)
    path.write_text(_render(chosen, problems=problems, **situation), encoding="utf-8")


def _the_event(engine: Engine, name: str | None) -> Event:
    if name is not None:
        return engine.event(name)
    events = engine.events()
    if len(events) != 1:
        names = ", ".join(event.name for event in events) or "there are none yet"
        raise DamagemapError(f"Name the event with --event: {names}.")
    return events[0]


def _situation(engine: Engine, connection: Connection, event: Event) -> dict[str, Any]:
    incidents = overview.top_incidents(connection, event.name, INCIDENTS)
    bounds = overview.first_view(connection, event)
    shading = next(iter(shaded_layers(connection, engine.registry.aggregators, event.name)), None)
    columns = {"Hazard": "hazards", "Severity": "severity", "Kind of damage": "damage_types"}
    queries = {title: _BREAKDOWN.format(column=column) for title, column in columns.items()}
    calls = Listing(
        event=event.name, queue="unpinned", flag=["needs_help"], limit=UNPLACED_CALLS + 1
    )
    return {
        "credits": engine.credits(event.name),
        "counts": overview.count_posts(connection, event.name),
        "colours": overview.hazard_colours(connection),
        "map": bounds and draw(connection, event.name, bounds, incidents, shading),
        "shading": shading,
        "timeline": timeline(connection, Filters(event=event.name), event.timezone),
        "breakdowns": {
            title: rows(connection, query, event=event.name)
            for title, query in (queries | {"FEMA grade, by reviewers": _GRADES}).items()
        },
        "incidents": [
            dict(each) | _illustration(engine, connection, event.name, each) for each in incidents
        ],
        "calls": [post_details(connection, row.id) for row in list_posts(connection, calls)],
        "most_calls": UNPLACED_CALLS,
    }


def _illustration(
    engine: Engine, connection: Connection, event: str, incident: overview.Incident
) -> dict[str, Any]:
    """The incident's most urgent report, its best, and its best with a photo of the damage."""
    query = """
        SELECT o.post_id, o.photo_id
        FROM damagemap.incidents i, string_to_table(i.report_ids, ',') member
        JOIN damagemap.outcomes o ON o.post_id = member::integer
        JOIN damagemap.photos ph ON ph.id = o.photo_id AND NOT ph.evicted
        WHERE i.id = :id AND o.status = 'damage' AND EXISTS (
            SELECT FROM damagemap.findings f
            WHERE f.photo_id = ph.id AND f.severity IS DISTINCT FROM 'none')
        ORDER BY strpos(o.flags, 'old_photo') > 0 IS TRUE, o.review NULLS LAST,
                 o.probability DESC NULLS LAST, o.post_id
        LIMIT 1"""
    most_urgent = list_posts(connection, Listing(event=event, incident=incident.id, limit=1))
    shown, photo = [*(row.id for row in most_urgent), incident.top_report_id], None
    for row in rows(connection, query, id=incident.id):
        try:
            photo = b64encode(
                photo_jpeg(connection, engine.photo_store, row["photo_id"], PHOTO_SIDE)
            ).decode()
        except NotFoundError:
            break
        shown.append(row["post_id"])
    return {"posts": [post_details(connection, id) for id in dict.fromkeys(shown)], "photo": photo}


def _render(event: Event, **values: Any) -> str:
    def local(moment: datetime, pattern: str = "%b %H:%M") -> str:
        moment = moment.astimezone(event.timezone)
        return f"{moment.day} {moment:{pattern}}"

    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "local": local,
        "number": "{:,}".format,
        "public_link": public_link,
        "strip_handles": strip_handles,
    }
    return pages.get_template("page.html").render(event=event, now=datetime.now(UTC), **values)

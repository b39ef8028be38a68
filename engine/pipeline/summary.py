"""Where an event stands after a run."""

from dataclasses import dataclass

import sqlalchemy
from sqlalchemy import text

from damagemap.models import Event, Rejected

from ..ingest.intake import Intake
from ..places.gazetteer import open_gazetteer
from .analyze import Work

LISTED = 5
STATUSES = text("""
    SELECT status, count(*), count(location_method) FROM damagemap.post_results
    WHERE event = :event GROUP BY status
""")
REPORTS = text("""
    SELECT kind, count(*) AS reports FROM damagemap.damage_reports,
        unnest(string_to_array(concat_ws(',', hazards, damage_types), ',')) kind
    WHERE event = :event GROUP BY kind ORDER BY count(*) DESC, kind
""")
FAILURES = text("""
    SELECT cause, count(*), min(coalesce(link, source || ' ' || source_id))
    FROM damagemap.failures WHERE event = :event GROUP BY cause ORDER BY 2 DESC, 1 LIMIT :listed
""")
REJECTED = text("""
    SELECT file, place, cause FROM damagemap.rejected_records
    WHERE event = :event AND file = ANY (CAST(:files AS text[]))
    ORDER BY file, length(place), place LIMIT :listed
""")
UNPLACED = text("SELECT count(unplaced_address) FROM damagemap.posts WHERE event = :event")


@dataclass(frozen=True)
class Failure:
    cause: str
    count: int
    example: str


@dataclass(frozen=True)
class Summary:
    event: Event
    intake: Intake
    work: Work
    statuses: dict[str, int]
    """All the event's posts, by status."""
    located: int
    reports: dict[str, int]
    """By hazard and by damage type. A report can have several."""
    failures: list[Failure]
    """The commonest causes. `damagemap.failures` has every case."""
    rejected: list[Rejected]
    """The first few. `damagemap.rejected_records` has them all."""
    awaiting_streets: int = 0
    """How many posts name a street, while no pack or gazetteer is loaded for the event."""
    is_event_kept: bool = True
    """A run that finds no post makes no event."""

    @property
    def is_clean(self) -> bool:
        """Whether every record was taken in and no post or plugin failed."""
        return not (self.intake.rejected or self.work.problems or self.statuses.get("failed"))


def summarize(database: sqlalchemy.Engine, event: Event, intake: Intake, work: Work) -> Summary:
    given = {"event": event.name, "listed": LISTED, "files": list(set(intake.rejected_files))}
    has_streets = open_gazetteer(database, event.box) is not None
    with database.connect() as connection:
        statuses = connection.execute(STATUSES, given).all()
        return Summary(
            event,
            intake,
            work,
            statuses={status: count for status, count, _ in statuses},
            located=sum(located for *_, located in statuses),
            reports={row.kind: row.reports for row in connection.execute(REPORTS, given)},
            failures=[Failure(*row) for row in connection.execute(FAILURES, given)],
            rejected=[Rejected(**row) for row in connection.execute(REJECTED, given).mappings()],
            awaiting_streets=0 if has_streets else connection.execute(UNPLACED, given).scalar_one(),
        )

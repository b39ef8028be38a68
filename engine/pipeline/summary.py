"""Where an event stands after a run."""

from dataclasses import dataclass

import sqlalchemy
from sqlalchemy import text

from damagemap.models import Event, Rejected

from ..db.counts import event_counts
from ..ingest.intake import Intake
from ..places.gazetteer import open_gazetteer
from .analyze import Work

LISTED = 5
FAILURES = text("""
    SELECT cause, count(*), min(coalesce(link, source || ' ' || source_id))
    FROM damagemap.failures WHERE event = :event GROUP BY cause ORDER BY 2 DESC, 1 LIMIT :listed
""")
REJECTED = text("""
    SELECT file, place, cause FROM damagemap.rejected_records
    WHERE event = :event AND file = ANY (CAST(:files AS text[]))
    ORDER BY file, length(place), place LIMIT :listed
""")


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
        counts = event_counts(connection, event.name)
        return Summary(
            event,
            intake,
            work,
            statuses=counts.statuses,
            located=counts.located,
            reports=counts.reports,
            failures=[Failure(*row) for row in connection.execute(FAILURES, given)],
            rejected=[Rejected(**row) for row in connection.execute(REJECTED, given).mappings()],
            awaiting_streets=0 if has_streets else counts.unplaced_addresses,
        )

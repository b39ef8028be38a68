"""An event's totals, from the running counts that triggers keep."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, text

# One statement, so that both tables are seen at one moment.
COUNTS = text("""
    SELECT o.*, p.*
    FROM (
        SELECT coalesce(sum(posts), 0) AS total,
               coalesce(sum(posts) FILTER (WHERE location_method IS NOT NULL), 0) AS located,
               coalesce(sum(posts) FILTER (WHERE has_unplaced_address), 0) AS unplaced
        FROM damagemap.post_counts WHERE event = :event
    ) p LEFT JOIN damagemap.outcome_counts o
        ON event_id = (SELECT id FROM damagemap.events WHERE name = :event)
""")


@dataclass(frozen=True)
class EventCounts:
    posts: int
    located: int
    unplaced_addresses: int
    statuses: dict[str, int]
    rejected: int
    reports: dict[str, int]
    """By hazard and by damage type, the commonest first."""
    languages: list[str]
    """Of the reports and the unread posts."""
    updated_at: datetime | None


def event_counts(connection: Connection, event: str) -> EventCounts:
    rows = connection.execute(COUNTS, {"event": event}).all()
    groups = [row for row in rows if row.status]
    statuses, reports = Counter[str](), Counter[str]()
    for group in groups:
        statuses[group.status] += group.posts
        for kind in filter(None, f"{group.hazards or ''},{group.damage_types or ''}".split(",")):
            reports[kind] += group.posts
    statuses["pending"] += rows[0].total - statuses.total()
    languages = {group.language for group in groups if group.status in ("damage", "unread")}
    return EventCounts(
        posts=rows[0].total,
        located=rows[0].located,
        unplaced_addresses=rows[0].unplaced,
        statuses=dict(+statuses),
        rejected=sum(group.posts for group in groups if group.review == "rejected"),
        reports=dict(sorted(reports.items(), key=lambda pair: (-pair[1], pair[0]))),
        languages=sorted(languages - {None}),
        updated_at=max((group.merged_at for group in groups), default=None),
    )

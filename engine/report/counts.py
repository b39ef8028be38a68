"""The report's totals, what they leave out, and their course over time."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from ..queries.scope import Scope
from ..queries.timeline import BIN, Timeline, binned

IS_OUTSIDE = """damagemap.lies_outside(
    (SELECT area FROM damagemap.events WHERE id = :event_id), longitude, latitude, radius_m)"""
REPORTS = f"(SELECT * FROM damagemap.layer_posts WHERE is_report AND NOT {IS_OUTSIDE}) report"
MOST_TICKS = 5

_POSTS = """
    SELECT count(*) AS posts, min(created_at) AS oldest,
           max(created_at) FILTER (WHERE created_at < now()) AS newest,
           count(*) FILTER (WHERE is_report) AS all_reports
    FROM damagemap.layer_posts"""
_REPORTS = f"""
    SELECT count(*) AS reports, count(*) FILTER (WHERE weight = 1) AS first_hand,
           count(*) FILTER (WHERE severity = 'severe') AS severe,
           count(*) FILTER (WHERE casualties) AS casualties,
           count(*) FILTER (WHERE is_confirmed) AS confirmed,
           count(*) FILTER (WHERE radius_m IS NULL) AS unlocated,
           count(*) FILTER (WHERE created_at IS NULL) AS undated,
           count(*) FILTER (WHERE radius_m >= 0 AND coalesce(locality_key, county_key) IS NULL)
               AS regional
    FROM {REPORTS}"""
_UNANALYZED = """
    SELECT coalesce((SELECT status FROM damagemap.outcomes WHERE post_id = id), 'pending')
               AS status, count(*)
    FROM damagemap.layer_posts WHERE NOT is_analyzed GROUP BY 1"""
_REJECTED = """
    SELECT count(*) AS rejected
    FROM damagemap.reviews,
         LATERAL (SELECT FROM damagemap.layer_posts WHERE id = post_id OFFSET 0) p
    WHERE verdict = 'rejected'"""
_NAMED = f"""
    SELECT name, sum(reports) AS reports
    FROM (SELECT {{0}} AS names, count(*) AS reports FROM {REPORTS} GROUP BY 1) alike,
         string_to_table(names, ',') name
    GROUP BY name ORDER BY reports DESC, name"""
_OVER_TIME = f"""
    SELECT {BIN} AS at, count(*) AS all, count(*) AS reports,
           count(*) FILTER (WHERE severity = 'severe') AS severe
    FROM {REPORTS} GROUP BY 1 ORDER BY 1"""


def count_reports(connection: Connection, scope: Scope) -> dict[str, int]:
    return dict(scope.rows(connection, _REPORTS)[0])


def totals(connection: Connection, scope: Scope) -> dict[str, Any]:
    """Reports outside the event's area count only in `outside`."""
    counts: dict[str, Any] = {"pending": 0, "failed": 0, "unread": 0}
    counts |= {row["status"]: row["count"] for row in scope.rows(connection, _UNANALYZED)}
    counts |= {**scope.rows(connection, _POSTS)[0], **scope.rows(connection, _REJECTED)[0]}
    counts |= count_reports(connection, scope)
    counts["outside"] = counts["all_reports"] - counts["reports"]
    # What cannot be tested against the period or the area may still belong in it.
    if scope.since or scope.until:
        always = replace(scope, since=None, until=None)
        counts["undated"] = count_reports(connection, always)["undated"]
    if scope.area:
        everywhere = count_reports(connection, scope.everywhere())
        counts |= {name: everywhere[name] for name in ("unlocated", "regional")}
    for column in ("hazards", "damage_types"):
        counts[column] = scope.rows(connection, _NAMED.format(column))
    return counts


def over_time(connection: Connection, scope: Scope) -> tuple[Timeline, dict[int, str]]:
    """The bars, and the time format of each that gets a label. A day is labelled at its start."""
    zone = scope.event.timezone
    timeline = binned(scope.rows(connection, _OVER_TIME), zone)
    hours = [bar.since.astimezone(zone).hour for bar in timeline.bars]
    ticks, pattern = [index for index, hour in enumerate(hours) if hour == 0], "%b"
    if len(ticks) < 2 and timeline.hours_per_bar < 24:
        ticks, pattern = list(range(len(hours))), "%b %H:%M"
    most = MOST_TICKS if pattern == "%b" else 3
    return timeline, dict.fromkeys(ticks[:: -(-len(ticks) // most) or 1], pattern)

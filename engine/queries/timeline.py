"""Reports over time, in bars that start on round hours of the event's zone."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from sqlalchemy import Connection, RowMapping

from .filters import Filters
from .rows import rows

MAX_BARS = 80
HOURS_PER_BAR = [1, 3, 6, 12, 24, *(24 * 7 * 2**doubling for doubling in range(14))]
BIN = """CASE WHEN created_at BETWEEN '1900-01-01' AND '2200-01-01'
    THEN date_bin('15 minutes', created_at, '2001-01-01Z') END"""
_A_MONDAY = datetime(2001, 1, 1)


class Bar(BaseModel):
    since: datetime
    until: datetime
    all: int = Field(default=0, description="Reports, whatever the filters.")
    reports: int = 0
    severe: int = 0


class Timeline(BaseModel):
    bars: list[Bar]
    hours_per_bar: int
    left_out: int = Field(description="Reports with no time, or one far from all the others.")


def timeline(connection: Connection, filters: Filters, zone: ZoneInfo) -> Timeline:
    """The whole event's bars, so `since` and `until` have no effect."""
    filters = filters.model_copy(update={"since": None, "until": None})
    query = f"""
        SELECT {BIN} AS at,
               count(*) AS all, count(*) FILTER (WHERE {filters.where}) AS reports,
               count(*) FILTER (WHERE {filters.where} AND severity = 'severe') AS severe
        FROM damagemap.damage_reports WHERE event = :event GROUP BY 1 ORDER BY 1"""
    return binned(rows(connection, query, **filters.values), zone)


def binned(counted: Sequence[RowMapping], zone: ZoneInfo) -> Timeline:
    """From rows of `all`, `reports` and `severe` for each `BIN`, called `at`, oldest first."""
    kept = _without_outliers([row for row in counted if row["at"]])
    hours, bars = _bars(kept, zone) if kept else (1, [])
    left_out = sum(row["all"] for row in counted) - sum(bar.all for bar in bars)
    return Timeline(bars=bars, hours_per_bar=hours, left_out=left_out)


def _without_outliers(counted: Sequence[RowMapping]) -> Sequence[RowMapping]:
    """One photo dated years ago must not squeeze the whole storm into one bar."""
    if not counted:
        return counted
    totals = list(accumulate(row["all"] for row in counted))
    early, late = (counted[bisect_left(totals, totals[-1] * q)]["at"] for q in (0.2, 0.8))
    reach = max(10 * (late - early), timedelta(days=45))
    return [row for row in counted if early - row["at"] <= reach and row["at"] - late <= reach]


def _bars(counted: Sequence[RowMapping], zone: ZoneInfo) -> tuple[int, list[Bar]]:
    # Counting on the wall clock keeps bars on midnight when daylight saving changes.
    clock = [row["at"].astimezone(zone).replace(tzinfo=None) - _A_MONDAY for row in counted]
    span = max(clock) - min(clock)
    hours = next(each for each in HOURS_PER_BAR if span < timedelta(hours=each * (MAX_BARS - 1)))
    step = timedelta(hours=hours)

    def edge(index: int) -> datetime:
        return (_A_MONDAY + index * step).replace(tzinfo=zone).astimezone(UTC)

    indexes = range(min(clock) // step, max(clock) // step + 1)
    bars = {index: Bar(since=edge(index), until=edge(index + 1)) for index in indexes}
    for time, row in zip(clock, counted, strict=True):
        bar = bars[time // step]
        bar.all += row["all"]
        bar.reports += row["reports"]
        bar.severe += row["severe"]
    return hours, list(bars.values())

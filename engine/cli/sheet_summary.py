"""The lines of a run's summary that say what was understood of each sheet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from damagemap.models import SheetSummary

LISTED_SHEETS = 20
LISTED_COLUMNS = 30


def sheet_lines(sheets: Sequence[SheetSummary]) -> Iterator[tuple[str, str]]:
    """Sheets that were read alike, as a folder of daily exports is, share their lines."""
    groups: dict[object, list[SheetSummary]] = {}
    for sheet in sheets:
        groups.setdefault((*sheet.fields.items(), sheet.unused, sheet.assumed), []).append(sheet)
    for group in list(groups.values())[:LISTED_SHEETS]:
        yield from _lines(group)
    if len(groups) > LISTED_SHEETS:
        yield (
            "",
            f"and {len(groups) - LISTED_SHEETS:,} more kinds of sheet; run one alone to see it",
        )


def _lines(group: Sequence[SheetSummary]) -> Iterator[tuple[str, str]]:
    first = group[0]
    name = first.sheet + (f" and {len(group) - 1:,} like it" if group[1:] else "")
    fields = ", ".join(f"{field}={headers}" for field, headers in first.fields.items())
    yield ("Columns", f"{name}: {fields}") if fields else ("File", name)
    if first.unused:
        more = len(first.unused) - LISTED_COLUMNS
        listed = ", ".join(header[:60] for header in first.unused[:LISTED_COLUMNS])
        yield "", f"unused: {listed}" + (f" and {more:,} more" if more > 0 else "")
    if first.assumed:
        yield "", "; ".join(first.assumed)
    if posts := sum(sheet.posts for sheet in group):
        lacking = (
            f"{sum(getattr(sheet, f'without_{part}') for sheet in group):,} without a {part}"
            for part in ("time", "place", "photo")
        )
        yield "", f"of {posts:,} post{'s' * (posts > 1)}, {', '.join(lacking)}"

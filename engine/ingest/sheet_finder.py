"""Decides which stored sheets a file is a version of."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, func, select, text

from damagemap.models.tables import posts, sheets

from ..db.transactions import any_of
from .intake import SheetChange
from .matching import CONVINCING, IDENTICAL, Matcher, Pair
from .options import FileStart, base_name
from .post_rows import STORED, PostRow, StoredRow, as_stored
from .tail import NotOnlyNewRows

# Of a longer sheet, rows are matched by their ids alone.
MAX_COMPARED_ROWS = 20_000
# An older sheet is still found by its rows' ids, its path or its --source.
RECENT_SHEETS = 200
# How far the latest sheets are searched for a file that nothing else links to them.
SEARCHED_SHEETS, SEARCHED_ROWS = 20, 20_000


@dataclass(frozen=True)
class IdSet:
    """A byte for each id up to the highest, where a `frozenset` would take sixty for each."""

    flags: bytes = b""

    def __contains__(self, id: int) -> bool:
        return id < len(self.flags) and self.flags[id] == 1

    def union(self, ids: Collection[int]) -> "IdSet":
        flags = bytearray(self.flags.ljust(max(ids, default=-1) + 1, b"\0"))
        for id in ids:
            flags[id] = 1
        return IdSet(bytes(flags))


@dataclass(frozen=True)
class SheetState:
    """What the earlier batches of a file have settled. It changes only when a batch commits."""

    last_old_id: int
    """Posts with higher ids came from this file."""
    sheet_ids: tuple[int, ...] = ()
    """The stored sheets that the file is a version of. New rows join the first."""
    matched: IdSet = IdSet()
    rejected_ids: frozenset[str | None] = frozenset()
    """Those of the file's rejected rows. None stands for one whose id is not known."""
    change: SheetChange | None = None
    is_saved: bool = False


def recent_sheets(connection: Connection, event: str) -> Sequence[Any]:
    latest = select(sheets).filter_by(event=event).order_by(sheets.c.sent_at.desc())
    return connection.execute(latest.limit(RECENT_SHEETS)).all()


class SheetFinder:
    def __init__(
        self, connection: Connection, event: str, start: FileStart, name: str, state: SheetState
    ) -> None:
        self._connection, self._event, self._start, self._name = connection, event, start, name
        self.state = state
        self.sheets = {sheet.id: sheet for sheet in recent_sheets(connection, event)}

    def _load_older(self, ids: Collection[int]) -> None:
        wanted = any_of(sheets.c.id, ids) | (sheets.c.name == self._start.options.source)
        if self._start.path:
            wanted |= sheets.c.path == self._start.path
        older = self._connection.execute(select(sheets).filter_by(event=self._event).where(wanted))
        self.sheets |= {sheet.id: sheet for sheet in older}

    def match(
        self, rows: Sequence[PostRow], same_ids: Sequence[StoredRow], is_whole: bool
    ) -> dict[int, Pair]:
        """Find the sheets that the file is a version of, and pair its rows with theirs."""
        if len(self.sheets) == RECENT_SHEETS:
            self._load_older({*self.state.sheet_ids, *(old.sheet_id for old in same_ids)})
        if self._start.is_tail:
            return self._match_tail(rows, same_ids)
        related = list(self.state.sheet_ids) or self._named_sheets()
        candidates = self._candidates(rows, same_ids, related, is_whole)
        pairs: dict[int, Pair] = {}
        matcher = Matcher(rows if candidates else ())

        def pair_up(id: int) -> list[Pair]:
            stored, is_complete = candidates[id]
            is_known = id in related or bool(self._start.path and self._has_path(self.sheets[id]))
            return matcher.pairs(stored, pairs, is_complete, is_known)

        first_tries = {id: pair_up(id) for id in candidates}
        for id in sorted(
            candidates, key=lambda id: (id not in related, -_lead(first_tries[id]), -id)
        ):
            found = pair_up(id) if pairs else first_tries[id]
            if id not in related:
                shorter = min(len(rows), len(candidates[id][0]))
                if not ((found or not related) and self._is_version(id, found, shorter)):
                    continue
                related.append(id)
            pairs |= {pair.position: pair for pair in found}
        matched = self.state.matched.union([pair.stored.id for pair in pairs.values()])
        self.state = replace(self.state, sheet_ids=tuple(related), matched=matched)
        return pairs

    def _match_tail(
        self, rows: Sequence[PostRow], same_ids: Sequence[StoredRow]
    ) -> dict[int, Pair]:
        """The rows go on from the sheet that was last read from this path, and correct none."""
        ours = filter(self._has_path, self.sheets.values())
        sheet = max(ours, key=lambda each: (each.name == self._name, each.sent_at), default=None)
        if sheet is None:
            raise NotOnlyNewRows
        stored = [old for old in filter(self._is_open, same_ids) if old.sheet_id == sheet.id]
        pairs = Matcher(rows).pairs(stored, (), is_whole=False, is_known=True)
        if any(pair.score <= IDENTICAL for pair in pairs):
            raise NotOnlyNewRows
        self.state = replace(self.state, sheet_ids=(sheet.id,))
        return {pair.position: pair for pair in pairs}

    def _named_sheets(self) -> list[int]:
        named = [s for s in self.sheets.values() if s.name == self._start.options.source]
        return [sheet.id for sheet in sorted(named, key=lambda s: s.sent_at, reverse=True)]

    def _candidates(
        self,
        rows: Sequence[PostRow],
        same_ids: Sequence[StoredRow],
        related: Sequence[int],
        is_whole: bool,
    ) -> dict[int, tuple[list[StoredRow], bool]]:
        """By sheet, the stored rows to compare, and whether they are all that it has left."""
        by_sheet: dict[int, list[StoredRow]] = defaultdict(list)
        for old in filter(self._is_open, same_ids):
            by_sheet[old.sheet_id].append(old)
        ours = {(row.source_id, row.digest) for row in rows} if by_sheet else set()
        texts = {(row.source_id, row.text) for row in rows if row.text} if by_sheet else set()
        newest_first = sorted(self.sheets.values(), key=lambda sheet: sheet.sent_at, reverse=True)
        latest = next(filter(self.has_name, newest_first), None)
        candidates = {}
        for age, sheet in enumerate(newest_first):
            if self._start.options.source and sheet.is_named and sheet.id not in related:
                continue
            stored = by_sheet.get(sheet.id, [])
            identical = sum((old.source_id, old.digest) in ours for old in stored)
            is_named = self.has_name(sheet)
            is_likely = sheet.id in related or identical or sheet is latest or self._has_path(sheet)
            if is_likely or any(is_named or (old.source_id, old.text) in texts for old in stored):
                limit = MAX_COMPARED_ROWS
            elif is_whole and (age + 1) * len(rows) <= SEARCHED_ROWS and age < SEARCHED_SHEETS:
                # Renamed and saved anew, a sheet without ids may share no hash with its past.
                limit = 2 * len(rows)
            else:
                continue
            whole = self._all_rows(sheet.id, limit) if is_whole and identical < len(rows) else None
            candidates[sheet.id] = (stored, False) if whole is None else (whole, True)
        return candidates

    def _all_rows(self, sheet_id: int, limit: int) -> list[StoredRow] | None:
        """None if the sheet has more rows than the limit."""
        rows = select(posts.c.id).filter_by(sheet_id=sheet_id).limit(limit + 1).subquery()
        if self._connection.scalars(select(func.count()).select_from(rows)).one() > limit:
            return None
        query = text(f"{STORED} WHERE sheet_id = :id AND id <= :last")
        found = self._connection.execute(query, {"id": sheet_id, "last": self.state.last_old_id})
        return list(filter(self._is_open, as_stored(found)))

    def _is_open(self, old: StoredRow) -> bool:
        return bool(old.id <= self.state.last_old_id and old.id not in self.state.matched)

    def _is_version(self, sheet_id: int, pairs: Sequence[Pair], shorter: int) -> bool:
        """The less the name and the path say, the more the rows must."""
        sheet, lead = self.sheets[sheet_id], _lead(pairs)
        if not self.has_name(sheet):
            return lead > 0 and 2 * sum(pair.score >= CONVINCING for pair in pairs) >= shorter
        if any(pair.score > 0 for pair in pairs):
            return lead > 0 or (lead == 0 and (sheet.name == self._name or self._has_path(sheet)))
        return self._has_path(sheet) and lead == 0 and len(pairs) <= 1

    def has_name(self, sheet: Any) -> bool:
        if not self._start.path:
            return bool(sheet.name == self._name)
        return base_name(sheet.name) == base_name(self._name) or sheet.path == self._start.path

    def _has_path(self, sheet: Any) -> bool:
        return sheet.path == self._start.path and self.has_name(sheet)


def _lead(pairs: Iterable[Pair]) -> int:
    """How many more pairs look like one row than like two."""
    return sum((pair.score > 0) - (pair.score < 0) for pair in pairs)

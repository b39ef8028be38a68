"""Stores a file's rows as a new sheet, or as the next version of a stored one."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, func, select

from damagemap.models.tables import posts, rejected_records, sheets

from ..db.transactions import any_of
from .history import apply_updates, restore_reviews, withdraw
from .identity import photo_name
from .intake import Intake, SheetChange
from .loose_photos import absorb_loose_photos
from .matching import details
from .options import FileStart, SheetOptions
from .photo_links import link_new_posts
from .post_rows import (
    PostRow,
    StoredRow,
    has_distinct_ids,
    insert_rows,
    stored_with_ids,
    with_free_keys,
    with_options,
)
from .sheet_finder import SheetFinder, SheetState
from .tombstones import Tombstones

SCANNED_ROWS = 20_000


def distinct_rows(rows: list[PostRow]) -> list[PostRow]:
    """Drops repeated rows, and joins those that give one post a row for each photo."""
    if has_distinct_ids(rows):
        return rows
    found: dict[object, PostRow] = {}
    for row in rows:
        said = (row.text, row.created_at, row.longitude, row.latitude, row.author_hash, row.url)
        key = row.source_id, (said, row.platform_place) if row.text else row.digest, details(row)
        if (first := found.setdefault(key, row)) is not row:
            names = set(map(photo_name, first.photos))
            more = tuple(link for link in row.photos if photo_name(link) not in names)
            if more:
                found[key] = first._replace(photos=first.photos + more)
    return list(found.values())


class SheetBatch:
    """One batch of one file's rows, within one transaction."""

    def __init__(
        self,
        connection: Connection,
        tombstones: Tombstones,
        start: FileStart,
        name: str,
        state: SheetState,
    ) -> None:
        self._connection, self._tombstones, self._start = connection, tombstones, start
        self._event, self._name, self.state = tombstones.event, name, state
        self._finder = SheetFinder(connection, self._event, start, name, state)

    def store(self, rows: Sequence[PostRow], is_last: bool) -> Intake:
        """The counts leave out the duplicates, which are all the other rows."""
        is_whole = is_last and self._start.is_whole
        allowed = self._tombstones.allowed(rows)
        same_ids = stored_with_ids(self._connection, self._event, allowed)
        # A file that is still growing lacks a row at most, which does not hinder the matching.
        pairs = self._finder.match(
            allowed, same_ids, is_whole or (is_last and bool(self._start.path))
        )
        self.state = self._finder.state
        unseen = _unseen(allowed, pairs, same_ids)
        suspects = set(self.state.sheet_ids)
        if len(allowed) < len(rows):
            suspects |= {
                id for id, sheet in self._finder.sheets.items() if self._finder.has_name(sheet)
            }
        new = self._tombstones.allowed_in_sheets(unseen, suspects)
        intake = Intake(purged=len(rows) - len(allowed) + len(unseen) - len(new))
        if not (new or self.state.sheet_ids):
            return intake

        sheet, options = self._save_sheet()
        withdrawn = self._withdraw_gone() if is_whole else set()
        paired = with_options([allowed[position] for position in pairs], options, sheet_id=sheet.id)
        changed = [
            (pair.stored, self._revised(row, pair.stored, sheet.name))
            for row, pair in zip(paired, pairs.values(), strict=True)
        ]
        new = with_options(list(new), options, source=sheet.name)
        moving = {old.id: row for old, row in changed if _key(old) != _key(row)}
        taken = {_key(old) for old in same_ids if old.id not in moving and old.id not in withdrawn}
        keyed = with_free_keys([*moving.values(), *new], taken)
        moved, new = dict(zip(moving, keyed, strict=False)), keyed[len(moving) :]
        changed = [(old, moved.get(old.id, row)) for old, row in changed]

        updated = apply_updates(self._connection, changed)
        insert_rows(self._connection, new, sheet.id)
        link_new_posts(self._connection, new)
        restore_reviews(self._connection, self.state.sheet_ids, new)
        absorb_loose_photos(self._connection, [*new, *updated])
        zoneless = len([row for row in (*new, *updated) if row.local_time])
        intake += Intake(stored=len(new), updated=len(updated), zoneless=zoneless)
        change = self.state.change
        return replace(intake, changes=(change,) if change and is_whole else ())

    def _save_sheet(self) -> tuple[Any, SheetOptions]:
        """Note the file and its options on its sheet, which is made if there is none."""
        start, state, options = self._start, self.state, self._start.options
        old = self._finder.sheets[state.sheet_ids[0]] if state.sheet_ids else None
        if old:
            options = options.over(old)
        values = {name: getattr(options, name) for name in ("columns", "trusted", "positions")}
        values |= {"keep": options.keep, "path": start.path, "header": start.header}
        values |= {"sent_at": func.clock_timestamp()}
        if source := options.source:
            values |= {"name": source, "is_named": True}
        if old:
            saving: Any = sheets.update().filter_by(id=old.id).values(values)
            if old.path and old.path != start.path:
                self._connection.execute(
                    rejected_records.delete().filter_by(event=self._event, path=old.path)
                )
        else:
            saving = sheets.insert().values({"event": self._event, "name": self._name} | values)
        sheet = self._connection.execute(saving.returning(sheets)).one()
        has_namesake = any(each.name == sheet.name for each in self._finder.sheets.values())
        change = SheetChange(start.label, sheet.name, bool(old)) if old or has_namesake else None
        self.state = replace(
            state,
            sheet_ids=state.sheet_ids or (sheet.id,),
            change=state.change if state.is_saved else change,
            is_saved=True,
        )
        return sheet, options

    def _revised(self, row: PostRow, old: StoredRow, sheet_name: str) -> PostRow:
        """The row as it is to be stored in place of `old`."""
        stays = old.source_id == row.source_id and old.source.startswith(f"{sheet_name}#")
        # A file that was read without the kept columns says nothing about them.
        is_silent = self._start.path and self._start.options.keep is None
        source = old.source if stays else sheet_name
        kept = old.kept if is_silent and row.kept is None else row.kept
        return (
            row
            if (source, kept) == (row.source, row.kept)
            else row._replace(source=source, kept=kept)
        )

    def _withdraw_gone(self) -> set[int]:
        """Count the stored rows that the file lacks and, if asked to, withdraw them."""
        state = self.state
        if not (state.change and state.change.is_version):
            return set()
        stored = select(*posts.c["id", "source_id"]).where(
            any_of(posts.c.sheet_id, state.sheet_ids), posts.c.id <= state.last_old_id
        )
        rows = self._connection.execute(stored.execution_options(yield_per=SCANNED_ROWS))
        gone = [
            id
            for id, source_id in rows
            if id not in state.matched and source_id not in state.rejected_ids
        ]
        replacing = self._start.options.replace
        held = len(gone) if replacing and None in state.rejected_ids else 0
        ids = set(gone) if replacing and not held else set()
        withdraw(self._connection, ids)
        change = replace(state.change, gone=len(gone), withdrawn=len(ids), held=held)
        self.state = replace(state, change=change)
        return ids


def _unseen(
    rows: Sequence[PostRow], paired: Collection[int], same_ids: Sequence[StoredRow]
) -> Sequence[PostRow]:
    """The rows that neither correct nor repeat a stored one."""
    if paired:
        rows = [row for position, row in enumerate(rows) if position not in paired]
    if not (rows and same_ids):
        return rows
    copies = {(old.source_id, old.digest, details(old)) for old in same_ids}
    return [row for row in rows if (row.source_id, row.digest, details(row)) not in copies]


def _key(row: PostRow | StoredRow) -> tuple[str, str]:
    return row.source_id, row.source

"""Keyed hashes of what was purged, which keep it from being imported again."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from damagemap.models.tables import events, purged

from ..db.transactions import any_of
from .identity import KeyedHashes
from .post_rows import identities_of_parts

Item = TypeVar("Item")
Key = tuple[object, ...]


def post_keys(row: Any) -> Iterator[Key]:
    yield row.source_id, row.digest or row.source
    if row.photo_sha256:
        yield "photo", row.photo_sha256, None


def author_key(author_hash: bytes) -> Key:
    return "author", author_hash, None


def account_key(source: str, author_hash: bytes) -> Key:
    return "account", author_hash, source


def sheet_row_keys(sheet_id: int, row: Any) -> Iterator[Key]:
    """One of these outlasts any edit of a single cell, the id included."""
    yield "sheet", sheet_id, row.source_id
    yield "sheet", sheet_id, row.digest
    if row.created_at and row.longitude is not None:
        yield "sheet", sheet_id, (row.created_at.timestamp(), row.longitude, row.latitude)


class Tombstones:
    """Those of one event, together with those that hold in all. Without an event, the latter."""

    def __init__(self, connection: Connection, hashes: KeyedHashes, event: str = "") -> None:
        self._connection, self._hashes, self.event = connection, hashes, event
        self._scope = connection.scalar(select(events.c.purge_scope).filter_by(name=event))
        self._is_empty = connection.scalar(select(purged).limit(1)) is None

    def add(self, keys: Iterable[Key]) -> None:
        if rows := [{"hash": self._hashes.tombstone(self._scope, *key)} for key in keys]:
            self._connection.execute(insert(purged).on_conflict_do_nothing(), rows)
            self._is_empty = False

    def allowed(self, rows: Sequence[Item]) -> Sequence[Item]:
        """The rows that were not purged. A sheet's row by a purged author counts as purged."""

        def keys(row: Any) -> Iterator[Key]:
            yield from post_keys(row)
            yield from identities_of_parts(row)
            if row.digest and row.author_hash:
                yield author_key(row.author_hash)
            elif row.author_hash:
                yield account_key(row.source, row.author_hash)

        return self.without(rows, keys)

    def allowed_in_sheets(self, rows: Sequence[Item], sheet_ids: Collection[int]) -> Sequence[Item]:
        return self.without(
            rows, lambda row: (k for id in sheet_ids for k in sheet_row_keys(id, row))
        )

    def without(
        self, items: Sequence[Item], keys_of: Callable[[Item], Iterable[Key]]
    ) -> Sequence[Item]:
        if self._is_empty:
            return items
        hashes = [
            {
                self._hashes.tombstone(at, *key)
                for key in keys_of(item)
                for at in (self._scope, None)
            }
            for item in items
        ]
        wanted = select(purged).where(any_of(purged.c.hash, set().union(*hashes)))
        found = set(self._connection.scalars(wanted))
        return [item for item, own in zip(items, hashes, strict=True) if found.isdisjoint(own)]

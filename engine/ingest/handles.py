"""The handles of accounts whose posts are stored under the account's id."""

from collections.abc import Collection, Iterable

import sqlalchemy
from sqlalchemy import Connection, select, text

from damagemap.models.tables import feed_cursors, handles

from ..db.transactions import write_transaction
from ..plugin.feeds import Feed
from ..util.errors import describe
from .identity import Handle, KeyedHashes

SAVE = text("""
    INSERT INTO damagemap.handles
    SELECT * FROM unnest(CAST(:handles AS bytea[]), CAST(:authors AS bytea[]))
    ON CONFLICT DO NOTHING
""")


def save_handles(connection: Connection, seen: Collection[Handle]) -> None:
    if seen:
        names, authors = map(list, zip(*seen, strict=True))
        connection.execute(SAVE, {"handles": names, "authors": authors})


def hashes_of(connection: Connection, author: str) -> list[bytes]:
    """The author's own hash, and those of the accounts that have had it as their handle."""
    own = KeyedHashes(connection).author(author)
    accounts = connection.scalars(select(handles.c.author_hash).filter_by(handle_hash=own))
    return [*filter(None, [own]), *accounts]


def look_up_handle(
    database: sqlalchemy.Engine, feeds: Iterable[Feed], handle: str, source: str | None
) -> list[str]:
    """Ask the feeds that have been watched whose handle it is. Gives the causes of failures."""
    with database.connect() as connection:
        if hashes_of(connection, handle)[1:]:
            return []
        watched, hashes = (
            set(connection.scalars(select(feed_cursors.c.feed))),
            KeyedHashes(connection),
        )
    asked = {f.source: f for f in feeds if f.name in watched and source in (None, f.source)}
    failures = []
    for feed in asked.values():
        try:
            account = feed.account_of(handle.strip().removeprefix("@"))
        except Exception as error:
            failures.append(describe(error))
            continue
        if account:
            with write_transaction(database) as connection:
                save_handles(connection, hashes.handles([handle], [account]))
    return failures

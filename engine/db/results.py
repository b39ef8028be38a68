"""Brings `post_results` and `damage_reports` up to date. The rule is in `merge_posts.sql`."""

from collections.abc import Collection

from sqlalchemy import Connection, text

from .transactions import notify_gis


def merge(
    connection: Connection,
    post_ids: Collection[int],
    plan: str | None = None,
    located_with: str | None = None,
) -> None:
    """Merge the posts' findings, recording the fingerprints of any work that is now finished."""
    if post_ids:
        connection.execute(
            text("SELECT damagemap.merge_posts(CAST(:ids AS int[]), :plan, :located_with)"),
            {"ids": list(post_ids), "plan": plan, "located_with": located_with},
        )
        notify_gis(connection)


def reopen(connection: Connection, post_ids: Collection[int]) -> list[int]:
    """Queue finished posts again, and give those that were finished. Their results stand."""
    query = text("SELECT damagemap.reopen_posts(CAST(:ids AS int[]))")
    return list(connection.scalars(query, {"ids": list(post_ids)}))

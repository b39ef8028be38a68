"""Brings `post_results` and `damage_reports` up to date. The rule is in `sql/merge.sql`."""

from collections.abc import Collection

from sqlalchemy import Connection, text

from ..database.writing import notify_gis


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

"""Brings `post_results` and `damage_reports` up to date. The rule is in `merge_posts.sql`."""

from collections.abc import Collection

from sqlalchemy import Connection, text

from .transactions import notify_gis

REFRESH_FIRST_SEEN = text("""
    WITH groups AS (
        SELECT DISTINCT p.copy_group FROM damagemap.post_photos pp
        JOIN damagemap.photo_links l ON l.id = pp.link_id
        JOIN damagemap.photos p ON p.id = l.photo_id
        WHERE pp.post_id = ANY (CAST(:ids AS int[]))
    ), carriers AS (
        SELECT copy_group, pp.post_id,
               (SELECT created_at FROM damagemap.posts WHERE id = pp.post_id)
        FROM groups JOIN damagemap.photos p USING (copy_group)
        JOIN damagemap.photo_links l ON l.photo_id = p.id
        JOIN damagemap.post_photos pp ON pp.link_id = l.id
    ), refreshed AS (
        UPDATE damagemap.photos p SET first_seen_at = e.seen_at
        FROM (SELECT copy_group, min(created_at) AS seen_at FROM carriers GROUP BY 1) e
        WHERE p.copy_group = e.copy_group
    )
    SELECT post_id FROM carriers
""")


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


def refresh_first_seen(connection: Connection, post_ids: Collection[int]) -> list[int]:
    """Date the posts' photos anew after their times changed. Gives all posts with those photos."""
    return list(connection.scalars(REFRESH_FIRST_SEEN, {"ids": list(post_ids)})) if post_ids else []


def reopen(connection: Connection, post_ids: Collection[int]) -> list[int]:
    """Queue finished posts again, and give those that were finished. Their results stand."""
    query = text("SELECT damagemap.reopen_posts(CAST(:ids AS int[]))")
    return list(connection.scalars(query, {"ids": list(post_ids)}))

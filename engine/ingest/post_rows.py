"""Turns posts into rows of `posts`, as far as that can be done without asking the database."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from damagemap.models import Event, Post

from ..db.transactions import point_ewkb
from .identity import KeyedHashes, content_digest

# A post's id, and its platform or, for a row of a sheet, the digest of its content.
Identity = tuple[str, str | bytes]


class PostRow(NamedTuple):
    event: str
    source: str
    source_id: str
    digest: bytes | None
    text: str
    created_at: datetime | None
    author_hash: bytes | None
    url: str | None
    longitude: float | None
    latitude: float | None
    accuracy_m: float | None
    geom: bytes | None
    platform_place: str | None
    platform_box: list[float] | None


class PostRows:
    """One row for each distinct post of a batch."""

    def __init__(self, event: Event, hashes: KeyedHashes, posts: Sequence[Post]) -> None:
        self.read = len(posts)
        distinct: dict[Identity, Post] = {}
        for post in posts:
            identity = _identity(post)
            distinct[identity] = _fuller(distinct[identity], post) if identity in distinct else post
        self.rows = {key: _row(event, hashes, key, post) for key, post in distinct.items()}
        self.photos = {key: post.photos for key, post in distinct.items() if post.photos}
        self.zoneless = {
            key for key, post in distinct.items() if post.created_at and not post.created_at.tzinfo
        }


def _identity(post: Post) -> Identity:
    if post.id_is_global and post.source_id:
        return post.source_id, post.source
    digest = content_digest(post)
    return post.source_id or digest[:10].hex(), digest


def _fuller(first: Post, second: Post) -> Post:
    """One export cuts the text short, and another leaves out the place or the photos."""
    filled = {name: value or getattr(second, name) for name, value in first}
    filled["text"] = max(first.text, second.text, key=len)
    filled["photos"] = max(first.photos, second.photos, key=len)
    return first.model_copy(update=filled)


def _row(event: Event, hashes: KeyedHashes, identity: Identity, post: Post) -> PostRow:
    source_id, origin = identity
    point, place = post.point, post.place
    return PostRow(
        event.name,
        post.source,
        source_id,
        origin if isinstance(origin, bytes) else None,
        post.text.strip(),
        event.zoned(post.created_at),
        hashes.author(post.author) if post.author else None,
        post.url,
        point.longitude if point else None,
        point.latitude if point else None,
        point.radius_m if point else None,
        point_ewkb(point) if point else None,
        place.name if place else None,
        list(place.box.edges) if place and place.box else None,
    )

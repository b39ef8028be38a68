"""What every layout of a tweet has in common."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from damagemap.engine import parse_time
from damagemap.engine.util import InputError
from damagemap.models import Box, Deletion, Place, Point, Post

from .cells import exact_id

SOURCE = "twitter"
# Since November 2010, an id's upper bits count the milliseconds from this instant.
_ID_EPOCH_MS = 1_288_834_974_657
_FIRST_TIMED_ID = 30_000_000_000
_RETWEET_PREFIX = re.compile(r"^RT @\w+: ")


def tweet(
    id_: object,
    *,
    text: str,
    created_at: str | None,
    author: str | None,
    point: Point | None = None,
    place: Place | None = None,
    photos: Iterable[str | None] = (),
    versions: Sequence[object] | None = None,
) -> Post:
    """Each edit has an id of its own. `versions` lists them, and the first names the post."""
    own_id = exact_id(id_)
    source_id = exact_id(versions[0]) if versions else own_id
    written_at, is_edit = _time(created_at, own_id), source_id != own_id
    return Post(
        source=SOURCE,
        source_id=source_id,
        id_is_global=True,
        # These are the only three characters that Twitter escapes.
        text=text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
        created_at=(is_edit and _time(None, source_id)) or written_at,
        edited_at=written_at if is_edit else None,
        author=author or None,
        url=f"https://x.com/i/status/{source_id}",
        point=point,
        place=place,
        photos=tuple(filter(None, photos)),
    )


def deleted_tweet(id_: object) -> Deletion:
    return Deletion(source=SOURCE, source_id=exact_id(id_))


def without_retweet_prefix(text: str) -> str:
    return _RETWEET_PREFIX.sub("", text)


def place_of(name: str | None, corners: Iterable[Any] | None) -> Place | None:
    """The envelope of the corners, whose ring is seldom closed and may have no area."""
    box = None
    if corners:
        longitudes, latitudes = zip(*(map(float, corner) for corner in corners), strict=True)
        west, east = min(longitudes), max(longitudes)
        box = Box(west=west, south=min(latitudes), east=east, north=max(latitudes))
    return Place(name=name or None, box=box) if name or box else None


def _time(written: str | None, source_id: str) -> datetime | None:
    """As written or, where that is absent or garbled, as the id tells it."""
    in_id = None
    if source_id.isdecimal() and _FIRST_TIMED_ID < int(source_id) < 2**63:
        in_id = datetime.fromtimestamp(((int(source_id) >> 22) + _ID_EPOCH_MS) // 1000, UTC)
    try:
        moment = parse_time(written) if written else in_id
    except InputError:
        if in_id is None:
            raise
        return in_id
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)

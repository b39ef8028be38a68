"""Bluesky posts, from search results, feeds and saved Jetstream events."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from damagemap.engine import JsonIngestor, parse_time
from damagemap.models import Deletion, Post

from .cells import author_of

Json = dict[str, Any]

SOURCE = "bluesky"
COLLECTION = "app.bsky.feed.post"
JETSTREAM_V2 = "network.bsky.jetstream.subscribe"
# A deactivated or suspended account can come back.
CLOSED = ("deleted", "takendown")


class Bluesky(JsonIngestor):
    name = "bluesky_file"
    rank = 30

    def recognises(self, record: Json) -> bool:
        view = record["post"] if isinstance(record.get("post"), dict) else record
        is_view = str(view.get("uri")).startswith("at://") and "record" in view
        return is_view or _event(record) is not None

    def split(self, record: Json) -> Iterable[Json]:
        if (event := _event(record)) is None:
            # A feed shows a repost as the original post, with the reason beside it.
            return (record.get("post", record),)
        is_post = event.get("commit", {}).get("collection") == COLLECTION
        return (event,) if is_post or event.get("account", {}).get("status") in CLOSED else ()

    def convert(self, item: Json) -> Post | Deletion:
        if "account" in item:
            return Deletion(source=SOURCE, author=item["did"])
        if commit := item.get("commit"):
            uri = f"at://{item['did']}/{COLLECTION}/{commit['rkey']}"
            if commit["operation"] == "delete":
                return Deletion(source=SOURCE, source_id=uri)
            item = {"uri": uri, "record": commit["record"]}
        did, _, key = item["uri"].removeprefix("at://").split("/")
        record = item["record"]
        return Post(
            source=SOURCE,
            source_id=item["uri"],
            id_is_global=True,
            text=record["text"],
            created_at=parse_time(record["createdAt"]),
            # A handle can change or lapse, and Jetstream gives none.
            author=did,
            handle=author_of((item.get("author") or {}).get("handle")),
            url=f"https://bsky.app/profile/{did}/post/{key}",
            photos=_pictures(item.get("embed") or record.get("embed") or {}, did),
        )


def _event(record: Json) -> Json | None:
    """A Jetstream event of either version, in the layout of the first."""
    if {"did", "time_us", "kind"} <= record.keys():
        return record
    if record.get("$type") == "error":
        return {}
    event = record["payload"] if isinstance(record.get("payload"), dict) else record
    if not (kind := str(event.get("$type"))).startswith(JETSTREAM_V2):
        return None
    return event | {"commit": event} if kind.endswith("#commit") else event


def _pictures(embed: Json, did: str) -> tuple[str, ...]:
    """The post's own photos, or its video's still; not those of a post or page that it cites."""
    media = embed.get("media") or embed
    if "playlist" in media:
        return (media["thumbnail"],) if media.get("thumbnail") else ()
    if video := media.get("video"):
        return (f"https://video.bsky.app/watch/{quote(did)}/{video['ref']['$link']}/thumbnail.jpg",)
    return tuple(
        image.get("fullsize")
        or f"https://cdn.bsky.app/img/feed_fullsize/plain/{did}/{image['image']['ref']['$link']}@jpeg"
        for image in media.get("images") or media.get("items") or ()
    )

"""Bluesky posts, from search results, feeds and saved Jetstream events."""

from collections.abc import Iterable
from typing import Any

from damagemap.engine import JsonIngestor, parse_time
from damagemap.models import Deletion, Post

Json = dict[str, Any]

SOURCE = "bluesky"
COLLECTION = "app.bsky.feed.post"


class Bluesky(JsonIngestor):
    name = "bluesky_file"
    rank = 30

    def recognises(self, record: Json) -> bool:
        view = record["post"] if isinstance(record.get("post"), dict) else record
        is_view = str(view.get("uri")).startswith("at://") and "record" in view
        return is_view or {"did", "time_us", "kind"} <= record.keys()

    def split(self, record: Json) -> Iterable[Json]:
        if "kind" not in record:
            # A feed shows a repost as the original post, with the reason beside it.
            return (record.get("post", record),)
        return (record,) if record.get("commit", {}).get("collection") == COLLECTION else ()

    def convert(self, item: Json) -> Post | Deletion:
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
            url=f"https://bsky.app/profile/{did}/post/{key}",
            photos=_pictures(item.get("embed") or record.get("embed") or {}, did),
        )


def _pictures(embed: Json, did: str) -> tuple[str, ...]:
    """The post's own photos, or its video's still; not those of a post or page that it cites."""
    media = embed.get("media") or embed
    if "playlist" in media:
        return (media["thumbnail"],) if media.get("thumbnail") else ()
    return tuple(
        image.get("fullsize")
        or f"https://cdn.bsky.app/img/feed_fullsize/plain/{did}/{image['image']['ref']['$link']}@jpeg"
        for image in media.get("images") or media.get("items") or ()
    )

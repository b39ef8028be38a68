"""Mastodon statuses, as the API gives them."""

from typing import Any
from urllib.parse import urlsplit

from damagemap.engine import JsonIngestor, parse_time
from damagemap.engine.plugin import PHOTO_SUFFIXES
from damagemap.models import Post

from .markup import text_of

SOURCE = "mastodon"


class Mastodon(JsonIngestor):
    name = "mastodon_file"
    rank = 30

    def recognises(self, record: dict[str, Any]) -> bool:
        return {"uri", "content", "account"} <= record.keys()

    def convert(self, item: dict[str, Any]) -> Post:
        item = item.get("reblog") or item
        return Post(
            source=SOURCE,
            # Each server gives a status an id of its own; the URI is the same on all.
            source_id=item["uri"],
            id_is_global=True,
            text="\n\n".join(filter(None, (item.get("spoiler_text"), text_of(item["content"])))),
            created_at=parse_time(item["created_at"]),
            edited_at=parse_time(item["edited_at"]) if item.get("edited_at") else None,
            author=_handle(item),
            url=item.get("url") or item["uri"],
            photos=tuple(filter(None, map(_picture, item.get("media_attachments") or ()))),
        )


def _handle(item: dict[str, Any]) -> str | None:
    """With its server, which the API leaves out for the server's own accounts."""
    handle = item["account"].get("acct")
    return handle if not handle or "@" in handle else f"{handle}@{urlsplit(item['uri']).hostname}"


def _picture(media: dict[str, Any]) -> str | None:
    if media["type"] == "image":
        return media.get("url") or media.get("remote_url") or media.get("preview_url")
    if media["type"] in ("video", "gifv"):
        return media.get("preview_url")
    # A server that has not copied a remote file does not know its type.
    remote = media.get("remote_url") or ""
    return (
        remote if media["type"] == "unknown" and remote.lower().endswith(PHOTO_SUFFIXES) else None
    )

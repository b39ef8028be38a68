"""Reddit's submissions and comments, from its listings or from archives of one a line."""

import html
from collections.abc import Iterable
from typing import Any

from damagemap.engine import JsonIngestor, parse_time
from damagemap.models import Post

from .cells import author_of, clean_text, exact_id, is_photo, is_url, joined_text

Json = dict[str, Any]

_GONE = ("[deleted]", "[removed]")


class Reddit(JsonIngestor):
    name = "reddit"
    rank = 30

    def recognises(self, record: Json) -> bool:
        is_wrapped = record.get("kind") in ("Listing", "t1", "t3") and "data" in record
        page = record["data"] if isinstance(record.get("data"), list) else [record]
        marks = {"id", "subreddit", "created_utc"}
        return is_wrapped or any(isinstance(item, dict) and marks <= item.keys() for item in page)

    def split(self, record: Json) -> Iterable[Json]:
        item = record.get("data", record)
        if isinstance(item, list):
            children = item
        elif record.get("kind") == "more":
            children = []
        elif record.get("kind") == "Listing":
            children = item["children"]
        else:
            yield item
            children = [item["replies"]] if isinstance(item.get("replies"), dict) else []
        for child in children:
            yield from self.split(child)

    def convert(self, item: Json) -> Post:
        item = (item.get("crosspost_parent_list") or [item])[0]
        parts = (item.get(key) or "" for key in ("title", "selftext", "body"))
        link = item.get("permalink")
        return Post(
            source="reddit",
            source_id=("t3_" if "title" in item else "t1_") + exact_id(item["id"]),
            id_is_global=True,
            text=joined_text(*(clean_text(part) for part in parts if part not in _GONE)),
            created_at=parse_time(str(item["created_utc"])),
            author=author_of(item.get("author")),
            url=link and (link if is_url(link) else f"https://www.reddit.com{link}"),
            photos=tuple(map(html.unescape, _pictures(item))),
        )


def _pictures(item: Json) -> list[str]:
    """Its own photos or its video's still; not the preview of a page that it links to."""
    if media := item.get("media_metadata"):
        shown = [each["media_id"] for each in (item.get("gallery_data") or {}).get("items", ())]
        links = (media.get(key, {}).get("s", {}).get("u") for key in shown or media)
        return list(filter(None, links))
    link = item.get("url") or ""
    if is_url(link) and (is_photo(link) or item.get("post_hint") == "image"):
        return [link]
    if not item.get("is_video"):
        return []
    stills = [image["source"]["url"] for image in (item.get("preview") or {}).get("images", ())]
    video = (item.get("media") or {}).get("reddit_video") or {}
    return stills[:1] or ([video["fallback_url"]] if video else [])

"""Instagram posts as Apify, Instaloader, instagram-scraper and Zeeschuimer save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile
from typing import Any

from damagemap.engine import JsonIngestor, parse_time
from damagemap.engine.plugin import Incoming, InputFile
from damagemap.models import Place, Post

from .cells import author_of
from .coordinates import point_of

Json = dict[str, Any]

# A tag's position is that of a place which the author chose, often a whole town.
TAG_RADIUS_M = 2_000
_MARKS = (
    {"shortCode", "timestamp"},
    {"shortcode", "taken_at_timestamp"},
    {"shortcode", "display_url", "date"},
    {"code", "taken_at", "media_type"},
)
_INSTALOADER_EXTRAS = re.compile(
    r"_UTC(\.txt|\.mp4|_\d+\.mp4|_(location|comments|profile_pic)\.\w+)$"
)


class Instagram(JsonIngestor):
    name = "instagram"
    rank = 30

    def recognises(self, record: Json) -> bool:
        items = (item for item in self.split(record) if isinstance(item, dict))
        return any(marks <= item.keys() for item in items for marks in _MARKS)

    def split(self, record: Json) -> Iterable[Json]:
        inner = record.get("node") or record.get("data") or record.get("GraphImages")
        listed = inner or record.get("topPosts", []) + record.get("latestPosts", [])
        return listed if listed and isinstance(listed, list) else [inner or record]

    def irrelevant(self, names: Sequence[str]) -> Iterable[str]:
        described = {name.partition("_UTC.json")[0] for name in names if "_UTC.json" in name}
        extras = filter(None, map(_INSTALOADER_EXTRAS.search, names))
        return (extra.string for extra in extras if extra.string[: extra.start()] in described)

    def read(self, file: InputFile) -> Iterator[Incoming]:
        saved = _saved_photos(file) if file.name.endswith("_UTC.json") else ()
        for post in super().read(file):
            yield (
                post.model_copy(update={"photos": saved}) if saved and type(post) is Post else post
            )

    def convert(self, item: Json) -> Post:
        code = item.get("shortCode") or item.get("shortcode") or item["code"]
        taken = next(
            filter(None, map(item.get, ("timestamp", "taken_at_timestamp", "taken_at"))), ""
        )
        owner = item.get("owner") or item.get("user") or {}
        tag = item.get("location") or {}
        name = item.get("locationName") or tag.get("name")
        return Post(
            source="instagram",
            source_id=code,
            id_is_global=True,
            text=_caption(item),
            created_at=parse_time(str(taken or item["date"])),
            author=author_of(item.get("ownerUsername") or owner.get("username") or owner.get("id")),
            url=f"https://www.instagram.com/p/{code}/",
            point=point_of(tag["lng"], tag["lat"], TAG_RADIUS_M) if tag.get("lat") else None,
            place=Place(name=name) if name else None,
            photos=tuple(_pictures(item)),
        )


def _nodes(item: Json, key: str) -> list[Json]:
    return [edge["node"] for edge in (item.get(key) or {}).get("edges", ())]


def _caption(item: Json) -> str:
    caption = item.get("caption") or next(iter(_nodes(item, "edge_media_to_caption")), "")
    return caption["text"] if isinstance(caption, dict) else caption


def _pictures(item: Json) -> list[str]:
    """Each photo of a carousel, or the one photo, or a video's still."""
    slides = item.get("childPosts") or item.get("carousel_media")
    if slides := slides or _nodes(item, "edge_sidecar_to_children"):
        return [link for slide in slides for link in _pictures(slide)]
    sizes = (item.get("image_versions2") or {}).get("candidates") or [{}]
    link = item.get("displayUrl") or item.get("display_url") or sizes[0].get("url")
    return item.get("images") or ([link] if link else [])


def _saved_photos(file: InputFile) -> tuple[str, ...]:
    """Instaloader saves them beside the post, and Instagram's links expire within days."""
    stem = file.name.removesuffix(".json")
    if file.has(single := file.photo(f"{stem}.jpg")):
        return (single,)
    return tuple(takewhile(file.has, (file.photo(f"{stem}_{slide}.jpg") for slide in count(1))))

"""Tweets of API v1.1, and the account archives that use the same layout."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from damagemap.engine import JsonIngestor
from damagemap.engine.plugin import Incoming, InputFile
from damagemap.models import Deletion, Point, Post

from .coordinates import point_of
from .tweets import deleted_tweet, place_of, tweet

# What a stream says about itself between tweets.
_NOTICES = {"limit", "warning", "disconnect", "scrub_geo", "status_withheld", "user_withheld"}
_ARCHIVE_TWEETS = re.compile(r"(.*/)?data/tweets?(-part\d+)?\.js")


class TwitterV1(JsonIngestor):
    name = "twitter_v1"
    rank = 30

    def recognises(self, record: dict[str, Any]) -> bool:
        is_tweet = "id_str" in record and (
            isinstance(record.get("user"), dict) or "entities" in record
        )
        return is_tweet or (len(record) == 1 and "status" in str(record.get("delete")))

    def split(self, record: dict[str, Any]) -> Iterable[dict[str, Any]]:
        return () if record and record.keys() <= _NOTICES else (record,)

    def convert(self, item: dict[str, Any]) -> Post | Deletion:
        if notice := item.get("delete"):
            return deleted_tweet(_id(notice["status"]))
        item = item.get("retweeted_status") or item
        whole = item | (item.get("extended_tweet") or {})
        entities = whole.get("extended_entities") or whole.get("entities") or {}
        place = item.get("place") or {}
        rings = (place.get("bounding_box") or {}).get("coordinates") or [None]
        return tweet(
            _id(item),
            text=whole["full_text"] if "full_text" in whole else whole["text"],
            created_at=item.get("created_at"),
            author=(item.get("user") or {}).get("screen_name"),
            point=_point(item),
            place=place_of(place.get("full_name"), rings[0]),
            photos=(
                media.get("media_url_https") or media.get("media_url")
                for media in entities.get("media") or ()
            ),
            versions=(item.get("edit_history") or {}).get("edit_tweet_ids"),
        )


def _id(item: dict[str, Any]) -> object:
    return item.get("id_str") or item["id"]


def _point(item: dict[str, Any]) -> Point | None:
    if item.get("coordinates"):
        longitude, latitude = item["coordinates"]["coordinates"]
    elif item.get("geo"):
        latitude, longitude = item["geo"]["coordinates"]
    else:
        return None
    return point_of(float(longitude), float(latitude))


class TwitterArchive(TwitterV1):
    """The archive's own copies of photos are used where it has them."""

    name = "twitter_archive"

    def recognises(self, record: dict[str, Any]) -> bool:
        return isinstance(record.get("tweet"), dict) and "id_str" in record["tweet"]

    def split(self, record: dict[str, Any]) -> Iterable[dict[str, Any]]:
        return (record["tweet"],)

    def irrelevant(self, names: Sequence[str]) -> Iterable[str]:
        """All of an archive but its tweets: it also holds private messages and their photos."""
        found = {name: match for name in names if (match := _ARCHIVE_TWEETS.fullmatch(name))}
        parts = tuple(
            (match[1] or "") + part
            for match in found.values()
            for part in ("data/", "assets/", "Your archive.html")
        )
        return (name for name in names if name.startswith(parts) and name not in found)

    def read(self, file: InputFile) -> Iterator[Incoming]:
        author = _account_of(file)
        for record in super().read(file):
            if isinstance(record, Post):
                photos = tuple(_own_copy(file, record.source_id, url) for url in record.photos)
                record = record.model_copy(update={"author": author, "photos": photos})
            yield record


def _account_of(file: InputFile) -> str | None:
    path = file.path.with_name("account.js")
    records = file.neighbour(path).json_sample if file.container.holds(path) else []
    return records[0].get("account", {}).get("username") if records else None


def _own_copy(file: InputFile, tweet_id: str, url: str) -> str:
    for folder in ("tweets_media", "tweet_media"):
        name = f"{folder}/{tweet_id}-{PurePosixPath(url).name}"
        if file.container.holds(file.path.parent / name):
            return name
    return url

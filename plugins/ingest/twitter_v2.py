"""Tweets of API v2: pages and stream lines with `includes`, and twarc's lines and CSV."""

import json
from collections.abc import Iterator
from typing import Any

from damagemap.engine import Ingestor, JsonIngestor, open_sheets
from damagemap.engine.plugin import RECORD_FAULTS, Incoming, InputFile
from damagemap.engine.util import InputError
from damagemap.models import Deletion, Post

from .coordinates import point_of
from .tweets import deleted_tweet, place_of, tweet, without_retweet_prefix

Json = dict[str, Any]

# X's specification now says "post" where it said "tweet", and replies come with either.
_OLD_NAMES = {
    "edit_history_post_ids": "edit_history_tweet_ids",
    "note_post": "note_tweet",
    "referenced_posts": "referenced_tweets",
    "posts": "tweets",
}
_TWEET_KEYS = {
    "edit_history_tweet_ids",
    "conversation_id",
    "referenced_tweets",
    "public_metrics",
    "__twarc",
}
_PAGE_KEYS = {"includes", "matching_rules", "__twarc"}
_FLAT_KEYS = {"latitude", "lat", "photos"}


class TwitterV2(JsonIngestor):
    name = "twitter_v2"
    rank = 30

    def recognises(self, record: Json) -> bool:
        data = record.get("data", record)
        first = data[0] if isinstance(data, list) and data else data
        if not isinstance(first, dict) or first.keys() & _FLAT_KEYS:
            return False
        is_page = record.keys() & _PAGE_KEYS or "result_count" in str(record.get("meta"))
        is_tweet = "text" in first and _with_old_names(first).keys() & _TWEET_KEYS
        return bool(is_page or is_tweet or "tweet" in str(first.get("delete")))

    def split(self, record: Json) -> Iterator[Json]:
        """Each tweet with the page's `includes`, by their keys."""
        if "id" in record:
            yield record
            return
        if "data" not in record and "meta" not in record:
            problem = (record.get("errors") or [record])[0]
            raise InputError(f"not a tweet: {problem.get('detail') or problem.get('title') or '?'}")
        included = {
            kind: {item.get("media_key") or item.get("id"): item for item in items}
            for kind, items in _with_old_names(record.get("includes") or {}).items()
        }
        data = record.get("data") or []
        for item in data if isinstance(data, list) else [data]:
            yield {"tweet": item, "included": included}

    def convert(self, item: Json) -> Post | Deletion:
        own, included = item.get("tweet", item), item.get("included", {})
        if notice := own.get("delete"):
            return deleted_tweet(notice["tweet"]["id"])
        return _post(_with_old_names(_original(_with_old_names(own), included)), included)


def _with_old_names(record: Json) -> Json:
    return {_OLD_NAMES.get(name, name): value for name, value in dict(record).items()}


def _original(own: Json, included: Json) -> Json:
    """The tweet that a retweet repeats. Where it is absent, as much as the retweet shows of it."""
    for reference in own.get("referenced_tweets") or ():
        if reference["type"] in ("retweeted", "reposted"):
            shown = {
                "text": without_retweet_prefix(own.get("text", "")),
                "attachments": own.get("attachments"),
            }
            return shown | reference | included.get("tweets", {}).get(reference["id"], {})
    return own


def _post(own: Json, included: Json) -> Post:
    """Reads what a page includes and what twarc has written into the tweet alike."""
    attachments = own.get("attachments") or {}
    media = attachments.get("media") or [
        included.get("media", {}).get(key, {}) for key in attachments.get("media_keys") or ()
    ]
    author = own.get("author") or included.get("users", {}).get(own.get("author_id"), {})
    geo = own.get("geo") or {}
    place = included.get("places", {}).get(geo.get("place_id"), geo)
    edges = (place.get("geo") or {}).get("bbox")
    position = (geo.get("coordinates") or {}).get("coordinates")
    return tweet(
        own["id"],
        text=(own.get("note_tweet") or own)["text"],
        created_at=own.get("created_at"),
        author=author.get("username") or own.get("author_id"),
        point=point_of(*map(float, position)) if position else None,
        place=place_of(place.get("full_name"), edges and (edges[:2], edges[2:])),
        photos=(each.get("url") or each.get("preview_image_url") for each in media),
        versions=own.get("edit_history_tweet_ids"),
    )


class TwarcCsv(Ingestor):
    name = "twarc_csv"
    rank = 30
    _MARKS = ("conversation_id", "author.username", "referenced_tweets.retweeted.id")

    def accepts(self, file: InputFile) -> bool:
        return not file.is_json and all(mark in file.head for mark in self._MARKS)

    def read(self, file: InputFile) -> Iterator[Incoming]:
        [sheet] = open_sheets(file, self._MARKS)
        for number, cells in sheet.rows(resume=True):
            try:
                if isinstance(cells, InputError):
                    raise cells
                yield _post(_unflattened(dict(zip(sheet.header, cells, strict=True))), {})
            except RECORD_FAULTS as error:
                yield file.reject(sheet.place(number), error)


def _unflattened(row: dict[str, str]) -> Json:
    def parsed(column: str) -> Any:
        return json.loads(row.get(column) or "null")

    # twarc has already given a retweet its original's text, and written line breaks as \n.
    own: Json = {
        "text": row["text"].replace("\\n", "\n"),
        "attachments": {"media": parsed("attachments.media")},
    }
    if original := row["referenced_tweets.retweeted.id"]:
        return own | {"id": original, "author": {"username": row.get("retweeted_username")}}
    return own | {
        "id": row["id"],
        "edit_history_tweet_ids": parsed("edit_history_tweet_ids"),
        "created_at": row.get("created_at"),
        "author": {"username": row["author.username"]},
        "geo": {
            "coordinates": {"coordinates": parsed("geo.coordinates.coordinates")},
            "full_name": row.get("geo.full_name"),
            "geo": {"bbox": parsed("geo.geo.bbox")},
        },
    }

"""Bluesky's search, anonymous or with an app password."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from threading import Lock
from typing import Any

from damagemap.engine import FeedError, parse_time
from damagemap.engine.plugin import RECORD_FAULTS, Cursor, Incoming, Search

from ..bluesky import COLLECTION, SOURCE, Bluesky
from .service import Refused
from .windows import Window, WindowedFeed, timestamp

PAGE_SIZE = 100
LOOKUP_SIZE = 25
RECHECKS = 100
# How `getRecord` answers for a deleted post, on new and old servers, and for a deleted account.
GONE = ("RecordNotFound", "Could not locate record", "Could not find repo")


class BlueskySearch(WindowedFeed):
    name = "bluesky"
    title = "Bluesky"
    source = SOURCE
    overlap = timedelta(minutes=5)

    def __init__(self) -> None:
        self._handle = os.environ.get("BLUESKY_HANDLE")
        self.usual_url = "https://bsky.social" if self._handle else "https://api.bsky.app"
        self._session: dict[str, str] = {}
        self._session_lock = Lock()

    def check(self, search: Search) -> None:
        if not search.query.strip():
            raise FeedError("Bluesky needs a query, as --feed bluesky=#harvey.")
        if self._handle:
            self.service.key("BLUESKY_APP_PASSWORD")

    def page(self, search: Search, window: Window) -> tuple[list[Incoming], Any]:
        """Pages by moving `until` back, since Bluesky's own cursor may not reach every hit."""
        position = window.position or {"until": timestamp(window.until, "milliseconds")}
        query = {"q": search.query, "sort": "latest", "since": timestamp(window.since)}
        body = self._get("app.bsky.feed.searchPosts", **query, **position, limit=PAGE_SIZE)
        posts, place = body["posts"], f"page before {position['until']}"
        records = [
            each for post in posts for each in Bluesky().read_record(post, self.title, place)
        ]
        if not body.get("cursor") and len(posts) < PAGE_SIZE:
            return records, None
        if posts and (oldest := _sorted_at(posts[-1])):
            # `until` is exclusive, and more posts may share the last one's millisecond.
            until = timestamp(oldest + timedelta(milliseconds=1), "milliseconds")
            if until < position["until"]:
                return records, {"until": until}
        return records, position | {"cursor": body["cursor"]} if body.get("cursor") else None

    def deleted(self, source_ids: Sequence[str], cursor: Cursor) -> Iterator[str]:
        asked = source_ids[:RECHECKS]
        for start in range(0, len(asked), LOOKUP_SIZE):
            uris = list(asked[start : start + LOOKUP_SIZE])
            shown = {
                post["uri"] for post in self._get("app.bsky.feed.getPosts", uris=uris)["posts"]
            }
            yield from (uri for uri in uris if uri not in shown and self._is_gone(uri))

    def _is_gone(self, uri: str) -> bool:
        """A post is also left out of a list when it is merely hidden from this viewer."""
        did, _, key = uri.removeprefix("at://").split("/")
        try:
            self._get("com.atproto.repo.getRecord", repo=did, collection=COLLECTION, rkey=key)
        except Refused as refusal:
            return any(answer in str(refusal) for answer in GONE)
        return False

    def _get(self, method: str, **params: object) -> Any:
        def call(token: str | None) -> Any:
            return self.service.json("GET", f"/xrpc/{method}", token=token, params=params)

        try:
            return call(self._token() if self._handle else None)
        except Refused as refusal:
            if self._handle and re.search("(Expired|Invalid)Token", str(refusal)):
                return call(self._token(expired=True))
            if not self._handle and refusal.status in (401, 403):
                advice = "set BLUESKY_HANDLE and BLUESKY_APP_PASSWORD to sign in"
                raise Refused(f"{refusal}; {advice}", refusal.status) from None
            raise

    def _token(self, expired: bool = False) -> str:
        """Signing in is allowed 300 times a day, so one session serves the whole watch."""
        with self._session_lock:
            if expired and self._session:
                refresh_token, self._session = self._session["refreshJwt"], {}
                # That token may itself be expired or revoked.
                with suppress(Refused):
                    self._open("refreshSession", token=refresh_token)
            if not self._session:
                password = self.service.key("BLUESKY_APP_PASSWORD")
                self._open("createSession", json={"identifier": self._handle, "password": password})
            return self._session["accessJwt"]

    def _open(self, method: str, **request: Any) -> None:
        reply = self.service.json("POST", f"/xrpc/com.atproto.server.{method}", **request)
        self._session = {
            key: self.service.secret(reply[key]) for key in ("accessJwt", "refreshJwt")
        }


def _sorted_at(post: Any) -> datetime | None:
    """The time that search orders by: the earlier of the claimed time and that of indexing."""
    try:
        return min(map(parse_time, (post["record"]["createdAt"], post["indexedAt"])))
    except RECORD_FAULTS:
        return None

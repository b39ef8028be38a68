"""A hashtag's timeline on one Mastodon server."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from hashlib import blake2b
from typing import Any

from damagemap.engine import FeedError, Page
from damagemap.engine.plugin import Cursor, Incoming, Search
from damagemap.models import Post

from ..mastodon import SOURCE, Mastodon
from .service import Refused, Unavailable
from .windows import Window, WindowedFeed

PAGE_SIZE = 40
RECHECKS = 20
REMEMBERED_IDS = 5000
GONE = (404, 410)


class MastodonHashtag(WindowedFeed):
    name = "mastodon"
    title = "Mastodon"
    source = SOURCE
    usual_url = "https://mastodon.social"
    # Other servers' posts can take this long to arrive, and are then filed under their own time.
    overlap = timedelta(minutes=30)

    def __init__(self) -> None:
        self._local_ids: dict[str, dict[str, str]] = {}

    def check(self, search: Search) -> None:
        if not re.fullmatch(r"#?[^\s#/?,.%]+", search.query):
            raise FeedError("Mastodon needs one hashtag, as --feed mastodon=harvey.")
        if self._token and not self.settings.url:
            raise FeedError(
                "MASTODON_TOKEN is only sent to its own server: "
                "name that in DAMAGEMAP_PLUGINS__MASTODON__URL."
            )

    def pages(self, search: Search, cursor: Cursor) -> Iterator[Page]:
        """Keeps this server's ids of the latest posts, which `deleted` has to ask by."""
        server = self.settings.url or self.usual_url
        cursor = cursor if cursor.get("server") == server else {}
        ids = self._local_ids[search.query] = dict(cursor.get("ids", ()))
        for page in super().pages(search, cursor):
            latest = sorted(ids.items(), key=lambda pair: (len(pair[1]), pair[1]))[-REMEMBERED_IDS:]
            yield Page(page.records, {**page.cursor, "server": server, "ids": dict(latest)})

    def page(self, search: Search, window: Window) -> tuple[list[Incoming], Any]:
        """Newest first, until a whole page is older than the window: there is no date filter."""
        statuses = self._timeline(search.query.removeprefix("#"), window.position)
        records: list[Incoming] = []
        reached_window = False
        for status in statuses:
            [record] = Mastodon().read_record(status, self.title, f"status {status['id']}")
            if isinstance(record, Post) and record.created_at:
                if record.created_at < window.since:
                    continue
                reached_window = True
                if record.created_at > (search.event.ends_at or record.created_at):
                    continue
                self._local_ids[search.query][_trace(record.source_id)] = str(status["id"])
            records.append(record)
        return records, str(statuses[-1]["id"]) if reached_window else None

    def deleted(self, source_ids: Sequence[str], cursor: Cursor) -> Iterator[str]:
        ids = cursor.get("ids", {})
        for uri in [uri for uri in source_ids if _trace(uri) in ids][:RECHECKS]:
            try:
                self._get(f"/api/v1/statuses/{ids[_trace(uri)]}")
            except Refused as refusal:
                # A proxy's own "not found" page is no word on the status.
                if refusal.status in GONE and '"error"' in str(refusal):
                    yield uri

    def _timeline(self, tag: str, before: str | None) -> list[Any]:
        params = {"limit": PAGE_SIZE} | ({"max_id": before} if before else {})
        try:
            statuses = self._get(f"/api/v1/timelines/tag/{tag}", params=params)
        except Refused as refusal:
            if refusal.status == 404 and '"error"' in str(refusal):  # Nobody has used the tag yet.
                return []
            raise
        if not isinstance(statuses, list):
            raise Unavailable("Mastodon's reply is not a list of statuses")
        return statuses

    def _get(self, path: str, **request: Any) -> Any:
        return self.service.json("GET", path, token=self._token, **request)

    @property
    def _token(self) -> str | None:
        return self.service.key("MASTODON_TOKEN") if os.environ.get("MASTODON_TOKEN") else None


def _trace(uri: str) -> str:
    """A URI names its author, and the cursor outlives a purge."""
    return blake2b(uri.encode(), digest_size=8).hexdigest()

"""A hashtag's timeline on one Mastodon server."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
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

log = logging.getLogger(__name__)


class MastodonHashtag(WindowedFeed):
    name = "mastodon"
    title = "Mastodon"
    source = SOURCE
    usual_url = "https://mastodon.social"
    # A post that the server fetches late, as for a reply or a boost, is filed under its own time.
    overlap = timedelta(minutes=30)

    def __init__(self) -> None:
        self._local_ids: dict[str, dict[str, str]] = {}
        self._is_access_checked = False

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
        if not (statuses or window.position) or not self._is_access_checked:
            self._check_access(is_empty=not statuses)
        records: list[Incoming] = []
        reached_window = False
        for status in statuses:
            [record] = Mastodon().read_record(status, self.title, f"status {status['id']}")
            if isinstance(record, Post) and record.created_at:
                if _filed_at(str(status["id"]), record.created_at) < window.since:
                    continue
                reached_window = True
                if (
                    not search.since
                    <= record.created_at
                    <= (search.event.ends_at or record.created_at)
                ):
                    continue
                self._local_ids[search.query][_uri_hash(record.source_id)] = str(status["id"])
            records.append(record)
        return records, str(statuses[-1]["id"]) if reached_window else None

    def deleted(self, source_ids: Sequence[str], cursor: Cursor) -> Iterator[str]:
        ids = cursor.get("ids", {})
        for uri in [uri for uri in source_ids if _uri_hash(uri) in ids][:RECHECKS]:
            try:
                self._get(f"/api/v1/statuses/{ids[_uri_hash(uri)]}")
            except Refused as refusal:
                # A proxy's own "not found" page is no word on the status.
                if refusal.status in GONE and '"error"' in str(refusal):
                    yield uri

    def _check_access(self, is_empty: bool) -> None:
        """Since version 4.5, a server leaves out the posts that it may not show, without a word."""
        try:
            instance = self._get("/api/v2/instance")
            access = instance["configuration"]["timelines_access"]["hashtag_feeds"]
        except (Refused, KeyError, TypeError):  # An older server, or other software.
            access = {}
        allowed = ("public", "authenticated") if self._token else ("public",)
        if closed := [origin for origin, who in access.items() if who not in allowed]:
            problem = (
                f"This Mastodon server hides {' and '.join(closed)} posts from its hashtag feeds: "
                "name another in DAMAGEMAP_PLUGINS__MASTODON__URL"
                + (", or set MASTODON_TOKEN." if "authenticated" in access.values() else ".")
            )
            if is_empty:
                raise FeedError(problem)
            log.warning(problem)
        self._is_access_checked = True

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


def _filed_at(local_id: str, created_at: datetime) -> datetime:
    """Timelines go by id, whose upper bits are the millisecond at which the post arrived."""
    arrived_s = (int(local_id) >> 16) / 1000 if local_id.isdecimal() else 0
    # Other software has ids of other kinds.
    is_time = (
        created_at.timestamp() < arrived_s < (datetime.now(UTC) + timedelta(days=1)).timestamp()
    )
    return datetime.fromtimestamp(arrived_s, UTC) if is_time else created_at


def _uri_hash(uri: str) -> str:
    """A URI names its author, and the cursor outlives a purge."""
    return blake2b(uri.encode(), digest_size=8).hexdigest()

"""Search on X, API v2. X charges for each post read."""

import logging
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from damagemap.engine import FeedError
from damagemap.engine.plugin import Cursor, Incoming, Search

from ..tweets import SOURCE
from ..twitter_v2 import TwitterV2
from .service import Unavailable
from .windows import ServiceSettings, Window, WindowedFeed, timestamp
from .x_compliance import ComplianceJobs

# X charges for each expansion, and for an author twice as much as for a post.
FIELDS = {
    "expansions": "attachments.media_keys,geo.place_id",
    "tweet.fields": "author_id,created_at,geo,note_tweet",
    "media.fields": "url,preview_image_url",
    "place.fields": "geo,full_name",
}
SMALLEST_PAGE = 10
LARGEST_PAGE = 100
# Recent search reaches back seven days from when a request arrives, perhaps after a long wait.
RECENT = timedelta(days=7, hours=-1)

log = logging.getLogger(__name__)


class XSettings(ServiceSettings):
    archive: bool = False
    """Search the full archive, not just the last seven days."""


class XSearch(WindowedFeed):
    name = "x"
    title = "X"
    source = SOURCE
    usual_url = "https://api.x.com"
    settings: XSettings = XSettings()
    lag = timedelta(seconds=30)

    @property
    def token(self) -> str:
        return self.service.key("X_BEARER_TOKEN")

    def check(self, search: Search) -> None:
        if not (self.token and search.query.strip()):
            raise FeedError(f"X needs a query, as --feed '{self.name}=#harvey has:images'.")

    def page(self, search: Search, window: Window) -> tuple[list[Incoming], Any]:
        since = self._reachable(window)
        if since >= window.until:
            return [], None
        query = {
            "query": originals_only(search.query),
            "start_time": timestamp(since),
            "end_time": timestamp(window.until),
            **({"next_token": window.position} if window.position else {}),
        }
        body = self._paid_search(search, query)
        records = list(
            TwitterV2().read_record(body, self.title, f"page before {query['end_time']}")
        )
        return records, body["meta"].get("next_token")

    def account_of(self, handle: str) -> str | None:
        if handle.isdigit() or not re.fullmatch(r"\w{1,15}", handle, re.ASCII):
            return None
        body = self.service.json("GET", f"/2/users/by/username/{handle}", token=self.token)
        return body.get("data", {}).get("id")

    def deleted(self, source_ids: Sequence[str], cursor: Cursor) -> Iterable[str]:
        return self._compliance.deleted(source_ids)

    @cached_property
    def _compliance(self) -> ComplianceJobs:
        return ComplianceJobs(self.service, self.token)

    def _reachable(self, window: Window) -> datetime:
        earliest = datetime.now(UTC) - RECENT
        if self.settings.archive or window.since >= earliest:
            return window.since
        if window.position is None:
            log.warning(
                "X's recent search starts at %s. Earlier posts need the setting archive = true.",
                timestamp(earliest),
            )
        return earliest

    def _paid_search(self, search: Search, query: dict[str, str]) -> Any:
        path = f"/2/tweets/search/{'all' if self.settings.archive else 'recent'}"
        unused = search.budget.take(LARGEST_PAGE, at_least=SMALLEST_PAGE)
        try:
            params = FIELDS | query | {"max_results": unused}
            body = self.service.json("GET", path, self._check_page, token=self.token, params=params)
            unused -= len(body.get("data") or ())
            return body
        finally:
            search.budget.give_back(unused)

    def _check_page(self, body: Any) -> None:
        if not isinstance(body, dict) or "meta" not in body:
            raise Unavailable(f"X's reply is not a page: {self.service.scrubbed(body)}")


def originals_only(query: str) -> str:
    """A retweet would be paid for, and then dropped as a duplicate."""
    return f"({query}) -is:retweet"

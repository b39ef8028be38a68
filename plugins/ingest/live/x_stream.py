"""X's filtered stream. A search fills in whatever was posted while it was not connected."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from damagemap.engine import FeedError, Page
from damagemap.engine.plugin import Cursor, Incoming, Search
from damagemap.models import Post

from ..twitter_v2 import TwitterV2
from .service import Unavailable
from .x_search import FIELDS, XSearch, originals_only

STREAM = "/2/tweets/search/stream"
TAG_PREFIX = "damagemap "


class XStream(XSearch):
    name = "x_stream"

    def pages(self, search: Search, cursor: Cursor) -> Iterator[Page]:
        for page in super().pages(search, cursor):
            cursor = page.cursor
            yield page
        if search.once or _is_after_end(search, datetime.now(UTC)):
            return
        rule = self._install_rule(search)
        # Each post is paid for as it arrives, so one read is always held in reserve.
        search.budget.take(1)
        reserved = 1
        try:
            with self.service.lines(STREAM, token=self.token, params=FIELDS) as lines:
                self._remove_rules(but=rule)
                for page, is_paid in self._follow(search, cursor, lines, rule):
                    reserved -= is_paid
                    yield page
                    reserved = reserved or search.budget.take(1)
        finally:
            search.budget.give_back(reserved)

    def _follow(
        self, search: Search, cursor: Cursor, lines: Iterator[bytes], rule: str
    ) -> Iterator[tuple[Page, bool]]:
        """Each page, and whether it is a post that the stream has charged for."""
        connected_at: datetime | None = datetime.now(UTC)
        for line in lines:
            records, is_paid = self._records(line, rule)
            records = [
                each
                for each in records
                if not (isinstance(each, Post) and _is_after_end(search, each.created_at))
            ]
            if _is_after_end(search, datetime.now(UTC)):
                # The next round searches the last moments.
                yield Page(records, cursor), is_paid
                return
            settled = datetime.now(UTC) - self.lag
            if connected_at is None:
                cursor = {"since": settled.replace(microsecond=0).isoformat()}
            yield Page(records, cursor), is_paid
            # The moments just before connecting become searchable only now. Until they have
            # been searched, the cursor stays behind them.
            if connected_at and settled.replace(microsecond=0) >= connected_at:
                yield from ((page, False) for page in super().pages(search, cursor))
                connected_at = None

    def _records(self, line: bytes, rule: str) -> tuple[list[Incoming], bool]:
        if not line.strip():
            return [], False
        try:
            message = json.loads(line)
        except ValueError:
            # Reconnecting searches for whatever the line was.
            raise Unavailable("X's stream sent a line that is not JSON") from None
        if "data" not in message:
            raise Unavailable(f"X ended the stream: {self.service.scrubbed(message)}")
        # One stream carries the posts of all the account's rules.
        is_ours = rule in [each["id"] for each in message.get("matching_rules", [{"id": rule}])]
        records = TwitterV2().read_record(message, self.title, "stream") if is_ours else ()
        return list(records), "text" in message["data"]

    def _install_rule(self, search: Search) -> str:
        """Make the query a rule, and give its id."""
        value, tag = originals_only(search.query), TAG_PREFIX + search.event.name
        rules = self._rules("GET").get("data") or []
        if same := [rule for rule in rules if rule["value"] == value]:
            return str(same[0]["id"])
        reply = self._rules("POST", json={"add": [{"value": value, "tag": tag}]})
        if not reply.get("data"):
            raise FeedError(f"X refused the rule: {self.service.scrubbed(reply.get('errors'))}")
        return str(reply["data"][0]["id"])

    def _remove_rules(self, but: str) -> None:
        """Earlier watches' rules would be paid for. X allows one connection, so none is in use."""
        rules = self._rules("GET").get("data") or []
        ours = [rule["id"] for rule in rules if (rule.get("tag") or "").startswith(TAG_PREFIX)]
        if stale := [id_ for id_ in ours if id_ != but]:
            self._rules("POST", json={"delete": {"ids": stale}})

    def _rules(self, method: str, **request: Any) -> Any:
        return self.service.json(method, f"{STREAM}/rules", token=self.token, **request)


def _is_after_end(search: Search, moment: datetime | None) -> bool:
    return bool(moment and search.event.ends_at and moment > search.event.ends_at)

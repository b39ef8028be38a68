import logging
import time
import traceback
from datetime import UTC, datetime, timedelta

import pytest

from damagemap.engine import DamagemapError, FeedError
from damagemap.models import Deletion
from damagemap.plugins.ingest.live.x_search import XSearch
from damagemap.plugins.ingest.live.x_stream import XStream


class X:
    """Search as documented: newest first, a start that is inclusive and an end that is not."""

    def __init__(self):
        self.tweets, self.rules, self.stream = [], [], None

    def post(self, moment):
        number = len(self.tweets) + 1
        self.tweets.append(
            {
                "id": str(number),
                "text": f"Tweet {number}",
                "created_at": moment.isoformat(),
                "attachments": {"media_keys": [f"3_{number}"]},
            }
        )
        return self.tweets[-1]

    def __call__(self, request):
        assert request.token == "x-SECRET%3D"
        if request.path.endswith("/rules"):
            return self.edit_rules(request.json or {})
        return self.stream() if request.path.endswith("/stream") else self.search(request)

    def search(self, request):
        start, end = (datetime.fromisoformat(request[key]) for key in ("start_time", "end_time"))
        size, skip = int(request["max_results"]), int(request.get("next_token", 0))
        too_old = "recent" in request.path and start < datetime.now(UTC) - timedelta(days=7)
        if too_old or not 10 <= size <= 100:
            return 400, {}, {"title": "Invalid Request"}
        hits = [t for t in self.tweets if start <= datetime.fromisoformat(t["created_at"]) < end]
        data = hits[::-1][skip : skip + size]
        meta = {"result_count": len(data)}
        if skip + size < len(hits):
            meta["next_token"] = str(skip + size)
        media = [{"media_key": f"3_{t['id']}", "url": f"https://x.test/{t['id']}"} for t in data]
        return (
            {"data": data, "includes": {"media": media}, "meta": meta} if data else {"meta": meta}
        )

    def edit_rules(self, change):
        added = [rule | {"id": "ours"} for rule in change.get("add", ())]
        gone = change.get("delete", {}).get("ids", ())
        self.rules = [rule for rule in self.rules if rule["id"] not in gone] + added
        return {"data": added or self.rules}


@pytest.fixture
def x(service, hour_ago):
    service.answer = X()
    for second in range(250):
        service.answer.post(hour_ago + timedelta(seconds=second))
    return service.answer


def test_every_page_is_read_once_with_its_own_media(x, follow):
    follower = follow(XSearch).round().round()
    assert sorted(follower.ids, key=int) == [tweet["id"] for tweet in x.tweets]
    assert all(post.photos == (f"https://x.test/{post.source_id}",) for post in follower.records)
    assert follower.search.budget.left == 10_000 - 250


def test_a_cursor_resumes_between_pages(x, follow):
    first, second = follow(XSearch).round(pages=1), follow(XSearch)
    second.cursor = first.cursor
    assert sorted(first.ids + second.round().ids, key=int) == [tweet["id"] for tweet in x.tweets]


def test_an_empty_page_with_a_token_is_not_the_end(x, follow, service):
    service.faults = [{"meta": {"result_count": 0, "next_token": "0"}}]
    assert len(follow(XSearch).round().ids) == 250


def test_reads_stop_at_the_budget_and_go_on_when_it_is_raised(x, follow):
    follower = follow(XSearch, budget=135)
    with pytest.raises(FeedError, match="spent"):
        follower.round()
    assert len(follower.ids) == 135
    follower.search.budget.left = 1000
    assert len(set(follower.round().ids)) == len(follower.ids) == 250


@pytest.mark.parametrize(("archive", "count"), [(False, 250), (True, 251)])
def test_only_the_archive_reaches_past_a_week(x, follow, hour_ago, caplog, archive, count):
    x.post(hour_ago - timedelta(days=20))
    follower = follow(XSearch, since=hour_ago - timedelta(days=30), archive=archive).round()
    assert len(follower.ids) == count
    assert ("recent search starts at" in caplog.text) != archive


def test_a_rate_limit_is_waited_out(x, follow, service, waits):
    service.faults = [(429, {"x-rate-limit-reset": int(time.time()) + 600}, {})]
    assert len(follow(XSearch).round().ids) == 250
    assert 500 < max(waits) <= 600


def test_the_last_allowed_call_is_followed_by_a_wait(x, follow, service, waits):
    limit = {"x-rate-limit-remaining": 0, "x-rate-limit-reset": int(time.time()) + 600}
    service.faults = [(200, limit, {"meta": {"next_token": "0"}})]
    follow(XSearch).round()
    assert 500 < max(waits) <= 600


def test_passing_failures_are_tried_again(x, follow, service):
    service.faults = [(503, {}, b""), "hang up", b"", b"<html>", {"errors": [{"title": "Oops"}]}]
    assert len(follow(XSearch).round().ids) == 250


def test_a_lasting_outage_costs_nothing_and_does_not_end_the_feed(x, follow, service):
    service.faults = [(503, {}, b"")] * 6
    follower = follow(XSearch)
    with pytest.raises(DamagemapError, match="503") as raised:
        follower.round()
    assert not isinstance(raised.value, FeedError)
    assert follower.search.budget.left == 10_000


@pytest.mark.parametrize(
    "status, body",
    [
        (401, {"detail": "Bad token x-SECRET%3D, that is x-SECRET="}),
        (402, {"title": "CreditsDepleted"}),
        (429, {"type": "https://api.x.com/2/problems/usage-capped"}),
        (302, {}),
    ],
)
def test_a_refusal_ends_the_feed_and_shows_no_key(x, follow, service, caplog, status, body):
    caplog.set_level(logging.DEBUG)
    service.faults = [(500, {}, body), (status, {"Location": "/elsewhere"}, body)]
    with pytest.raises(FeedError, match=str(status)) as raised:
        follow(XSearch).round()
    assert len(service.requests) == 2
    logged = str([vars(record) for record in caplog.records])
    assert "SECRET" not in logged + "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("key", ["", "SECRET\nmore", "SECRET…"])
def test_a_missing_or_garbled_key_is_named_but_not_shown(follow, monkeypatch, key):
    monkeypatch.setenv("X_BEARER_TOKEN", key)
    with pytest.raises(FeedError, match="X_BEARER_TOKEN") as raised:
        follow(XSearch).round()
    assert "SECRET" not in str(raised.value)


def line(tweet, rule="ours"):
    return {"data": tweet, "matching_rules": [{"id": rule}]}


def test_the_stream_keeps_other_rules_and_skips_their_posts(x, follow):
    theirs = {"id": "theirs", "value": "cats", "tag": "pets"}
    x.rules = [theirs, {"id": "old", "value": "irma", "tag": "damagemap storm"}]

    def stream():
        yield line({"id": "900", "text": "A cat"}, "theirs")
        yield b"\r\n"
        yield '{"data": {"id": "901", "text": "One\u2028line"}}\r\n'.encode()
        yield {"data": {"delete": {"tweet": {"id": "7"}}}}

    x.stream = stream
    follower = follow(XStream).round()
    assert [rule["value"] for rule in x.rules] == ["cats", "(harvey) -is:retweet"]
    assert follower.ids[250:] == ["901"]
    assert follower.records[-1] == Deletion(source="twitter", source_id="7")
    assert follower.search.budget.left == 10_000 - 252


def test_what_the_stream_missed_is_searched_for(x, follow):
    def stream():
        x.post(datetime.now(UTC))
        yield b"\r\n"
        time.sleep(1.1)
        yield line(x.post(datetime.now(UTC)))
        yield {"errors": [{"title": "operational-disconnect"}]}

    x.stream = stream
    follower = follow(XStream)
    follower.feed.lag = timedelta(0)
    with pytest.raises(DamagemapError, match="operational-disconnect"):
        follower.round()
    assert set(follower.ids) == {tweet["id"] for tweet in x.tweets}


def test_the_stream_stops_at_the_budget(x, follow):
    x.tweets.clear()
    x.stream = lambda: (line({"id": str(number), "text": "Hi"}) for number in range(99))
    follower = follow(XStream, budget=12)
    with pytest.raises(FeedError, match="spent"):
        follower.round()
    assert (len(follower.ids), follower.search.budget.left) == (12, 0)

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
        self.jobs, self.results, self.authors_billed = [], {}, 0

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
        if "/compliance/" in request.path:
            return self.compliance(request)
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
        if "author_id" in request["expansions"]:
            self.authors_billed += len(data)
        if "author_id" in request["tweet.fields"]:
            data = [tweet | {"author_id": "5"} for tweet in data]
        meta = {"result_count": len(data)}
        if skip + size < len(hits):
            meta["next_token"] = str(skip + size)
        media = [{"media_key": f"3_{t['id']}", "url": f"https://x.test/{t['id']}"} for t in data]
        return (
            {"data": data, "includes": {"media": media}, "meta": meta} if data else {"meta": meta}
        )

    def compliance(self, request):
        """One job at a time, whose signed links need the token too."""
        if request.method == "POST":
            if any(job["status"] != "complete" for job in self.jobs):
                return 409, {}, {"title": "Conflict"}
            id_ = str(len(self.jobs))
            link = f"{self.url}/2/compliance/file?job={id_}"
            job = {"id": id_, "created_at": id_, "status": "created"}
            self.jobs.append(request.json | job | {"upload_url": link, "download_url": link})
            return {"data": self.jobs[-1]}
        if request.path.endswith("/jobs"):
            return {"data": self.jobs} if self.jobs else {"meta": {"result_count": 0}}
        job = self.jobs[int(request["job"])]
        if request.method == "PUT":
            job.update(status="in_progress", ids=request.body.split("\n"))
            return b""
        return (
            {"id": id_, "action": self.results[id_]} for id_ in job["ids"] if id_ in self.results
        )

    def edit_rules(self, change):
        added = [rule | {"id": "ours"} for rule in change.get("add", ())]
        gone = change.get("delete", {}).get("ids", ())
        self.rules = [rule for rule in self.rules if rule["id"] not in gone] + added
        return {"data": added or self.rules}


@pytest.fixture
def x(service, hour_ago):
    service.answer = X()
    service.answer.url = service.url
    for second in range(250):
        service.answer.post(hour_ago + timedelta(seconds=second))
    return service.answer


def test_every_page_is_read_once_with_its_own_media(x, follow):
    follower = follow(XSearch).round().round()
    assert sorted(follower.ids, key=int) == [tweet["id"] for tweet in x.tweets]
    assert all(post.photos == (f"https://x.test/{post.source_id}",) for post in follower.records)
    assert follower.search.budget.left == 10_000 - 250


def test_authors_are_told_apart_without_being_paid_for(x, follow):
    assert {post.author for post in follow(XSearch).round().records} == {"5"}
    assert x.authors_billed == 0


def test_deletions_are_learnt_from_a_compliance_job_even_by_a_later_watch(x, follow):
    x.results = {"1": "delete", "2": "rehydrate", "3": "scrub_geo"}
    first, later = follow(XSearch), follow(XStream)
    for feed in (first.feed, later.feed):
        assert list(feed.deleted(["1", "2", "3", "4"], {})) == []
    x.jobs[0]["status"] = "complete"
    assert list(first.feed.deleted(["1"], {})) == ["1", "3"]
    assert list(first.feed.deleted(["1"], {})) == []
    assert (len(x.jobs), first.search.budget.left) == (1, 10_000)
    assert list(later.feed.deleted(["1"], {})) == ["1", "3"]


def test_a_refused_compliance_job_is_reported_and_does_not_end_the_feed(x, follow, service):
    service.faults = [(403, {}, {"title": "Client Forbidden"})]
    with pytest.raises(DamagemapError, match=r"deleted posts.*403") as raised:
        list(follow(XSearch).feed.deleted(["1"], {}))
    assert not isinstance(raised.value, FeedError)


def test_the_token_does_not_follow_a_link_to_another_address(follow, service):
    service.answer = lambda request: b""
    feed = follow(XSearch, url=f"{service.url}/api").feed
    feed.service.transfer("GET", f"{service.url}/storage?signature=1", feed.token)
    assert service.requests[0].token == ""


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
    x.rules = [theirs, {"id": "old", "value": "irma", "tag": "damagemap irma"}]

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


def test_the_stream_stops_at_the_events_end(x, follow, monkeypatch, hour_ago):
    end, skipped = hour_ago + timedelta(hours=2), []

    class Clock(datetime):
        @staticmethod
        def now(zone):
            return datetime.now(zone) + sum(skipped, timedelta())

    monkeypatch.setattr("damagemap.plugins.ingest.live.x_stream.datetime", Clock)
    x.tweets.clear()
    x.stream = lambda: (line(x.post(end + timedelta(seconds=n))) for n in range(99))
    follower = follow(XStream, end=end)
    for page in follower.feed.pages(follower.search, {}):
        follower.records += page.records
        if page.records:
            skipped.append(timedelta(hours=2))
    assert (follower.ids, follower.search.budget.left) == (["1"], 10_000 - 2)


def test_the_stream_stops_at_the_budget(x, follow):
    x.tweets.clear()
    x.stream = lambda: (line({"id": str(number), "text": "Hi"}) for number in range(99))
    follower = follow(XStream, budget=12)
    with pytest.raises(FeedError, match="spent"):
        follower.round()
    assert (len(follower.ids), follower.search.budget.left) == (12, 0)

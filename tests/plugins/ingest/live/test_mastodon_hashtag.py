from datetime import UTC, datetime, timedelta

import pytest

from damagemap.engine import FeedError
from damagemap.plugins.ingest.live.mastodon import MastodonHashtag


def uri(number):
    return f"https://far.test/users/ana/statuses/{number}"


@pytest.fixture
def access():
    return {"local": "public", "remote": "public"}


@pytest.fixture
def timeline(service, hour_ago, access):
    """Statuses by this server's id, ten seconds apart. The first 100 are too old."""
    statuses = {
        1000 + number: {
            "id": str(1000 + number),
            "uri": uri(number),
            "created_at": (hour_ago + timedelta(seconds=10 * (number - 100))).isoformat(),
            "content": "<p>Flood</p>",
            "account": {"acct": "ana@far.test"},
        }
        for number in range(200)
    }

    def answer(request):
        if request.path == "/api/v2/instance":
            return {"configuration": {"timelines_access": {"hashtag_feeds": access}}}
        if request.path == "/api/v1/timelines/tag/harvey":
            if "public" not in access.values():
                return []
            older = [s for id_, s in statuses.items() if id_ < int(request.get("max_id", 2**63))]
            return older[::-1][: min(int(request["limit"]), 30)]
        id_ = int(request.path.removeprefix("/api/v1/statuses/"))
        return statuses.get(id_) or (404, {}, {"error": "Record not found"})

    service.answer = answer
    return statuses


def test_the_timeline_is_read_back_to_the_start_across_a_restart(timeline, follow):
    first, second = follow(MastodonHashtag, "#harvey"), follow(MastodonHashtag, "#harvey")
    second.cursor = first.round(pages=2).cursor
    assert first.ids + second.round().ids == [uri(n) for n in range(199, 99, -1)]


def test_a_limit_that_ends_at_an_iso_time_is_waited_out(timeline, follow, service, waits):
    reset = datetime.now(UTC) + timedelta(seconds=200)
    service.faults = [(429, {"X-RateLimit-Reset": reset.isoformat()}, {})]
    assert len(follow(MastodonHashtag).round().ids) == 100
    assert 100 < max(waits) <= 200


@pytest.mark.parametrize("reply", [[], (404, {}, {"error": "Record not found"})])
@pytest.mark.parametrize("old_server", [[], [(404, {}, b"")], [{"configuration": {}}]])
def test_an_unused_tag_is_no_error(timeline, service, follow, reply, old_server):
    service.faults = [reply, *old_server]
    assert follow(MastodonHashtag).round().records == []


def test_a_disabled_feed_is_not_taken_for_a_quiet_one(timeline, follow, access):
    follower = follow(MastodonHashtag).round()
    access.update(local="disabled", remote="disabled")
    follower.cursor = cursor = follower.cursor | {"since": follower.search.since.isoformat()}
    with pytest.raises(FeedError, match="hides local and remote posts"):
        follower.round()
    assert follower.cursor == cursor


def test_a_half_disabled_feed_is_named(timeline, follow, access, caplog):
    access["remote"] = "disabled"
    assert follow(MastodonHashtag).round().ids
    assert "hides remote posts" in caplog.text


def test_posts_that_federate_late_are_kept_unless_from_before_the_start(timeline, follow, hour_ago):
    follower = follow(MastodonHashtag).round()
    arrival = int(datetime.now(UTC).timestamp() * 1000) << 16
    for number in range(200, 300):
        written = hour_ago + timedelta(minutes=1 if number == 200 else -1)
        late = {"id": str(arrival + number), "uri": uri(number), "created_at": written.isoformat()}
        timeline[arrival + number] = timeline[1000] | late
    assert follower.round().ids[100:] == [uri(200)]


def test_a_deleted_status_is_found_by_this_servers_id(timeline, follow, service):
    follower = follow(MastodonHashtag).round()
    del timeline[1150]
    service.faults = [(404, {"Content-Type": "text/html"}, b"<html>")]
    asked = [uri(148), uri(149), uri(150), "https://unknown.test/1"]
    assert list(follower.feed.deleted(asked, follower.cursor)) == [uri(150)]
    assert "ana" not in str(follower.cursor)


def test_a_token_goes_only_to_a_named_server(timeline, follow, service, monkeypatch):
    monkeypatch.setenv("MASTODON_TOKEN", "SECRET")
    unnamed = follow(MastodonHashtag, url=None)
    with pytest.raises(FeedError, match="own server"):
        unnamed.feed.check(unnamed.search)
    follow(MastodonHashtag).round()
    assert service.requests[0].token == "SECRET"

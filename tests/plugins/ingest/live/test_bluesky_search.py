from datetime import datetime, timedelta

import pytest

from damagemap.engine import FeedError
from damagemap.plugins.ingest.live.bluesky import BlueskySearch


def uri(number):
    return f"at://did:plc:a/app.bsky.feed.post/{number}"


class Bluesky:
    """Search whose own cursor gives out after 200 hits."""

    def __init__(self, moments):
        self.posts = [
            {
                "uri": uri(number),
                "indexedAt": moment.isoformat(),
                "record": {"text": "Flood", "createdAt": moment.isoformat()},
            }
            for number, moment in enumerate(moments)
        ]

    def __call__(self, request):
        since, until = (datetime.fromisoformat(request[key]) for key in ("since", "until"))
        hits = [p for p in self.posts if since <= datetime.fromisoformat(p["indexedAt"]) < until]
        start = int(request.get("cursor", 0))
        end = start + int(request["limit"])
        more = {"cursor": str(end)} if end < min(len(hits), 200) else {}
        return {"posts": hits[::-1][start:end], **more}


@pytest.mark.parametrize("per_instant", [1, 7, 150])
def test_every_hit_is_reached(service, follow, hour_ago, per_instant):
    service.answer = Bluesky(hour_ago + timedelta(seconds=n // per_instant) for n in range(450))
    assert set(follow(BlueskySearch).round().ids) == set(map(uri, range(450)))


def test_a_late_arrival_is_found_next_round(service, follow, hour_ago):
    service.answer = Bluesky([])
    follower = follow(BlueskySearch).round()
    service.answer = Bluesky([hour_ago + timedelta(minutes=58)])
    assert follower.round().ids == [uri(0)]


def test_one_session_is_opened_and_refreshed(service, follow, monkeypatch, hour_ago):
    monkeypatch.setenv("BLUESKY_HANDLE", "me.test")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", "SECRET")
    service.answer = Bluesky([hour_ago])
    service.faults = [
        {"accessJwt": "access-1", "refreshJwt": "refresh-1"},
        (400, {}, {"error": "ExpiredToken"}),
        {"accessJwt": "access-2", "refreshJwt": "refresh-2"},
    ]
    follower = follow(BlueskySearch).round().round()
    assert service.requests[0].json == {"identifier": "me.test", "password": "SECRET"}
    assert [(each.path.rpartition(".")[2], each.token) for each in service.requests] == [
        ("createSession", ""),
        ("searchPosts", "access-1"),
        ("refreshSession", "refresh-1"),
        ("searchPosts", "access-2"),
        ("searchPosts", "access-2"),
    ]
    assert follower.ids == [uri(0)]


def test_a_session_that_cannot_be_refreshed_is_opened_anew(service, follow, monkeypatch, hour_ago):
    monkeypatch.setenv("BLUESKY_HANDLE", "me.test")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", "SECRET")
    service.answer = Bluesky([hour_ago])
    session, expired = (
        {"accessJwt": "a-1", "refreshJwt": "r-1"},
        (400, {}, {"error": "ExpiredToken"}),
    )
    service.faults = [session, expired, expired, session]
    assert follow(BlueskySearch).round().ids == [uri(0)]
    assert service.requests[3].path.endswith("createSession")


def test_an_anonymous_refusal_says_how_to_sign_in(service, follow):
    service.faults = [(403, {"Content-Type": "text/html"}, b"<html>")]
    with pytest.raises(FeedError, match="BLUESKY_APP_PASSWORD"):
        follow(BlueskySearch).round()


def test_a_missing_post_is_deleted_only_once_its_record_is_gone(service, follow):
    service.faults = [
        {"posts": [{"uri": uri(0)}]},
        {"uri": uri(1), "value": {}},
        (400, {}, {"error": "RecordNotFound"}),
        (400, {}, {"error": "InvalidRequest"}),
        (400, {}, {"error": "InvalidRequest", "message": "Could not find repo: did:plc:a"}),
    ]
    assert list(follow(BlueskySearch).feed.deleted([uri(n) for n in range(5)], {})) == [
        uri(2),
        uri(4),
    ]

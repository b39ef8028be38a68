import pytest

from damagemap.engine.queries.redaction import public_link, strip_handles


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ann_b: roof gone", "RT [user]: roof gone"),
        (".@Ann, cc:@bob/@cy.", ".[user], cc:[user]/[user]."),
        ("via＠ann 浸水", "via[user] 浸水"),
        ("@ann.bsky.social and ann.bsky.social", "[user] and [user]"),
        ("ask @ann@mastodon.social or ann.b+x@example.org", "ask [user] or [user]"),
        ("thanks u/ann-b", "thanks [user]"),
        ("(https://twitter.com/ann/status/42/photo/1).", "(https://x.com/i/status/42)."),
        ("see x.com/ann and instagram.com/ann/", "see [link] and [link]"),
        ("https://mastodon.social/@ann/1 https://m.example/users/ann/statuses/1", "[link] [link]"),
        ("https://l.example/?to=https%3A%2F%2Ftwitter.com%2Fann", "[link]"),
        ("at://did:plc:abc/app.bsky.feed.post/3k", "[link]"),
        ("did:plc:abc/3k", "[link]"),
    ],
)
def test_handles_are_replaced(text, expected):
    assert strip_handles(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Water @ Main St, 3 ft w/o power on I-10/I-45",
        "https://t.co/abc pic.twitter.com/AbC https://www.fox.com/news/flood",
        "https://x.com/i/status/42 https://www.flickr.com/photo.gne?id=7",
    ],
)
def test_other_text_is_kept(text):
    assert strip_handles(text) == text


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://mobile.twitter.com/ann/status/42?s=20", "https://x.com/i/status/42"),
        ("https://www.flickr.com/photos/12@N00/7/", "https://www.flickr.com/photo.gne?id=7"),
        ("https://www.instagram.com/ann/p/Ab-C/", "https://www.instagram.com/p/Ab-C/"),
        ("https://pbs.twimg.com/media/a.jpg", "https://pbs.twimg.com/media/a.jpg"),
        ("https://bsky.app/profile/ann.example/post/3k", None),
        ("https://cdn.bsky.app/img/feed_fullsize/plain/did:plc:abc/baf@jpeg", None),
        ("https://ann:secret@example.org/a.jpg", None),
        ("javascript:alert(1)", None),
        ("/home/ann/a.jpg", None),
    ],
)
def test_a_link_loses_its_author_or_is_dropped(url, expected):
    assert public_link(url) == expected

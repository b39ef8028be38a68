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


@pytest.mark.parametrize(
    "number",
    [
        "713-555-0142", "(713) 555-0142", "713.555.0142", "7135550142", "1 713 555 0142",
        "+1 (713) 555-0142 x12", "555-0142", "0532 555 01 42", "+90 532 555 0142", "+509 3455-0142",
        "06 55 50 14 20", "06.55.50.14.20", "0812-5550-1420",
        "０９０－５５５０－１４２０", "٠٥٥٥٥٠١٤٢٠",
        "(11) 95555-0142", "713/555-0142", "713 - 555 - 0142", "+33 6 55 50 14 20",
    ],
)  # fmt: skip
def test_phone_numbers_are_replaced(number):
    assert strip_handles(f"Trapped: {number}, hurry") == "Trapped: [phone], hurry"
    assert strip_handles(f"2017-08-27 {number}.") == "2017-08-27 [phone]."


def test_a_short_number_is_known_by_the_words_before_it():
    assert strip_handles("call me (34550142) tel:5550142") == "call me ([phone]) tel:[phone]"


@pytest.mark.parametrize(
    "text",
    [
        "At 29.760427, -95.369804 or 29.7604 -95.3698 or 29.7604/95.3698",
        "2017-08-27 14:30:00, 27.08.2017 14:30, 8/27/2017 1400, 2016-2017",
        "12345 Westheimer Rd, Houston, TX 77077-1234, call 911",
        "$125000000 or 1,250,000,000 or 1.000.000 or 125 000 000, 1500000 people",
        "tweet 901234567890123456, floors 1 2 3 4 5 6 7 8 9, 100-200 homes",
    ],
)
def test_other_figures_are_kept(text):
    assert strip_handles(text) == text

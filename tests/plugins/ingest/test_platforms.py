import csv
import io
import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damagemap.engine import JsonIngestor
from damagemap.models import Box, Deletion, Place, Point, Post, Rejected
from damagemap.plugins.ingest import register_ingestors

ID = "901814172000000001"
WHEN = datetime(2017, 8, 27, 14, 30, 28, tzinfo=UTC)
HOUSTON = Point(longitude=-95.37, latitude=29.76)
CITY = Place(name="Houston, TX", box=Box.parse("-95.8,29.5,-95,30.1"))
PHOTOS = ("https://pbs.test/a.jpg", "https://pbs.test/b.jpg")
TWEET = Post(
    source="twitter",
    source_id=ID,
    id_is_global=True,
    text="Wind & rain\nthe roof is gone",
    created_at=WHEN,
    author="ana",
    url=f"https://x.com/i/status/{ID}",
    point=HOUSTON,
    place=CITY,
    photos=PHOTOS,
)
WRITTEN = "Wind &amp; rain\nthe roof is gone"
V1 = {
    "id": 9.01814172e17,
    "id_str": ID,
    "created_at": "Sun Aug 27 14:30:28 +0000 2017",
    "text": "Wind &amp; rain…",
    "user": {"screen_name": "ana"},
    "entities": {"media": [{"media_url_https": PHOTOS[0]}]},
    "extended_tweet": {
        "full_text": WRITTEN,
        "extended_entities": {"media": [{"media_url_https": url} for url in PHOTOS]},
    },
    "coordinates": {"coordinates": [-95.37, 29.76]},
    "geo": {"coordinates": [29.76, -95.37]},
    "place": {
        "full_name": "Houston, TX",
        "bounding_box": {"coordinates": [[[-95.8, 29.5], [-95.8, 30.1], [-95, 30.1], [-95, 29.5]]]},
    },
}
V2 = {
    "id": ID,
    "created_at": "2017-08-27T14:30:28.000Z",
    "text": "Wind &amp; rain…",
    "note_tweet": {"text": WRITTEN},
    "author_id": "5",
    "attachments": {"media_keys": ["3_1", "7_2"]},
    "geo": {"place_id": "p", "coordinates": {"coordinates": [-95.37, 29.76]}},
}
INCLUDES = {
    "media": [
        {"media_key": "7_2", "preview_image_url": PHOTOS[1]},
        {"media_key": "3_1", "url": PHOTOS[0]},
    ],
    "places": [{"id": "p", "full_name": "Houston, TX", "geo": {"bbox": [-95.8, 29.5, -95, 30.1]}}],
    "users": [{"id": "5", "username": "ana"}],
}
FLATTENED = V2 | {
    "author": INCLUDES["users"][0],
    "attachments": {"media": INCLUDES["media"][::-1]},
    "geo": V2["geo"] | INCLUDES["places"][0],
    "__twarc": {},
}
RETWEET = {
    "id": "2",
    "text": "RT @ana: Wind…",
    "referenced_tweets": [{"type": "retweeted", "id": ID}],
}
TWEETS = {
    "v1": V1,
    "v1 with only geo": V1 | {"coordinates": None},
    "v1 retweet": {"id_str": "2", "user": {}, "text": "RT @ana: Wind…", "retweeted_status": V1},
    "v1 search": {"statuses": [V1], "search_metadata": {}},
    "v1 with a garbled year": V1 | {"created_at": "Sun Aug 27 14:30:28 +0000 0000"},
    "v2 page": {"data": [V2], "includes": INCLUDES, "errors": [{"title": "Not Found"}]},
    "v2 stream": {"data": V2, "includes": INCLUDES},
    "v2 retweet": {"data": [RETWEET], "includes": INCLUDES | {"tweets": [V2]}},
    "twarc": FLATTENED,
    "twarc retweet": RETWEET | {"referenced_tweets": [{"type": "retweeted", **FLATTENED}]},
}
FLICKR = {
    "id": "7",
    "owner": "1@N00",
    "secret": "s",
    "server": "9",
    "title": "Roof",
    "description": {"_content": "Wind &amp; <b>rain</b>"},
    "datetaken": "2017-08-27 09:30:28",
    "dateupload": "1504000000",
    "latitude": "29.76",
    "longitude": -95.37,
    "accuracy": "16",
}
STATUS = {
    "id": "1",
    "uri": "https://town.test/users/ana/statuses/9",
    "created_at": "2017-08-27T14:30:28.000Z",
    "spoiler_text": "Storm",
    "content": '<p>Wind &amp; rain<br>gone</p><p><a href="x">#<span>Harvey</span></a></p>',
    "account": {"acct": "ana"},
    "media_attachments": [
        {"type": "image", "url": None, "remote_url": PHOTOS[0]},
        {"type": "video", "url": "https://town.test/v.mp4", "preview_url": PHOTOS[1]},
        {"type": "audio", "url": "https://town.test/a.mp3"},
    ],
}
SKEET = {
    "uri": "at://did:plc:a/app.bsky.feed.post/k",
    "author": {"handle": "ana.test"},
    "record": {"text": "Roof gone", "createdAt": "2017-08-27T14:30:28Z"},
    "embed": {"media": {"images": [{"fullsize": url} for url in PHOTOS]}, "record": {}},
}
SCRAPED = {
    "id": int(ID),
    "date": "2017-08-27T14:30:28+00:00",
    "content": WRITTEN,
    "renderedContent": "",
    "conversationId": 1,
    "user": {"username": "ana"},
    "media": [{"fullUrl": PHOTOS[0]}, {"thumbnailUrl": PHOTOS[1]}],
    "coordinates": {"longitude": -95.37, "latitude": 29.76},
}


@pytest.mark.parametrize("record", TWEETS.values(), ids=TWEETS)
def test_every_layout_of_a_tweet_gives_the_same_post(read_json, record):
    assert read_json(record) == [TWEET]


def test_each_page_is_joined_to_its_own_includes(read_json):
    other = {"media": [{"media_key": "3_1", "url": "https://pbs.test/other.jpg"}]}
    pages = read_json(TWEETS["v2 page"], {"meta": {}}, {"data": [V2], "includes": other})
    assert [post.photos for post in pages] == [PHOTOS, ("https://pbs.test/other.jpg",)]


def test_a_retweet_without_its_original_still_counts_as_the_original(read_json):
    [post] = read_json({"data": [RETWEET]})
    assert (post.source_id, post.text, post.created_at) == (ID, "Wind…", WHEN)


def test_a_place_may_be_a_single_point(read_json):
    corners = {"coordinates": [[[-95.37, 29.76]] * 4]}
    [post] = read_json(V1 | {"place": {"bounding_box": corners}})
    assert post.place.box.edges == (-95.37, 29.76, -95.37, 29.76)


def test_a_stream_holds_notices_and_bad_tweets_among_good_ones(read_json):
    deletion, rejected, post = read_json(
        {"limit": {"track": 5}}, {"delete": {"status": {"id_str": "8"}}}, V1 | {"id_str": None}, V1
    )
    assert (deletion, post) == (Deletion(source="twitter", source_id="8"), TWEET)
    assert rejected.place == "line 3" and "last digits" in rejected.cause


def test_a_bad_tweet_costs_no_other_of_its_page(read_json):
    rejected, post = read_json({"data": [{"id": "1"}, V2], "includes": INCLUDES})
    assert (rejected.place, rejected.cause) == ("line 1, post 1", "the field 'text' is missing")
    assert post == TWEET


def test_twarcs_csv(read):
    row = {
        "id": ID,
        "conversation_id": ID,
        "referenced_tweets.retweeted.id": "",
        "retweeted_username": "",
        "created_at": V2["created_at"],
        "text": WRITTEN.replace("\n", "\\n"),
        "author.username": "ana",
        "attachments.media": json.dumps(FLATTENED["attachments"]["media"]),
        "geo.coordinates.coordinates": "[-95.37, 29.76]",
        "geo.full_name": "Houston, TX",
        "geo.geo.bbox": "[-95.8, 29.5, -95, 30.1]",
    }
    retweet = row | {"id": "2", "referenced_tweets.retweeted.id": ID, "retweeted_username": "ana"}
    sheet = io.StringIO()
    csv.writer(sheet).writerows([row, row.values(), retweet.values()])
    assert read(sheet.getvalue()) == [
        TWEET,
        TWEET.model_copy(update={"point": None, "place": None}),
    ]


def test_snscrapes_coordinates_are_only_as_good_as_the_place_they_may_come_from(read_json):
    exact, coarse = read_json(SCRAPED, SCRAPED | {"place": {"fullName": "Houston", "type": "city"}})
    assert exact == TWEET.model_copy(update={"place": None})
    assert (coarse.point.radius_m, coarse.place.name) == (15_000, "Houston")


def test_snscrapes_csv_holds_tweets(read):
    [post] = read(f'Datetime,Tweet Id,Text,Username\n{WHEN},{ID},"{WRITTEN}",ana\n')
    assert post == TWEET.model_copy(update={"point": None, "place": None, "photos": ()})


def test_an_account_archive_gives_its_tweets_and_nothing_private(read_path, tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path / "cache"))
    entries = {
        "tweets": [{"tweet": V1 | {"user": None}}],
        "account": [{"account": {"username": "ana"}}],
        "direct-messages": [{"text": "Private"}],
    }
    with zipfile.ZipFile(tmp_path / "twitter.zip", "w") as archive:
        for name, content in entries.items():
            archive.writestr(f"data/{name}.js", f"window.YTD.x.part0 = {json.dumps(content)}")
        archive.writestr(f"data/tweets_media/{ID}-a.jpg", "own copy")
        archive.writestr("data/direct_messages_media/1-c.jpg", "private")
        archive.writestr("Your archive.html", "<html>")
    [post] = read_path(tmp_path / "twitter.zip")
    assert post.model_copy(update={"photos": PHOTOS}) == TWEET
    assert (Path(post.photos[0]).read_text(), post.photos[1]) == ("own copy", PHOTOS[1])
    assert len(list((tmp_path / "cache").rglob("*.jpg"))) == 1


def test_flickrs_json_and_xml_agree_on_the_time_where_the_photo_was_taken(read, read_json):
    attributes = " ".join(f'{k}="{v}"' for k, v in FLICKR.items() if k != "description")
    description = "<description>Wind &amp;amp; &lt;b>rain&lt;/b></description>"
    xml = f"<rsp><photos><photo {attributes}>{description}</photo></photos></rsp>"
    [post] = read_json({"photos": {"photo": [FLICKR]}})
    assert read(xml, "search.xml") == [post]
    assert (post.text, post.created_at, post.point) == ("Roof\nWind & rain", WHEN, HOUSTON)
    assert post.photos == ("https://live.staticflickr.com/9/7_s_b.jpg",)


@pytest.mark.parametrize("accuracy", [0, 16])
def test_a_flickr_photo_at_zero_zero_is_unlocated(read_json, accuracy):
    [post] = read_json(FLICKR | {"latitude": 0, "longitude": "0.000000", "accuracy": accuracy})
    assert (post.point, post.created_at) == (None, datetime(2017, 8, 27, 9, 30, 28))


@pytest.mark.parametrize(
    "vague", [{"datetakenunknown": "1"}, {"datetakengranularity": 6}, {"datetaken": "0000-01-01"}]
)
def test_a_vague_flickr_photo_has_its_upload_time_and_a_radius(read_json, vague):
    [post] = read_json(FLICKR | vague | {"accuracy": 11})
    assert (post.created_at.timestamp(), post.point.radius_m) == (1504000000, 3200)


def test_xml_entities_are_not_expanded(read):
    [rejected] = read('<!DOCTYPE rsp [<!ENTITY a "b">]><rsp><photo id="&a;"/></rsp>', "a.xml")
    assert type(rejected) is Rejected


def test_a_mastodon_boost_is_its_original(read_json):
    post, boost = read_json(STATUS, STATUS | {"uri": "other", "content": "", "reblog": STATUS})
    assert post == boost
    assert (post.source_id, post.author, post.photos) == (STATUS["uri"], "ana@town.test", PHOTOS)
    assert (post.text, post.created_at) == ("Storm\n\nWind & rain\ngone\n\n#Harvey", WHEN)


def test_bluesky_searches_feeds_and_events_agree_on_the_id(read_json):
    event = {"did": "did:plc:a", "time_us": 1, "kind": "commit"}
    commit = {"collection": "app.bsky.feed.post", "rkey": "k"}
    found, reposted, streamed, deletion = read_json(
        {"posts": [SKEET]},
        {"feed": [{"post": SKEET, "reason": {}}]},
        event | {"commit": commit | {"operation": "create", "record": SKEET["record"]}},
        event | {"commit": commit | {"collection": "app.bsky.feed.like"}},
        event | {"commit": commit | {"operation": "delete"}},
    )
    assert found == reposted
    assert (found.text, found.created_at, found.photos) == ("Roof gone", WHEN, PHOTOS)
    assert streamed.source_id == deletion.source_id == found.source_id == SKEET["uri"]


def test_jetstream_v2_gives_posts_video_stills_and_deletions(read_json):
    def frame(kind, **fields):
        kind = f"network.bsky.jetstream.subscribeEvents#{kind}"
        return {"$type": "message", "payload": {"$type": kind, "did": "did:plc:a", **fields}}

    commit = {"collection": "app.bsky.feed.post", "rkey": "k"}
    video = SKEET["record"] | {"embed": {"video": {"ref": {"$link": "cid"}}}}
    post, deletion, account = read_json(
        frame("info", name="OutdatedCursor"),
        frame("commit", **commit, operation="create", record=video),
        frame("commit", **commit, operation="delete"),
        frame("account", account={"active": False, "status": "deactivated"}),
        frame("account", account={"active": False, "status": "deleted"}),
        {"$type": "error", "error": "ConsumerTooSlow"},
    )
    assert post.source_id == deletion.source_id == SKEET["uri"]
    assert post.photos == ("https://video.bsky.app/watch/did%3Aplc%3Aa/cid/thumbnail.jpg",)
    assert account == Deletion(source="bluesky", author=post.author)


def test_xs_newer_names_keep_long_texts_and_reposts(read_json):
    original = {key.replace("tweet", "post"): value for key, value in V2.items()}
    repost = {
        "id": "2",
        "text": "RT @ana: Wind",
        "referenced_posts": [{"type": "reposted", "id": ID}],
    }
    page = {"data": [original, repost], "includes": INCLUDES | {"posts": [original]}}
    assert read_json(page) == [TWEET, TWEET]


@pytest.mark.parametrize("name", ["edit_history_tweet_ids", "edit_history_post_ids"])
def test_an_edit_has_the_id_and_time_of_the_first_version(read_json, name):
    edit_id = str(int(ID) + (60_000 << 22))
    first, edit = read_json(
        {"id": ID, "text": "Roof gone", name: [ID]},
        {"id": edit_id, "text": "Shed gone", name: [ID, edit_id]},
    )
    assert (edit.source_id, edit.created_at, first.edited_at) == (ID, first.created_at, None)
    assert (edit.edited_at - edit.created_at).total_seconds() == 60


def spoiled(draw, value):
    """The value with one part, at any depth, replaced by something of the wrong kind."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 5)):
        copy = value.copy()
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy[key] = spoiled(draw, value[key])
        return copy
    return draw(st.sampled_from([None, "", "x\0", -1, 1e300, float("nan"), True, [], [[]], {}]))


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(record=st.sampled_from([*TWEETS.values(), FLICKR, STATUS, SKEET, SCRAPED]), data=st.data())
def test_no_misshapen_record_ends_a_file(record, data):
    record = spoiled(data.draw, record)
    for ingestor in register_ingestors():
        if isinstance(ingestor, JsonIngestor):
            outcomes = ingestor.read_record(record, "posts.jsonl", "line 1")
            assert {type(outcome) for outcome in outcomes} <= {Post, Rejected, Deletion}


# Records, distinct posts, and those with coordinates, a place and photos.
SAMPLES = {
    "bluesky_posts.json": (45, 45, 0, 0, 15),
    "flickr_photos_geo.json": (5, 5, 5, 0, 5),
    "flickr_photos_search.xml": (40, 40, 35, 0, 40),
    "mastodon_statuses.json": (89, 89, 0, 0, 19),
    "photos": (5, 5, 3, 0, 5),
    "snscrape.csv": (100, 100, 0, 0, 0),
    "snscrape.jsonl": (100, 100, 13, 13, 39),
    "twarc_csv.csv": (102, 45, 1, 2, 18),
    "twarc_flattened.jsonl": (40, 37, 0, 0, 4),
    "tweets.js": (60, 60, 0, 0, 35),
    "twitter_v1_full_text.jsonl": (9, 7, 0, 1, 3),
    "twitter_v1_rest.jsonl": (20, 19, 0, 13, 2),
    "twitter_v1_stream.jsonl": (25, 24, 1, 18, 8),
    "twitter_v2_geo.jsonl": (2, 2, 1, 1, 0),
    "twitter_v2_pages.jsonl": (200, 111, 0, 1, 25),
    "twitter_v2_stream.jsonl": (7, 7, 2, 7, 2),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_real_exports_load_whole(read_path, shared, name):
    posts = read_path(shared / "text" / "formats" / name)
    having = [sum(bool(getattr(p, field)) for p in posts) for field in ("point", "place", "photos")]
    assert (len(posts), len({post.source_id for post in posts}), *having) == SAMPLES[name]
    assert name == "photos" or all(post.created_at for post in posts)


def test_a_real_page_and_its_csv_give_the_same_posts(read_path, shared):
    def essentials(name):
        posts = read_path(shared / "text" / "formats" / name)[:100]
        return [(p.source_id, p.text, p.created_at, p.author, p.place, p.photos) for p in posts]

    assert essentials("twarc_csv.csv") == essentials("twitter_v2_pages.jsonl")

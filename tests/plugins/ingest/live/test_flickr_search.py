import logging
from math import ceil

import pytest

from damagemap.engine import FeedError
from damagemap.models import Box, Rejected
from damagemap.plugins.ingest.live.flickr import FlickrSearch

HOUSTON = Box.parse("-95.8,29.5,-95,30.1")


def flickr(uploads, accuracy=16):
    """Search with inclusive dates, numbers as strings, and pages that repeat past 4,000 hits."""

    def answer(request):
        if request["method"] == "flickr.photos.getInfo":
            exists = int(request["photo_id"]) < len(uploads)
            return {"stat": "ok"} if exists else {"stat": "fail", "code": 1, "message": "Not found"}
        first, last = int(request["min_upload_date"]), int(request["max_upload_date"])
        hits = [(id_, second) for id_, second in enumerate(uploads) if first <= second <= last]
        if request.get("bbox") and int(request.get("accuracy", 16)) > accuracy:
            hits = []
        size = min(int(request["per_page"]), 250)
        start = (int(request["page"]) - 1) * size % 4000
        photos = [
            {"id": str(id_), "secret": "s", "server": "1", "dateupload": str(second)}
            for id_, second in hits[start : start + size]
        ]
        pages = {"pages": str(ceil(len(hits) / size)), "total": str(len(hits))}
        return {"stat": "ok", "photos": pages | {"photo": photos}}

    return answer


def test_dates_are_split_to_get_past_the_cap_even_across_a_restart(service, follow, hour_ago):
    service.answer = flickr([int(hour_ago.timestamp()) + id_ // 3 for id_ in range(9000)])
    first, second = follow(FlickrSearch, "", box=HOUSTON), follow(FlickrSearch, "", box=HOUSTON)
    second.cursor = first.round(pages=9).cursor
    assert {int(id_) for id_ in first.ids + second.round().ids} == set(range(9000))
    assert service.requests[0]["bbox"] == "-95.8,29.5,-95.0,30.1"


def test_a_second_that_cannot_be_split_is_reported(service, follow, hour_ago):
    service.answer = flickr([int(hour_ago.timestamp())] * 4100)
    follower = follow(FlickrSearch).round()
    assert len(follower.ids) == len(set(follower.ids)) == 4000
    assert ["4,100" in each.cause for each in follower.records if type(each) is Rejected] == [True]


def test_a_new_box_starts_again_and_is_split_at_the_antimeridian(service, follow, hour_ago):
    service.answer = flickr([])
    follower = follow(FlickrSearch, box=Box.parse("177,-19,-178,-16"))
    follower.cursor = follow(FlickrSearch, box=HOUSTON).round().cursor
    follower.round()
    assert {(each["bbox"], int(each["min_upload_date"])) for each in service.requests[1:]} == {
        ("177.0,-19.0,180,-16.0", hour_ago.timestamp()),
        ("-180,-19.0,-178.0,-16.0", hour_ago.timestamp()),
    }


def test_errors_with_status_200_are_errors_and_show_no_key(service, follow, caplog):
    caplog.set_level(logging.DEBUG)
    service.faults = [
        {"stat": "fail", "code": 105, "message": "Service currently unavailable"},
        b"<html>Bad panda</html>",
        {"stat": "fail", "code": 100, "message": "Invalid API Key flickr-SECRET"},
    ]
    with pytest.raises(FeedError, match="Invalid API Key") as raised:
        follow(FlickrSearch).round()
    assert "SECRET" not in caplog.text + str(raised.value) + service.requests[0].target


def test_a_photo_that_flickr_no_longer_has_is_deleted(service, follow):
    service.answer = flickr([1, 2])
    assert list(follow(FlickrSearch).feed.deleted(["0", "5", "1"], {})) == ["5"]


def test_a_photo_made_private_is_deleted(service, follow):
    service.answer = flickr([1, 2])
    service.faults = [{"stat": "fail", "code": 2, "message": "Photo is private"}]
    assert list(follow(FlickrSearch).feed.deleted(["0", "1"], {})) == ["0"]


def test_a_box_finds_coarse_geotags(service, follow, hour_ago):
    service.answer = flickr([int(hour_ago.timestamp())], accuracy=6)
    assert follow(FlickrSearch, box=HOUSTON).round().ids == ["0"]


def test_a_search_of_the_whole_world_is_refused(follow):
    with pytest.raises(FeedError, match="--bbox"):
        follow(FlickrSearch, "").round()

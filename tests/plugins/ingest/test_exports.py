"""Chats, scrapes, photo libraries and GIS files."""

import json
import lzma
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import shapely
from pyproj import CRS

SENT = datetime(2024, 7, 18, 15, 15, tzinfo=UTC)
UNIX = int(SENT.timestamp())
SPOT = {"latitude": 29.9, "longitude": -93.93}


def spot(post):
    return post.point and (round(post.point.longitude, 4), round(post.point.latitude, 4))


def names(post):
    return [Path(photo).name for photo in post.photos]


@pytest.fixture
def read_folder(read_path, tmp_path):
    def read(files):
        for name, content in files.items():
            path = tmp_path / "export" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps(content) if isinstance(content, dict) else content
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_path(tmp_path / "export")

    return read


@pytest.mark.parametrize(
    "start",
    [
        "7/18/24, 3:15\u202fPM - ",
        "18/07/2024, 15:15 - ",
        "18/7/24 3:15 p.\xa0m. - ",
        "18.07.24, 15:15 - ",
        "18/07/24 15.15 - ",
        "18.7.2024 klo 15.15 - ",
        "2024-07-18 15 h 15 - ",
        "2024/7/18 下午3:15 - ",
        "[7/18/24, 3:15:00\u202fPM] ",
        "\u200e[18/07/2024 15:15:00] ",
        "[2024. 7. 18. 오후 3:15:00] ",
        "[15:15, 18/07/2024] ",
        "١٨\u200f/٧\u200f/٢٠٢٤، ٣:١٥ م - ",
    ],
)
def test_whatsapp_in_any_locale(read, start):
    chat = (
        f"{start}Ana added Ben\r\n{start}Ana: Help: roof gone\r\n\r\nand - wall\r\n{start}Ben: Ok"
    )
    first, second = read(chat, "chat.txt")
    assert (first.text, first.author) == ("Help: roof gone\n\nand - wall", "Ana")
    assert (second.text, second.created_at) == ("Ok", datetime(2024, 7, 18, 15, 15))


@pytest.mark.parametrize(
    "bodies",
    [
        [
            "IMG-20240708-WA0001.jpg (archivo adjunto)\nRoof gone",
            "\u200eVID-20240708-WA0002.mp4 (file attached)",
            "location: https://maps.google.com/?q=29.9,-93.93",
            "<Media omitted>",
            "STK-20240708-WA0003.webp (file attached)",
            "This message was deleted",
        ],
        [
            "Roof gone \u200e<attached: 00000001-PHOTO-2024-07-08-10-15-00.jpg>",
            "\u200e< pièce jointe : 00000002-VIDEO-2024-07-08-10-15-00.mp4 >",
            "\u200eLocation: https://maps.google.com/?q=29.9,-93.93",
            "\u200eimage omitted",
            "\u200eMessages and calls are end-to-end encrypted.",
        ],
    ],
    ids=["android", "iphone"],
)
def test_whatsapp_hands_on_photos_videos_and_positions(read, bodies):
    chat = "".join(f"7/8/24, 10:15 - Ana: {body}\n" for body in bodies)
    photo, video, pin = read(chat, "_chat.txt")
    assert (photo.text, photo.created_at.month) == ("Roof gone", 7)
    assert [Path(name).suffix for name in names(photo) + names(video)] == [".jpg", ".mp4"]
    assert (pin.text, spot(pin)) == ("", (-93.93, 29.9))


def test_a_chats_dates_are_those_of_a_few_days_or_else_asked_for(read):
    chat = "7/8/24, 10:15 - Ana: Roof gone\n"
    assert "WHATSAPP__DATE_ORDER" in read(chat, "chat.txt")[0].cause
    assert read(chat + "8/8/24, 10:15 - Ana: Ok", "chat.txt")[0].created_at.month == 8


def test_telegram_hands_on_videos_and_passes_over_notices_and_stickers(read_folder):
    video = {"mime_type": "video/mp4", "thumbnail": "video_files/a.mp4_thumb.jpg"}
    messages = [
        {"type": "service", "action": "pin_message"},
        video | {"file": "video_files/a.mp4", "from": "Ana", "from_id": "user1"},
        video | {"file": "(File not included. Change data exporting settings to download.)"},
        {"file": "stickers/a.webp", "mime_type": "image/webp", "media_type": "sticker"},
        {"location_information": SPOT, "place_name": "Hall", "address": "1 Main St"},
    ]
    common = {"type": "message", "date_unixtime": str(UNIX), "text": ""}
    chat = {"name": "Storm", "type": "private_supergroup", "id": 5}
    chat["messages"] = [{"id": id_} | common | each for id_, each in enumerate(messages)]
    files = dict.fromkeys(["stickers/a.webp", "video_files/a.mp4", video["thumbnail"]], "")
    whole, still, venue = read_folder(files | {"result.json": chat})
    assert (whole.source_id, whole.author, whole.created_at) == ("5/1", "user1", SENT)
    assert names(whole) + names(still) == ["a.mp4", "a.mp4_thumb.jpg"]
    assert (spot(venue), venue.place.name) == ((-93.93, 29.9), "Hall, 1 Main St")


def test_reddits_listings_give_galleries_comments_and_a_crossposts_original(read):
    def thing(kind, id_, **data):
        return {"kind": kind, "data": {"id": id_, "created_utc": float(UNIX)} | data}

    def listing(*children):
        return {"kind": "Listing", "data": {"children": children}}

    media = {key: {"s": {"u": f"https://c.test/{key}.jpg?a=1&amp;b=2"}} for key in "ab"}
    order = {"items": [{"media_id": "b"}, {"media_id": "a"}]}
    gallery = thing("t3", "g", title="Roof", selftext="[removed]", author="[deleted]")
    gallery["data"] |= {"media_metadata": media, "gallery_data": order}
    cross = thing("t3", "x", title="Look", crosspost_parent_list=[gallery["data"]])
    reply = thing("t1", "r", body="Ours too", replies="")
    comment = thing("t1", "c", body="Oh", replies=listing(reply, {"kind": "more", "data": {}}))
    post, again, *comments = read(json.dumps([listing(gallery, cross), listing(comment)]), "a.json")
    assert post == again and (post.text, post.author, post.created_at) == ("Roof", None, SENT)
    assert post.photos == ("https://c.test/b.jpg?a=1&b=2", "https://c.test/a.jpg?a=1&b=2")
    assert [(each.source_id, each.text) for each in comments] == [
        ("t1_c", "Oh"),
        ("t1_r", "Ours too"),
    ]


LINKS = ["https://c.test/1.jpg", "https://c.test/2.jpg"]
NODE = {
    "shortcode": "A1",
    "taken_at_timestamp": UNIX,
    "display_url": LINKS[0],
    "edge_media_to_caption": {"edges": [{"node": {"text": "Roof gone"}}]},
    "edge_sidecar_to_children": {"edges": [{"node": {"display_url": link}} for link in LINKS]},
    "owner": {"username": "ana"},
    "location": {"name": "Port Arthur"},
}
APIFY = {"shortCode": "A1", "timestamp": SENT.isoformat(), "caption": "Roof gone", "images": LINKS}
APP = {"code": "A1", "taken_at": UNIX, "media_type": 8, "caption": {"text": "Roof gone"}}
APP["carousel_media"] = [{"image_versions2": {"candidates": [{"url": link}]}} for link in LINKS]


@pytest.mark.parametrize(
    "record",
    [
        {"node": NODE, "instaloader": {}},
        {"GraphImages": [NODE]},
        APIFY | {"ownerUsername": "ana", "locationName": "Port Arthur"},
        {"data": APP | {"user": NODE["owner"], "location": NODE["location"]}},
    ],
)
def test_an_instagram_post_is_the_same_from_any_scraper(read_json, record):
    [post] = read_json(record)
    assert (post.source_id, post.text, post.created_at) == ("A1", "Roof gone", SENT)
    assert (list(post.photos), post.author, post.place.name) == (LINKS, "ana", "Port Arthur")


def test_instaloaders_folder_gives_the_saved_photos(read_folder):
    files = {f"day_UTC{end}": "" for end in ("_1.jpg", "_2.jpg", ".txt")}
    packed = lzma.compress(json.dumps({"node": NODE}).encode())
    [post] = read_folder(files | {"day_UTC.json.xz": packed})
    assert names(post) == ["day_UTC_1.jpg", "day_UTC_2.jpg"]


LONG = "Screenshot_20240718_101500_com.example.android.app"


@pytest.mark.parametrize(
    "photo, sidecar, title",
    [
        ("a.jpg", "a.jpg.suppl.json", "a.jpg"),
        ("a.jpg", "a.json", "a.jpg"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json", "a.jpg"),
        ("a_b.jpg", "a_b.jpg.json", "a'b.jpg"),
        (f"{LONG[:47]}.png", f"{LONG[:46]}.json", f"{LONG}.png"),
    ],
)
def test_a_takeout_sidecar_finds_its_photo(read_folder, photo, sidecar, title):
    facts = {"title": title, "photoTakenTime": {"timestamp": str(UNIX)}, "geoDataExif": SPOT}
    facts["geoData"] = {"latitude": 0.0, "longitude": 0.0}
    [post] = read_folder({photo: "", sidecar: facts})
    assert (names(post), post.created_at, spot(post)) == ([photo], SENT, (-93.93, 29.9))


def test_takeouts_albums_and_edited_copies_are_no_posts(read_folder):
    facts = {"title": "a.jpg", "photoTakenTime": {"timestamp": str(UNIX)}}
    files = {"a.jpg": "", "a-edited.jpg": "", "a.jpg.json": facts, "metadata.json": {"title": "Al"}}
    assert list(map(names, read_folder(files))) == [["a.jpg"]]


KML = """<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>
<Placemark id="p1"><name>Roof gone</name>
  <description><![CDATA[<img src="images/a.jpg"/><br>Walls &amp; doors too]]></description>
  <LookAt><TimeStamp><when>2020-01-01</when></TimeStamp></LookAt>
  <TimeStamp><when>2024-07-18T15:15:00Z</when></TimeStamp>
  <Point><coordinates> -93.93, 29.9,0 </coordinates></Point></Placemark>
<Placemark><name>Road</name><ExtendedData>
  <Data name="Date reported"><value>2024-07-18T15:15:00Z</value></Data>
  <SchemaData><SimpleData name="notes">Flooded</SimpleData></SchemaData></ExtendedData>
  <LineString><coordinates>-93.94,29.9 -93.92,29.9</coordinates></LineString></Placemark>
</Folder></Document></kml>"""


def test_a_kmz_gives_its_placemarks_and_not_its_icons(read_path, tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path / "cache"))
    with zipfile.ZipFile(tmp_path / "map.kmz", "w") as archive:
        for name, content in {"doc.kml": KML, "images/a.jpg": "", "images/icon.png": ""}.items():
            archive.writestr(name, content)
    house, road = read_path(tmp_path / "map.kmz")
    assert (house.source_id, house.text) == ("p1", "Roof gone\nWalls & doors too")
    assert (names(house), road.text) == (["a.jpg"], "Road\nFlooded")
    assert {(post.created_at, spot(post)) for post in (house, road)} == {(SENT, (-93.93, 29.9))}
    assert road.point.radius_m == pytest.approx(965, abs=2)


def test_a_kml_that_is_cut_short_gives_what_it_has_and_says_so(read):
    post, rejected = read(KML[:-100], "map.kml")
    assert post.source_id == "p1" and "not valid KML" in rejected.cause


def test_geoparquet_is_read_in_its_own_coordinate_system(read_path, tmp_path):
    crs = CRS("EPSG:32615").to_json_dict()
    geo = {"primary_column": "shape", "columns": {"shape": {"encoding": "WKB", "crs": crs}}}
    columns = {
        "id": [900836635452915713, 2],
        "text": ["Roof gone", None],
        "created_at": pyarrow.array([UNIX * 10**9 + 1, None], pyarrow.timestamp("ns", "UTC")),
        "photos": [[], ["https://c.test/1.jpg"]],
        "shape": [shapely.Point(410_210, 3_308_068).wkb, None],
    }
    table = pyarrow.table(columns, metadata={"geo": json.dumps(geo)})
    pyarrow.parquet.write_table(table, tmp_path / "posts.parquet")
    first, second = read_path(tmp_path / "posts.parquet")
    assert (first.source_id, first.created_at) == ("900836635452915713", SENT)
    assert spot(first) == pytest.approx((-93.93, 29.9), abs=1e-3)
    assert (second.point, second.photos) == (None, ("https://c.test/1.jpg",))


def test_a_file_that_is_not_parquet_says_so(read):
    assert "not a readable Parquet file" in read("id,text\n1,Roof gone\n", "a.parquet")[0].cause


def test_a_bluesky_author_is_the_account_whatever_its_handle(read_json):
    record = {"text": "Roof gone", "createdAt": SENT.isoformat()}
    views = [
        {"uri": f"at://{did}/app.bsky.feed.post/1", "author": {"handle": "handle.invalid"}}
        for did in ("did:plc:a", "did:plc:b")
    ]
    posts = read_json(*(view | {"record": record} for view in views))
    assert [post.author for post in posts] == ["did:plc:a", "did:plc:b"]

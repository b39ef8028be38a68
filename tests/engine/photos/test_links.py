import socket

import pytest
from PIL import ExifTags, Image

from damagemap.engine.photos import download as fetching
from damagemap.engine.photos.download import Fetcher, is_public
from damagemap.engine.util import PhotoError

ALLOW = {"allow_private_hosts": True}


@pytest.fixture
def flood(write_photo):
    return 200, {}, write_photo("flood.jpg", blue=True).read_bytes()


def test_a_link_is_fetched_once_through_redirects_and_hiccups(
    run_with, toys, write_posts, photo_host, flood, statuses
):
    photo_host.replies["/short"] = [(302, {"Location": "/a.jpg"}, b"")]
    photo_host.replies["/a.jpg"] = [(503, {}, b""), flood]
    link, dead = f"{photo_host.url}/short", f"{photo_host.url}/dead"
    posts = write_posts(*({"id": n, "photos": to} for n, to in enumerate([link, link, dead])))

    run_with([toys.ToyPhoto()], posts, config=ALLOW, offline=True)
    assert (photo_host.requests, set(statuses().values())) == ([], {"pending"})
    for _ in range(2):
        summary = run_with([toys.ToyPhoto()], posts, config=ALLOW)

    assert statuses() == {"0": "damage", "1": "damage", "2": "failed"}
    assert sorted(photo_host.requests) == ["/a.jpg", "/a.jpg", "/dead", "/short", "/short"]
    assert summary.failures[0].cause == "the server answered 404"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_loopback_is_refused_by_default(run_with, toys, write_posts, photo_host, host):
    posts = write_posts({"photos": f"http://{host}:{photo_host.port}/a.jpg"})

    summary = run_with([toys.ToyPhoto()], posts)

    assert "private address" in summary.failures[0].cause
    assert photo_host.requests == []


def test_a_redirect_is_guarded_too(photo_host, monkeypatch):
    photo_host.replies["/a"] = [(302, {"Location": f"{photo_host.url}/secret"}, b"")]
    monkeypatch.setattr(fetching, "is_public", lambda _: not photo_host.requests)

    with pytest.raises(PhotoError, match="private address"):
        Fetcher(allow_private_hosts=False).fetch(f"{photo_host.url}/a")
    assert photo_host.requests == ["/a"]


def test_a_name_that_changes_its_address_is_refused(photo_host, monkeypatch):
    resolve = socket.getaddrinfo
    # The guard's own look-up has no port, and here finds nothing private.
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, port, *a, **k: resolve(host, port, *a) if port else []
    )

    with pytest.raises(PhotoError, match="private address"):
        Fetcher(allow_private_hosts=False).fetch(f"{photo_host.url}/a")
    assert photo_host.requests == []


def test_which_addresses_are_public():
    private = ["10.0.0.1", "169.254.0.1", "100.64.0.1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]

    assert not any(map(is_public, private))
    assert is_public("8.8.8.8")


@pytest.mark.parametrize("headers", [{}, {"Content-Length": "2000"}])
def test_a_download_stops_at_the_size_limit(photo_host, monkeypatch, headers):
    monkeypatch.setattr("damagemap.engine.util.limits.MAX_PHOTO_BYTES", 1000)
    photo_host.replies["/a"] = [(200, headers, bytes(2000))]

    with pytest.raises(PhotoError, match="larger than"):
        Fetcher(allow_private_hosts=True).fetch(f"{photo_host.url}/a")


def test_a_full_store_gives_up_undamaged_photos_first(
    run_with, toys, write_posts, write_photo, engine, home
):
    sizes = [write_photo(f"{n}.jpg", n, blue=n == 0).stat().st_size for n in range(4)]
    posts = write_posts(*({"photos": f"{n}.jpg"} for n in range(4)))

    run_with([toys.ToyPhoto()], posts, config={"photo_store_limit": int(sizes[0] * 1.5)})

    kept = engine.sql("SELECT sha256 FROM photos JOIN findings ON photo_id = photos.id")
    assert [(path.name,) for path in home.glob("photos/*/*")] == kept


def test_an_evicted_photo_is_read_again_when_needed(run_with, toys, write_photo, statuses):
    class NeedsPixels(toys.ToyPhoto):
        name = "needs-pixels"

        def analyze(self, batch):
            return [[] for photo in batch if photo.image.width]

    run_with([toys.ToyPhoto()], write_photo("a.jpg"), config={"photo_store_limit": 1})
    run_with([NeedsPixels()])

    assert statuses() == {"a.jpg": "no_damage"}


def test_a_photo_that_turns_up_later_is_read(run_with, toys, write_posts, write_photo, statuses):
    posts = write_posts({"id": 1, "text": "look", "photos": "late.jpg"})
    run_with([toys.ToyText(), toys.ToyPhoto()], posts)
    write_photo("late.jpg", blue=True)

    run_with([toys.ToyText(), toys.ToyPhoto()], posts)

    assert statuses() == {"1": "damage"}


def test_a_photos_gps_places_the_post_that_carries_it(
    run_with, toys, write_posts, write_photo, engine
):
    path, exif = write_photo("a.jpg"), Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (29.0, 45.0, 4.5), 3: "W", 4: (95.0, 22.0, 34.5)}
    Image.open(path).save(path, exif=exif)

    run_with([toys.ToyPhoto()], write_posts({"id": 1, "photos": "a.jpg"}))

    [row] = engine.sql("SELECT location_method, ST_X(geom), ST_Y(geom) FROM post_results")
    assert tuple(row) == ("photo_gps", pytest.approx(-95.37625), pytest.approx(29.75125))

import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from damagemap.engine.plugin import Scene
from damagemap.engine.util import PostponedError
from damagemap.models import Box, Event, Post
from damagemap.plugins.places import nominatim
from damagemap.plugins.places.nominatim import Nominatim, NominatimSettings

SCENE = Scene(Event(name="test", box=Box.parse("-98,27,-93,31")))
POST = Post(source="test", text="Grandma Ann is trapped at 12 Oak St in Rockport, please help")
HOUSE = {
    "lon": "-97.05",
    "lat": "28.02",
    "boundingbox": ["28.0199", "28.0201", "-97.0501", "-97.0499"],
    "place_rank": 30,
    "display_name": "12, Oak Street, Rockport, Texas, United States",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((dict(parse_qsl(urlsplit(self.path).query)), self.headers))
        self.send_response(self.server.status)
        for header in self.server.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(self.server.page or json.dumps(self.server.hits).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setattr(nominatim, "cached", lambda *_: tmp_path)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.hits, server.status = [], [HOUSE], 200
        server.headers, server.page = {}, None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def locator(service, interval_s=0):
    geocoder = Nominatim()
    url = f"http://127.0.0.1:{service.server_port}"
    geocoder.settings = NominatimSettings(url=url, interval_s=interval_s)
    return geocoder


def test_it_is_off_by_default():
    assert Nominatim().locate(POST, SCENE) is None


def test_a_purge_leaves_no_address_in_the_cache(service, tmp_path):
    locator(service).locate(POST, SCENE)
    assert any("Oak" in file.read_text() for file in tmp_path.iterdir())

    locator(service).forget()

    assert not any("Oak" in file.read_text() for file in tmp_path.iterdir())


def test_only_the_address_is_sent_and_only_once(service):
    found, again = (locator(service).locate(POST, SCENE) for _ in range(2))
    assert found == again
    assert (found.longitude, found.latitude, found.precision) == (-97.05, 28.02, "street")
    [(query, headers)] = service.requests
    assert query["q"] == "12 Oak St"
    assert Box.parse(query["viewbox"]).contains(-97.05, 28.02)
    assert not Box.parse(query["viewbox"]).contains(-95.36, 29.76)
    assert headers["User-Agent"] == "damagemap"


def test_requests_wait_their_turn(service, monkeypatch):
    waits = []
    monkeypatch.setattr(nominatim.time, "sleep", waits.append)
    for text in ("at 1 Oak St", "at 2 Oak St"):
        locator(service, 600).locate(Post(source="test", text=text), SCENE)
    assert waits == [pytest.approx(600, abs=60)]


def test_far_apart_hits_are_doubt(service):
    service.hits = [HOUSE, HOUSE | {"boundingbox": ["28.2", "28.2", "-97.2", "-97.2"]}]
    assert locator(service).locate(POST, SCENE) is None


@pytest.mark.parametrize(
    "after", ["3600", formatdate(time.time() + 3600, usegmt=True)], ids=["seconds", "date"]
)
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(service, monkeypatch, after):
    service.status, service.headers = 429, {"Retry-After": after}
    started = time.time()
    for waited_s, text in ((0, "at 1 Oak St"), (0, "at 1 Oak St"), (1_000, "at 2 Oak St")):
        monkeypatch.setattr(nominatim.time, "time", lambda waited_s=waited_s: started + waited_s)
        with pytest.raises(PostponedError, match="429"):
            locator(service).locate(Post(source="test", text=text), SCENE)
    assert len(service.requests) == 1
    service.status = 200
    monkeypatch.setattr(nominatim.time, "time", lambda: started + 3_700)
    assert locator(service).locate(POST, SCENE)


@pytest.mark.parametrize("page", [b"<html>Sign in to this network</html>", b'{"error": "busy"}'])
def test_an_answer_that_is_not_nominatims_postpones_the_address(service, page):
    service.page = page
    for _ in range(2):
        with pytest.raises(PostponedError, match="not a list of places"):
            locator(service).locate(POST, SCENE)
    assert len(service.requests) == 1


def test_an_offline_run_uses_only_the_answers_that_it_has(service):
    offline = SCENE._replace(offline=True)
    with pytest.raises(PostponedError, match="offline"):
        locator(service).locate(POST, offline)
    assert service.requests == []
    assert locator(service).locate(POST, SCENE) == locator(service).locate(POST, offline)

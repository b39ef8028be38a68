"""A loopback server that plays a service, and a feed's surroundings without a database."""

import json
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import GeneratorType, SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from damagemap.engine import FeedError
from damagemap.engine.plugin import Search
from damagemap.models import Event, Post


@dataclass
class Request:
    method: str
    target: str
    path: str
    values: dict
    json: dict | None
    token: str
    body: str

    def __getitem__(self, name):
        return self.values[name][0]

    def get(self, name, default=None):
        return self.values.get(name, [default])[0]


@pytest.fixture
def service():
    """`answer(request)` gives a body, or a status, headers and body. `faults` are sent first."""
    state = SimpleNamespace(answer=None, faults=[], requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            is_json = "json" in self.headers.get("Content-Type", "")
            url = urlsplit(self.path)
            request = Request(
                self.command,
                self.path,
                url.path,
                parse_qs(url.query or ("" if is_json else sent)),
                json.loads(sent) if is_json else None,
                self.headers.get("Authorization", "").removeprefix("Bearer "),
                sent,
            )
            state.requests.append(request)
            reply = state.faults.pop(0) if state.faults else state.answer(request)
            if reply != "hang up":
                self.send(*(reply if isinstance(reply, tuple) else (200, {}, reply)))

        do_POST = do_PUT = do_GET

        def send(self, status, headers, body):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in body if isinstance(body, GeneratorType) else [body]:
                data = part if isinstance(part, bytes) else json.dumps(part).encode() + b"\r\n"
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name in ("BLUESKY_HANDLE", "BLUESKY_APP_PASSWORD", "MASTODON_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("X_BEARER_TOKEN", "x-SECRET%3D")
    monkeypatch.setenv("FLICKR_API_KEY", "flickr-SECRET")


@pytest.fixture
def waits(monkeypatch):
    """The pauses that were asked for, none of which is really made."""
    asked = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and asked.append(seconds))
    return asked


@pytest.fixture
def hour_ago():
    return datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)


class Budget:
    def __init__(self, left):
        self.left = left

    def take(self, wanted, at_least=1):
        if (granted := min(wanted, self.left)) < at_least:
            raise FeedError("spent")
        self.left -= granted
        return granted

    def give_back(self, unused):
        self.left += unused


class Follower:
    def __init__(self, feed, search):
        self.feed, self.search, self.cursor, self.records = feed, search, {}, []

    def round(self, pages=None):
        self.feed.check(self.search)
        for number, page in enumerate(self.feed.pages(self.search, self.cursor), 1):
            self.records += page.records
            self.cursor = json.loads(json.dumps(page.cursor))
            if number == pages:
                break
        return self

    @property
    def ids(self):
        return [record.source_id for record in self.records if isinstance(record, Post)]


@pytest.fixture
def follow(service, hour_ago):
    def make(kind, query="harvey", budget=10_000, box=None, since=hour_ago, end=None, **settings):
        feed = kind()
        feed.settings = type(feed.settings)(**{"url": service.url, "pause_s": 0} | settings)
        event = Event(name="storm", box=box, ends_at=end)
        return Follower(feed, Search(query, event, since, Budget(budget)))

    return make

"""Small real plugins and inputs, for testing the engine apart from any trained model."""

import csv
import runpy
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from damagemap.engine import Engine

SITE = Path(__file__).parent / "site"


@pytest.fixture
def toys():
    return SimpleNamespace(**runpy.run_path(str(SITE / "toy_plugins.py")))


@pytest.fixture
def toy_site(monkeypatch):
    """Installs the toy plugins for the commands and subprocesses of this test."""
    monkeypatch.syspath_prepend(SITE)
    monkeypatch.setenv("PYTHONPATH", str(SITE))
    return ["--analyzer", "toy-text", "--analyzer", "toy-photo"]


@pytest.fixture
def run_with(database_url):
    """Runs inputs through just the given analyzers, in a new engine as a command would."""

    def run(analyzers, /, *inputs, event="storm", config=None, **options):
        with Engine(**config or {}) as engine:
            engine.registry.analyzers = {each.name: each for each in analyzers}
            return engine.run(inputs, event=event, **options)

    return run


@pytest.fixture
def write_posts(tmp_path):
    def write(*rows, name="posts.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            sheet = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            sheet.writeheader()
            sheet.writerows(rows)
        return path

    return write


@pytest.fixture
def write_photo(tmp_path):
    """Draws a scene of its own for each seed. The toy analyzer takes a blue one for a flood."""

    def write(name, seed=0, blue=False):
        blocks = np.random.default_rng(seed).integers(0, 150, (9, 12, 3), dtype=np.uint8)
        blocks[..., 2 if blue else 0] += 100
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(blocks).resize((320, 240), Image.Resampling.BICUBIC).save(path)
        return path

    return write


@pytest.fixture
def statuses(engine):
    query = "SELECT source_id, status FROM post_results WHERE event = :event"
    return lambda event="storm": dict(engine.sql(query, event=event))


@pytest.fixture
def photo_host():
    """A loopback server. `replies` maps a path to its answers, the last of which repeats."""
    replies, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            answers = replies.get(self.path, [(404, {}, b"")])
            status, headers, body = answers.pop(0) if len(answers) > 1 else answers[0]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield SimpleNamespace(url=url, port=server.server_port, replies=replies, requests=requests)
        server.shutdown()


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait

"""Real Chromium, a real server and a proxy between them that can hold or lose requests.

The browser resolves no name but `laptop.test`, which is this machine, so it reaches nothing else.
"""

import re
import shutil
import socket
import threading
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from damagemap.engine import create_app

MAP = "(await import('./static/map.js')).map"
DRAWN = f"""async (layer) => {{
    const map = {MAP};
    return map?.getLayer(layer) ? map.queryRenderedFeatures({{layers: [layer]}}).map(
        (feature) => ({{id: feature.id, ...feature.properties}})) : [];
}}"""
PATIENCE_MS = 90_000


class MapServer:
    """Can be stopped, and started again on the same port."""

    def __init__(self, engine):
        self.engine, self.port, self.street_tiles, self._thread = engine, 0, None, None

    def start(self, host="127.0.0.1"):
        app = create_app(self.engine, street_tiles=self.street_tiles)
        listener = socket.create_server((host, self.port))
        self.port, self.token = listener.getsockname()[1], app.state.token
        self._server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop(self):
        if self.is_running:
            self._server.should_exit = True
            self._thread.join()

    @property
    def is_running(self):
        return self._thread is not None and self._thread.is_alive()


class Proxy(ThreadingHTTPServer):
    """Serves the map under /maps/, and replaces `Host` as proxies do by default."""

    request_queue_size = 64

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.upstream, self.held_path, self.loses_replies = upstream, None, False
        self._released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def hold(self, path):
        """Requests with this in their address wait until `release`."""
        self._released.clear()
        self.held_path = path

    def release(self):
        self.held_path = None
        self._released.set()

    def close(self):
        self.release()
        self.shutdown()
        self.server_close()


class ProxyHandler(BaseHTTPRequestHandler):
    def forward(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if proxy.held_path is not None and proxy.held_path in self.path:
            proxy._released.wait()
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        status, replied, content = 502, [], b"<h1>Bad Gateway</h1>"
        connection = HTTPConnection("127.0.0.1", proxy.upstream.port)
        with suppress(OSError):
            connection.request(self.command, self.path.removeprefix("/maps"), body, headers)
            reply = connection.getresponse()
            answer = reply.status, reply.getheaders(), reply.read()
            if not (proxy.loses_replies and "/review" in self.path):
                status, replied, content = answer
        connection.close()
        with suppress(OSError):
            self.send_response_only(status)
            for name, value in replied:
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = forward


class MapPage:
    """A Playwright page, with what these tests often ask of it."""

    def __init__(self, page):
        self._page = page

    def __getattr__(self, name):
        return getattr(self._page, name)

    def says(self, selector, text):
        expect(self.locator(selector)).to_contain_text(text)

    def settled(self, text=""):
        """Waits until a post with this text is open and takes verdicts, and gives its id."""
        self.says("#post[aria-busy=false] blockquote", text)
        return int(self.evaluate("new URLSearchParams(location.search).get('post')"))

    def saved(self):
        self.says("#saving", "All saved")

    def live(self):
        self.says("#freshness", "Live")

    def keys(self, *keys):
        for key in keys:
            self.keyboard.press(key)

    def button(self, name):
        return self.get_by_role("button", name=re.compile(f"^{name}"))

    def drawn(self, layer):
        return self.evaluate(DRAWN, layer)

    def on_screen(self, longitude, latitude):
        point = self.evaluate(f"async (at) => ({{...{MAP}.project(at)}})", [longitude, latitude])
        box = self.locator("#map").bounding_box()
        return box["x"] + point["x"], box["y"] + point["y"]


@pytest.fixture(scope="module")
def browser():
    arguments = [
        "--enable-unsafe-swiftshader",
        "--host-resolver-rules=MAP laptop.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or pytest.fail("needs chromium on the PATH")
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield browser
        browser.close()


@pytest.fixture
def site(storm):
    server = MapServer(storm)
    yield server
    server.stop()


@pytest.fixture
def proxy(site):
    proxy = Proxy(site)
    yield proxy
    proxy.close()


@pytest.fixture
def visit(site, browser):
    """Opens the map, and afterwards fails on any script error or request to elsewhere."""
    faults = []

    def open_page(query="", name="Ann", proxy=None, host="127.0.0.1", size=(1000, 560), **device):
        if not site.is_running:
            site.start()
        viewport = {"width": size[0], "height": size[1]}
        # With no GPU, each pixel of the map costs CPU time.
        device |= {"device_scale_factor": 0.5, "reduced_motion": "reduce"}
        context = browser.new_context(viewport=viewport, **device)
        opened.callback(context.close)
        if name:
            context.add_init_script(f"if (location.host) localStorage.damagemapReviewer = {name!r}")
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        own = (f"http://{host}:", "http://127.0.0.1:", "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        root = f"{proxy.server_port}/maps" if proxy else site.port
        page.goto(f"http://{host}:{root}/?token={site.token}&{query}")
        return MapPage(page)

    with ExitStack() as opened:
        yield open_page
    assert not faults


@pytest.fixture
def shows(ids, wait_until):
    """Waits until exactly these posts have pins on the screen."""

    def wait(page, *names):
        wanted = {ids[name] for name in names}
        wait_until(lambda: {pin["id"] for pin in page.drawn("reports")} == wanted)

    return wait

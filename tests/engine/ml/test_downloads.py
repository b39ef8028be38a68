import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from damagemap.engine.ml import hub
from damagemap.plugins.image.ddm import vgg
from damagemap.plugins.image.hierarchy import backbone


@pytest.mark.parametrize("download", [vgg.imagenet_weights, backbone.imagenet_file])
def test_imagenet_weights_are_asked_for_by_commit(monkeypatch, download):
    def refuse(repository, file, revision="main"):
        raise LookupError(revision)

    monkeypatch.setattr(hub, "try_to_load_from_cache", refuse)
    with pytest.raises(LookupError, match=r"^[0-9a-f]{40}$"):
        download()


@pytest.mark.parametrize("order", [1, -1])
def test_the_hubs_telemetry_is_off_whichever_is_imported_first(order):
    imports = ", ".join(["damagemap.engine", "huggingface_hub.constants as hub"][::order])
    script = f"import {imports}; print(hub.HF_HUB_DISABLE_TELEMETRY)"
    variables = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables).split() == [
        b"True"
    ]


TENSORS = {
    "text.table": np.ones(50_000, np.float32),
    "vision.bias": np.arange(7, dtype=np.float32),
    "vision.weight": np.arange(600, dtype=np.float32).reshape(20, 30),
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves one model's weights, and notes what is fetched whole."""
    mirror, weights = SimpleNamespace(ranges=True, sent=0, whole=[]), save(TENSORS)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            body = weights[start : last + 1] if mirror.ranges else b""
            self.send_response(206 if mirror.ranges else 200)
            self.end_headers()
            self.wfile.write(body)
            mirror.sent += len(body)

    def whole_file(repository, revision, name=hub.WEIGHTS):
        mirror.whole.append(name)
        (tmp_path / name).write_bytes(weights if name == hub.WEIGHTS else b"{}")
        return tmp_path / name

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(hub, "hf_hub_url", lambda *_, **__: url)
        monkeypatch.setattr(hub, "hub_file", whole_file)
        monkeypatch.setattr(hub, "REQUEST_BYTES", 1000)
        yield mirror
        server.shutdown()


def test_one_tower_is_downloaded_alone_and_once(mirror):
    folder = hub.hub_model("some/model", "0" * 40, "vision")
    sent, tensors = mirror.sent, load_file(folder / hub.WEIGHTS)
    assert sorted(tensors) == ["vision.bias", "vision.weight"]
    assert all(np.array_equal(tensors[name], TENSORS[name]) for name in tensors)
    assert hub.hub_model("some/model", "0" * 40, "vision") == folder
    assert mirror.sent == sent < 3000 and hub.WEIGHTS not in mirror.whole


def test_a_mirror_without_ranges_gives_the_whole_file(mirror):
    mirror.ranges = False
    folder = hub.hub_model("some/model", "0" * 40, "vision")
    assert sorted(load_file(folder / hub.WEIGHTS)) == sorted(TENSORS)

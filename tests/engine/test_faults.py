"""Each test disturbs a real `damagemap run`, and then expects the rows of an undisturbed one."""

import hashlib
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

import pytest

from damagemap.engine import Engine
from damagemap.engine.db.embedded import EmbeddedServer
from damagemap.plugins.image.hierarchy import backbone

# Ids may differ, since a transaction that is rolled back does not return them.
CONTENTS = (
    """SELECT source_id, status, hazards, severity, probability, photo_url, location_method,
              ST_AsText(geom) FROM post_results ORDER BY 1""",
    "SELECT source_id, hazard, ST_AsText(geom) FROM damage_reports ORDER BY 1",
    """SELECT source_id, sha256, status, attempts FROM analyses
       LEFT JOIN posts ON posts.id = post_id LEFT JOIN photos ON photos.id = photo_id
       ORDER BY 1, 2""",
    "SELECT analyzer, count(*) FROM findings GROUP BY 1 ORDER BY 1",
    "SELECT count(*), count(DISTINCT copy_group) FROM photos",
    "SELECT medium, kind, name, reports FROM damage_counts ORDER BY 1, 2, 3",
    "SELECT cell, posts, reports FROM damage_cells ORDER BY 1",
)


def contents():
    with Engine() as engine:
        return [engine.sql(query) for query in CONTENTS]


@pytest.fixture
def start_run(write_posts, write_photo, toy_site):
    rows = [
        {
            "id": n,
            "text": "flooded" if n % 7 == 0 else "dry",
            "latitude": 29.0001 + n / 1000,
            "longitude": -95,
            "photos": write_photo(f"{n}.jpg", n, blue=n % 3 == 0).name if n % 2 else "",
        }
        for n in range(400)
    ]
    command = [sys.executable, "-m", "damagemap.engine", "run", write_posts(*rows), "-e", "storm"]
    return lambda **variables: subprocess.Popen(
        [*command, *toy_site],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.fixture
def undisturbed(server, template, write_posts, start_run, tmp_path):
    url = server.create_database(template)
    with Engine(database_url=url.render_as_string(False), home=tmp_path / "calm") as engine:
        engine.run([tmp_path / "posts.csv"], event="storm", analyzers=["toy-text", "toy-photo"])
        rows = [engine.sql(query) for query in CONTENTS]
    server.drop_database(url)
    assert all(rows)
    return rows


def finish(run):
    output = run.communicate(timeout=300)[0]
    assert run.returncode == 0, output


@pytest.fixture
def start_and_get_midway(start_run, wait_until):
    def start():
        with Engine() as engine:
            engine.events()
            run = start_run(TOY_PAUSE_S="0.5")
            wait_until(lambda: engine.sql("SELECT 1 FROM outcomes LIMIT 1"))
            assert engine.sql("SELECT 1 FROM post_results WHERE status = 'pending'")
        return run

    return start


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_signal_midway(database_url, start_run, start_and_get_midway, undisturbed, sent, status):
    run = start_and_get_midway()
    run.send_signal(sent)

    assert "Traceback" not in run.communicate()[0]
    assert run.returncode == status
    finish(start_run())
    assert contents() == undisturbed


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=pytest.mark.ci if n < 3 else ()) for n in range(20)]
)
def test_kill_at_a_random_moment(server, start_run, undisturbed, monkeypatch, seed):
    def use_new_database():
        url = server.create_database()
        monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", url.render_as_string(False))
        return url

    timing, began = use_new_database(), time.monotonic()
    finish(start_run(DAMAGEMAP_HOME=os.environ["DAMAGEMAP_HOME"] + "-timing"))
    duration, url = time.monotonic() - began, use_new_database()
    run = start_run()
    time.sleep(random.Random(seed).uniform(0.15, 1) * duration)
    run.kill()
    run.communicate()

    finish(start_run())
    assert contents() == undisturbed
    server.drop_database(timing)
    server.drop_database(url)


def test_two_runs_at_once(database_url, start_run, undisturbed):
    for run in [start_run(), start_run()]:
        finish(run)

    assert contents() == undisturbed


def test_a_database_restart(home, start_and_get_midway, undisturbed):
    run = start_and_get_midway()
    EmbeddedServer(home).stop()
    EmbeddedServer(home).start()

    finish(run)
    assert contents() == undisturbed


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    EmbeddedServer(disk).stop()
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("free_kb", [700, pytest.param(50, marks=pytest.mark.slow)])
def test_a_full_disk(small_disk, start_run, undisturbed, monkeypatch, free_kb):
    monkeypatch.setenv("DAMAGEMAP_HOME", str(small_disk))
    with Engine() as engine:
        engine.events()
    filler = small_disk / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - free_kb * 1024))

    run = start_run()
    output = run.communicate()[0]
    assert (run.returncode, "Traceback" in output) == (1, False), output
    assert "No space left" in output

    filler.unlink()
    finish(start_run())
    assert contents() == undisturbed


@pytest.fixture
def flaky_hub():
    """Serves the real ResNet18 as the model hub does, but only half of it while `cut` is set."""
    weights = backbone.imagenet_file().read_bytes()

    class Hub(BaseHTTPRequestHandler):
        cut = True

        def do_HEAD(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(weights) - start)
            self.send_header("ETag", hashlib.sha256(weights).hexdigest())
            self.send_header("X-Repo-Commit", backbone.REVISION)
            self.end_headers()
            return start

        def do_GET(self):
            self.wfile.write(weights[self.do_HEAD() : len(weights) // 2 if self.cut else None])

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Hub.url = f"http://127.0.0.1:{server.server_port}"
        yield Hub
        server.shutdown()


@pytest.mark.slow
def test_a_download_of_weights_cut_halfway(engine, flaky_hub, statuses, tmp_path):
    photo = files("damagemap.engine") / "demo/photos/harvey_port_arthur_flood.jpg"
    command = [sys.executable, "-m", "damagemap.engine", "run", photo, "-e", "storm"]
    command += ["--analyzer", "hierarchy"]
    variables = os.environ | {
        "HF_ENDPOINT": flaky_hub.url,
        "HF_HOME": str(tmp_path / "hub"),
        "DAMAGEMAP_CACHE": str(tmp_path / "cache"),
    }

    cut = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert "hierarchy could not load" in cut.stdout
    assert statuses() == {photo.name: "pending"}

    flaky_hub.cut = False
    subprocess.run(command, env=variables, check=True)
    [undisturbed] = engine.assess([photo], analyzers=["hierarchy"])
    assert statuses() == {photo.name: undisturbed.status}
    assert engine.sql("SELECT score FROM analyses") == [
        (pytest.approx(max(each.probability for each in undisturbed.findings["hierarchy"])),)
    ]

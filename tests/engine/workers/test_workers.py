import os
import subprocess
import sys
import threading
from concurrent.futures import Future

import pytest

from damagemap.engine import Engine

TOYS = ["toy-text", "toy-photo"]


@pytest.fixture
def start_worker(database_url, toy_site, monkeypatch):
    monkeypatch.setattr("damagemap.engine.pipeline.dispatch.STALLED_AFTER_S", 6)
    started = []

    def start(**variables):
        command = [sys.executable, "-m", "damagemap.engine", "worker"]
        started.append(
            subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    for worker in started:
        worker.kill()
        worker.communicate()


def run_on_workers(*inputs):
    """A run on another thread, which is abandoned if the test fails."""
    outcome = Future()

    def run():
        with Engine() as engine:
            outcome.set_result(engine.run(inputs, event="storm", analyzers=TOYS, workers=True))

    threading.Thread(target=run, daemon=True).start()
    return outcome


def test_a_worker_killed_mid_batch_loses_and_doubles_nothing(
    start_worker, write_posts, write_photo, engine, wait_until
):
    rows = [{"text": "hi", "photos": write_photo(f"{n}.jpg", n, n < 3).name} for n in range(8)]
    doomed = start_worker(TOY_PAUSE_S="600")
    run = run_on_workers(write_posts(*rows))
    wait_until(lambda: engine.sql("TABLE photos"))
    wait_until(lambda: engine.sql("SELECT 1 FROM procrastinate_jobs WHERE status = 'doing'"))

    doomed.kill()
    start_worker()

    assert run.result(120).statuses == {"damage": 3, "no_damage": 5}
    assert run.result().work.analyzed == {"toy-text": 8, "toy-photo": 8}
    assert len(engine.sql("TABLE findings")) == 3


def test_a_worker_with_other_settings_steps_aside(start_worker, write_posts):
    odd = start_worker(DAMAGEMAP_PLUGINS='{"toy-text": {"word": "dry"}}')
    run = run_on_workers(write_posts({"text": "flooded"}))

    assert "settings differ" in odd.communicate(timeout=120)[1]
    start_worker()
    assert run.result(120).statuses == {"damage": 1}


@pytest.mark.slow
def test_a_post_that_kills_workers_is_split_off_and_fails_alone(
    start_worker, write_posts, statuses, wait_until
):
    run = run_on_workers(write_posts({"id": 1, "text": "poison"}, {"id": 2, "text": "flooded"}))
    while not run.done():
        worker = start_worker()
        wait_until(lambda worker=worker: run.done() or worker.poll() is not None)

    assert statuses() == {"1": "failed", "2": "damage"}


@pytest.mark.slow
@pytest.mark.ci
def test_machines_share_photos_through_s3(
    s3_store, start_worker, write_photo, monkeypatch, tmp_path, engine, wait_until
):
    monkeypatch.setenv("DAMAGEMAP_PHOTO_STORE", s3_store)
    photo = write_photo("a.jpg", blue=True)
    run = run_on_workers(photo)
    wait_until(lambda: engine.sql("TABLE photos"))
    photo.unlink()

    start_worker(DAMAGEMAP_HOME=str(tmp_path / "elsewhere"))

    assert run.result(120).statuses == {"damage": 1}

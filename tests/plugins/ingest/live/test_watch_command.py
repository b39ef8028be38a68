import subprocess
import sys
import threading
from datetime import timedelta

import pytest

WATCH = ["watch", "--event", "storm", "--feed", "x=harvey", "--analyzer", "keywords", "--once"]


@pytest.fixture
def x(service, monkeypatch, hour_ago):
    monkeypatch.setenv("DAMAGEMAP_PLUGINS__X__URL", service.url)
    monkeypatch.setenv("DAMAGEMAP_PLUGINS__X__PAUSE_S", "0")

    def answer(request):
        if "/compliance/" in request.path:
            return {"data": [{"status": "in_progress"}]}
        start = int(request.get("next_token", 0))
        is_first_window = request["start_time"] < (hour_ago - timedelta(hours=1)).isoformat()
        end = min(start + int(request["max_results"]), 250) if is_first_window else 0
        data = [{"id": str(id_), "text": "the roof collapsed"} for id_ in range(start, end)]
        return {"data": data, "meta": {"next_token": str(end)} if 0 < end < 250 else {}}

    service.answer = answer
    return answer


def test_killed_in_mid_page_it_holds_each_post_once(x, service, engine, cli):
    half_sent, killed = threading.Event(), threading.Event()

    def half_a_page():
        yield b'{"data": [{"id": "100", "text": "the roof collapsed"}, {"id": "1'
        half_sent.set()
        killed.wait(120)

    service.answer = lambda request: half_a_page() if request.get("next_token") else x(request)
    start = "from damagemap.engine.cli.app import main; main()"
    with subprocess.Popen([sys.executable, "-c", start, *WATCH]) as process:
        reached = half_sent.wait(120)
        process.kill()
    killed.set()
    assert reached
    assert engine.sql("SELECT count(*) FROM damagemap.posts") == [(100,)]

    service.answer = x
    outcome = cli(*WATCH)
    assert outcome.exit_code == 0, outcome.output
    assert "150 stored, 0 duplicate" in outcome.stdout
    held = engine.sql("SELECT source_id, status FROM damagemap.post_results")
    assert sorted(int(id_) for id_, status in held if status != "pending") == list(range(250))


def test_the_budget_outlasts_a_restart(x, service, engine, cli):
    for _ in range(2):
        outcome = cli(*WATCH, "--budget", 120)
        assert outcome.exit_code == 3
        assert "used 120 of its 120 paid reads" in outcome.stderr
    assert [each.path.split("/")[2] for each in service.requests] == [
        *["tweets"] * 2,
        *["compliance"] * 2,
    ]
    assert cli(*WATCH, "--budget", 500).exit_code == 0
    assert engine.sql("SELECT count(*) FROM damagemap.posts") == [(250,)]
    assert "SECRET" not in str(engine.sql("SELECT * FROM damagemap.feed_cursors"))


def test_a_purge_asks_x_whose_handle_it_is(x, service, engine, cli, monkeypatch):
    def answer(request):
        if "/users/" in request.path:
            return {"data": {"id": "5"}} if request.path.endswith("/ana") else {"errors": [{}]}
        page = x(request)
        for tweet in page["data"] if "meta" in page else ():
            tweet["author_id"] = str(int(tweet["id"]) % 10)
        return page

    service.answer = answer
    assert cli("purge", "--author", "ana", "--yes").exit_code == 0
    assert service.requests == []
    cli(*WATCH, "--budget", 20)

    assert "Purged 0 posts" in cli("purge", "--author", "bo", "--yes").stdout
    assert sum("/users/" in each.path for each in service.requests) == 1
    assert "Purge 2 posts?" in cli("purge", "--author", "@ana").output
    assert "Purged 2 posts" in cli("purge", "--author", "@ana", "--yes").stdout

    monkeypatch.delenv("X_BEARER_TOKEN")
    outcome = cli("purge", "--author", "bo", "--yes")
    assert outcome.exit_code == 1 and "set X_BEARER_TOKEN" in outcome.stderr


def test_a_missing_key_is_said_at_once(x, database_url, cli, monkeypatch):
    monkeypatch.delenv("X_BEARER_TOKEN")
    outcome = cli(*WATCH)
    assert (outcome.exit_code, outcome.stderr) == (1, "Error: X needs a key: set X_BEARER_TOKEN.\n")

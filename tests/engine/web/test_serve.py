import os
import re
import signal
import socket
import subprocess
import sys

import httpx


def status_for_a_stranger(client, address):
    client.cookies.clear()
    return client.get(address).status_code


def test_serve_prints_a_link_with_the_event_and_the_token_and_opens_one_that_works_once(
    storm, home, tmp_path, wait_until
):
    opened = tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o700)
    command = [sys.executable, "-m", "damagemap.engine", "serve", "--port", "0", "--open"]
    environment = os.environ | {"BROWSER": str(browser), "DAMAGEMAP_STREET_TILES": "none"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            link = server.stdout.readline().decode().split()[-1]
            root, _, query = link.partition("?")
            wait_until(opened.exists)
            with httpx.Client(timeout=60, trust_env=False) as client:
                statuses = [
                    status_for_a_stranger(client, each)
                    for each in [root, *[opened.read_text()] * 2]
                ]
                client.get(link)
                setup = client.get(f"{root}api/setup").json()
        finally:
            server.send_signal(signal.SIGINT)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", root)
    assert query == f"event=storm&token={(home / 'map-token').read_text()}"
    assert statuses == [401, 303, 401]
    assert (setup["event"], setup["street_tiles"], server.returncode) == ("storm", None, 0)


def test_serve_says_why_it_cannot_start(storm, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "--port", taken.getsockname()[1])
    assert outcome.exit_code == 1 and "already in use" in outcome.stderr
    outcome = cli("serve", "--event", "calm")
    assert outcome.exit_code == 1 and "calm" in outcome.stderr

import re
import signal
import socket
import subprocess
import sys

import httpx


def test_serve_listens_on_loopback_until_interrupted(storm):
    command = [sys.executable, "-m", "damagemap.engine", "serve", "--port", "0"]
    with subprocess.Popen([*command, "--street-tiles", "none"], stdout=subprocess.PIPE) as server:
        try:
            [address] = re.findall(r"http://127\.0\.0\.1:\d+/$", server.stdout.readline().decode())
            setup = httpx.get(f"{address}api/setup", timeout=60, trust_env=False).json()
        finally:
            server.send_signal(signal.SIGINT)
    assert (setup["event"], setup["street_tiles"], server.returncode) == ("storm", None, 0)


def test_serve_says_why_it_cannot_start(storm, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "--port", taken.getsockname()[1])
    assert outcome.exit_code == 1 and "already in use" in outcome.stderr
    outcome = cli("serve", "--event", "calm")
    assert outcome.exit_code == 1 and "calm" in outcome.stderr

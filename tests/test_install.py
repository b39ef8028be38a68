"""Installs as a user would, outside the checkout, and runs the demo."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Nothing listens here, so every download through it fails.
NO_NETWORK = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:9")


def wheel(folder):
    subprocess.run(["git", "clone", "-q", ROOT, folder / "clone"], check=True)
    build = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "-q",
        "--no-deps",
        "-w",
        folder,
        folder / "clone",
    ]
    subprocess.run(build, check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_without_a_network_once_prepared(source, tmp_path):
    venv.create(tmp_path / "environment", with_pip=True)
    programs = tmp_path / "environment/bin"
    subprocess.run([programs / "pip", "install", "-q", source(tmp_path)], check=True)

    subprocess.run([programs / "damagemap", "prepare"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(
        [programs / "damagemap", "demo"], cwd=tmp_path, env=os.environ | NO_NETWORK, text=True
    )

    assert "0 pending, 0 failed" in printed

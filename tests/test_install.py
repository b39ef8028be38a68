"""Installs as a user would, outside the checkout, and runs the demo."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import PathDistribution, distribution
from pathlib import Path
from zipfile import Path as ZipPath

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
PIP = (sys.executable, "-m", "pip", "--quiet")


def dependencies(package, extra="", seen=None):
    """The installed packages that a package declares, and those that they declare."""
    seen = set() if seen is None else seen
    for needed in map(Requirement, package.requires or ()):
        if not needed.marker or needed.marker.evaluate({"extra": extra}):
            for key in {(needed.name, each) for each in ("", *needed.extras)} - seen:
                seen.add(key)
                yield distribution(needed.name)
                yield from dependencies(distribution(needed.name), key[1], seen)


def wheel(folder, environment):
    """Links to the declared dependencies alone, which spares downloading torch again."""
    untracked = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=untracked)
    build = ("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, source)
    subprocess.run([*PIP, *build], check=True)
    shutil.rmtree(source)
    [built] = folder.glob("*.whl")
    [metadata] = (each for each in ZipPath(built).iterdir() if each.name.endswith(".dist-info"))
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    for package in dependencies(PathDistribution(metadata)):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(package.locate_file(name))
    return "--no-index", built


def git_url(folder, environment):
    return (f"git+{ROOT.as_uri()}",)


@pytest.fixture
def no_network():
    """Variables that send every download to a port that refuses it."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{unused.getsockname()[1]}"
        yield dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy)


@pytest.mark.slow
@pytest.mark.parametrize("source", [pytest.param(wheel, marks=pytest.mark.ci), git_url])
def test_the_demo_runs_without_a_network_once_prepared(source, tmp_path, no_network):
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    install = ("--python", environment, "install", *source(tmp_path, environment))
    subprocess.run([*PIP, *install], check=True)
    damagemap = environment / "bin/damagemap"

    subprocess.run([damagemap, "prepare"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(
        [damagemap, "demo"], cwd=tmp_path, env=os.environ | no_network, text=True
    )

    assert "0 pending, 0 failed" in printed

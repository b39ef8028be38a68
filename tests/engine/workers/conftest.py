import shutil
import socket
import subprocess

import fsspec
import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def s3_store(tmp_path, monkeypatch, wait_until):
    """A bucket on a real SeaweedFS server."""
    pytest.importorskip("s3fs")
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's weed on PATH")
    ports = {
        f"-{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={tmp_path}"]
    command += [f"{option}={port}" for option, port in ports.items()]
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports['-s3.port']}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", ports["-s3.port"])) == 0

    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(listening)
            fsspec.filesystem("s3").mkdir("photos")
            yield "s3://photos"
        finally:
            server.kill()

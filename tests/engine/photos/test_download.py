import socketserver
import threading
import time
from contextlib import closing, suppress

import pytest

from damagemap.engine.photos import download

REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class Dribbler(socketserver.StreamRequestHandler):
    """Keeps the connection, and answers /slow a byte at a time."""

    def handle(self):
        with suppress(OSError):
            for line in self.rfile:
                if line.startswith(b"GET /slow"):
                    for byte in REPLY.replace(b"\r\n", b"\r\nX: " + b"x" * 200 + b"\r\n", 1)[:-2]:
                        self.wfile.write(bytes([byte]))
                        time.sleep(0.05)
                    self.server.sent_all_headers = True
                    self.wfile.write(b"ok")
                elif line.startswith(b"GET"):
                    self.wfile.write(REPLY)


@pytest.mark.parametrize("is_reused", [False, True])
def test_the_time_limit_covers_headers(monkeypatch, is_reused):
    with (
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Dribbler) as server,
        closing(download.Fetcher(allow_private_hosts=True)) as fetcher,
    ):
        server.sent_all_headers = False
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}"
        if is_reused:
            assert fetcher.fetch(f"{url}/quick") == b"ok"
        monkeypatch.setattr(download, "DEADLINE_S", 1)
        with pytest.raises(download.TransientPhotoError, match="took more than 1 s"):
            fetcher.fetch(f"{url}/slow")
        assert not server.sent_all_headers

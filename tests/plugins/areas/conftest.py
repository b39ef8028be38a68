"""A loopback server that is laid out as Overture and GeoNames are."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import shapely
import stamina

RELEASE = "2026-12-16.0"
EDGES = ("xmin", "ymin", "xmax", "ymax")


def parquet(table, **options):
    pq.write_table(table, written := BytesIO(), **options)
    return written.getvalue()


class Services:
    def __init__(self):
        self.files = {"/catalog.json": json.dumps({"latest": RELEASE}).encode()}
        self.sent = []
        """The path and range of each whole answer."""
        self.is_cut = lambda path: False
        self.has_ranges = True
        self._index = []

    def add_file(self, collection, content):
        path = f"/release/{RELEASE}/type={collection}/part-{len(self._index)}.parquet"
        boxes = pq.read_table(pa.BufferReader(content), columns=["bbox"])["bbox"]
        ends = {edge: pc.min_max(pc.struct_field(boxes, edge)).as_py() for edge in EDGES}
        self._index.append(
            {
                "type": "Feature",
                "collection": collection,
                "bbox": {edge: ends[edge][edge[1:]] for edge in EDGES},
                "assets": {"aws": {"href": self.url + path}},
            }
        )
        self.files[path] = content
        self.files[f"/{RELEASE}/collections.parquet"] = parquet(pa.Table.from_pylist(self._index))
        return path

    def add_rows(self, collection, rows, **options):
        """Each row is a name, a shape and its other columns."""
        table = pa.Table.from_pylist(
            [
                {
                    "names": {"primary": name},
                    "geometry": shape.wkb,
                    "bbox": dict(zip(EDGES, shapely.bounds(shape).tolist(), strict=True)),
                    **columns,
                }
                for name, shape, columns in rows
            ]
        )
        return self.add_file(collection, parquet(table, **options))

    def add_country(self, code, rows=()):
        """Each row is an id, a name, a longitude, a latitude and a feature code."""
        lines = [
            [id, name, name, "", latitude, longitude, "P", kind, code, *[""] * 5, 0, *[""] * 4]
            for id, name, longitude, latitude, kind in rows
        ]
        with ZipFile(written := BytesIO(), "w") as archive:
            archive.writestr(f"{code}.txt", "".join("\t".join(map(str, x)) + "\n" for x in lines))
        self.files[f"/{code}.zip"] = written.getvalue()


@pytest.fixture
def services(monkeypatch, tmp_path):
    services = Services()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if (content := services.files.get(self.path)) is None:
                return self.send_error(404)
            span = services.has_ranges and re.findall(r"\d+", self.headers["Range"] or "")
            self.send_response(206 if span else 200)
            self.send_header("ETag", f'"{hash(content)}"')
            content = content[int(span[0]) : int(span[1]) + 1] if span else content
            self.send_header("Accept-Ranges", "bytes" if services.has_ranges else "none")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD() or b""
            if services.is_cut(self.path):
                content = content[: len(content) // 2]
            else:
                services.sent.append((self.path, self.headers["Range"], len(content)))
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    monkeypatch.setattr("damagemap.engine.places.packs.cache_folder", lambda: tmp_path)
    monkeypatch.setattr("damagemap.engine.places.pack_download.BLOCK_BYTES", 2**14)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        stamina.set_testing(True, attempts=2),
    ):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        services.url = f"http://127.0.0.1:{server.server_port}"
        for name in ("OVERTURE", "GEONAMES"):
            monkeypatch.setenv(f"DAMAGEMAP_PLUGINS__{name}__URL", services.url)
        yield services
        server.shutdown()

"""Types each page's commands, among invented files of the names that they use."""

import csv
import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import osmium
import pytest

ROOT = Path(__file__).parents[2]
UNTIL_STOPPED = re.compile(r"damagemap (serve|watch|worker)\b")
# Installing is in test_install.py, and the benchmarks take an hour.
NOT_TYPED = re.compile(r"python3 -m venv|scripts/test|python -m benchmarks")
POSTS = "id,text,latitude,longitude\n1,Two feet of water in our house,29.71,-95.41\n"
EMPTY_PAGE = {
    "meta": {},
    "posts": [],
    "stat": "ok",
    "photos": {"total": 0, "pages": 0, "photo": []},
}


@pytest.fixture
def services(monkeypatch):
    """One local server stands in for every live service, and gives the paths that it was asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps([] if "timelines" in self.path else EMPTY_PAGE).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for feed in ("X", "FLICKR", "BLUESKY", "MASTODON"):
            url = f"http://127.0.0.1:{server.server_port}"
            monkeypatch.setenv(f"DAMAGEMAP_PLUGINS__{feed}__URL", url)
        yield asked
        server.shutdown()


@pytest.fixture
def type_page(demo, blocks, services):
    """Runs a page's commands in order, and gives what they printed. Servers run until its end."""

    def run(page, edit=lambda line: line):
        lines = "".join(blocks("sh|console", page)).replace("\\\n", " ").splitlines()
        exports, printed, port = "", "", None
        with ExitStack() as running:
            for line in (edit(each) for each in lines if not NOT_TYPED.match(each)):
                if line.startswith("export "):
                    exports += f"{line}\n"
                elif UNTIL_STOPPED.match(line):
                    process = start(f"{exports}exec {line}")
                    running.callback(interrupt, process)
                    if "serve" in line:
                        # The default port may belong to another program.
                        found = re.search(r":(\d+)/", process.stdout.readline())[1]
                        port = port or found
                    elif "watch" in line:
                        wait_until_collecting(process, services, line)
                else:
                    process = start(exports + line.replace(":8642/", f":{port}/"))
                    output = process.communicate(timeout=600)[0]
                    assert process.returncode == 0, (line, output)
                    printed += output
        return printed

    return run


def start(script):
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": programs, "BROWSER": "true", "NO_PROXY": "127.0.0.1"}
    if "DAMAGEMAP_HOME=" in script:
        del variables["DAMAGEMAP_DATABASE_URL"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(["bash", "-ec", script], env=variables, **pipes)


def wait_until_collecting(process, asked, line):
    wanted = len(asked) + line.count("--feed")
    while len(asked) < wanted:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)


def interrupt(process):
    assert process.poll() is None, process.communicate()[0]
    process.send_signal(signal.SIGINT)
    output = process.communicate(timeout=60)[0]
    assert "Traceback" not in output


def copy_photos(folder):
    shutil.copytree(ROOT / "engine/demo/photos", folder, ignore=shutil.ignore_patterns("*.csv"))


def write_layer(path, field, name, geometry):
    sheet = Path("layer.csv")
    sheet.write_text(f'{field},WKT\n{name},"{geometry}"\n')
    subprocess.run(["ogr2ogr", "-a_srs", "EPSG:4326", "-select", field, path, sheet], check=True)


def test_readme(type_page):
    Path("harvey.csv").write_text(POSTS)
    Path("samples").mkdir()
    copy_photos("photos")
    Path("engine").symlink_to(ROOT / "engine")

    printed = type_page("README.md")

    assert "7 records: 7 stored" in printed
    assert list(Path("out").glob("*.png"))


def test_sources(type_page, demo, services):
    Path("posts.csv").write_text(POSTS)
    Path("tweets.jsonl.gz").write_bytes(gzip.compress(b'{"id": 2, "text": "No power here"}\n'))
    Path("incoming").mkdir()
    copy_photos("photos")

    type_page("docs/sources.md")

    assert demo.sql("SELECT count(*) FROM posts WHERE event = 'harvey'") == [(8,)]
    # Mastodon is also asked whether its hashtag feed is switched off.
    assert len({path.partition("?")[0] for path in services}) == 5


def write_surveys():
    rows = "id,notes,fema_grade,Parcel\n1,Wall cracked,{},0042\n"
    for folder, sheet in (("morning", rows + "2,Shed gone,minor,9\n"), ("noon", rows)):
        Path(folder).mkdir()
        Path(folder, "survey.csv").write_text(sheet.format("major" if folder == "noon" else ""))


def test_walkthrough(type_page, demo):
    write_surveys()
    Path("posts.csv").write_text("text,user\nThe roof is gone,some_handle\nAll fine,another\n")

    # tests/plugins/areas has the server that a pack needs.
    printed = type_page("docs/walkthrough.md", lambda line: line.replace("load pack", "run"))

    assert "Purged 1 post." in printed
    assert demo.sql("SELECT fema_grade FROM damage_reports WHERE event = 'harvey'") == [("major",)]
    assert all(Path(name).stat().st_size for name in ("briefing.html", "harvey.gpkg"))


def test_field_data(type_page, demo, blocks):
    write_surveys()

    type_page("docs/field-data.md")
    exec(blocks("python", "docs/field-data.md")[0], {})

    graded = "SELECT fema_grade, kept::json ->> 'Parcel' FROM damage_reports WHERE event = 'harvey'"
    assert demo.sql(f"{graded} ORDER BY id") == [("major", "0042"), ("major", None)]


def test_places(type_page, demo):
    with osmium.SimpleWriter("houston.osm.pbf") as extract:
        for number in (1, 2):
            extract.add(osmium.osm.mutable.Node(id=number, location=(-95.4, 29.7 + number / 100)))
        street = {"highway": "residential", "name": "Heron Street"}
        extract.add(osmium.osm.mutable.Way(id=1, nodes=[1, 2], tags=street))
    write_layer("centrelines.gpkg", "FULL_NAME", "Egret Lane", "LINESTRING(-95 29, -95.01 29)")
    Path("postcodes.csv").write_text("name,latitude,longitude\nAB1 2CD,29.5,-95.5\n")

    type_page("docs/places.md")

    assert demo.sql("SELECT features FROM gazetteers") == [(1,)] * 3


def test_sql_and_gis(type_page, demo):
    write_layer("tracts.shp", "GEOID", "48201", "POLYGON((-96 29, -95 29, -95 30, -96 30, -96 29))")

    type_page("docs/sql-and-gis.md")

    assert demo.sql("SELECT review FROM damage_reports WHERE id = 42") == [("confirmed",)]
    assert {"map.qgs", "leads.gpkg", "everything.gpkg", "density.tif"} <= set(os.listdir())  # noqa: PTH208


def test_report(type_page, demo):
    type_page("docs/report.md")

    page = Path("overnight.html").read_text(encoding="utf-8")
    assert "Situation report for Harris County, Texas" in page and "are invented" in page


def test_map(type_page, demo):
    printed = type_page(
        "docs/map.md",
        lambda line: line.replace("FROM-THE-PRINTED-LINK", "$(cat $DAMAGEMAP_HOME/map-token)"),
    )

    assert "needs_help" in printed
    assert demo.sql("SELECT fema_grade FROM reviews WHERE post_id = 42") == [("major",)]


def test_operations(type_page, demo):
    Path("posts.jsonl").write_text('{"id": 1, "text": "Our roof blew off in the storm"}\n')

    printed = type_page("docs/operations.md")

    assert "Restored." in printed
    assert demo.sql("SELECT count(*) FROM damage_reports WHERE event = 'harvey'") == [(1,)]


@pytest.mark.slow
def test_training(type_page, shared, blocks):
    with (shared / "photos/manifest.csv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["split"] == "train"][::30]
    with Path("labels.csv").open("w", newline="", encoding="utf-8") as file:
        sheet = csv.DictWriter(file, ["path", "damage", "hazard", "source", "split"], "", "ignore")
        sheet.writeheader()
        for number, row in enumerate(rows):
            split = "train" if number % 5 else "test"
            sheet.writerow(row | {"path": shared / "photos" / row["path"], "split": split})
    Path("posts.csv").write_text(POSTS)

    assert "Trained mine" in type_page("docs/training.md")
    exec(blocks("python", "docs/training.md")[0], {})


@pytest.mark.slow
def test_accuracy_on_a_few_examples(type_page, shared):
    for name, folder in {
        "DATA": shared,
        "plugins": ROOT / "plugins",
        "tests": ROOT / "tests",
    }.items():
        Path(name).symlink_to(folder)

    # Texts are scored whole: sixty posts of a raw feed hold about three reports.
    printed = type_page(
        "docs/accuracy.md", lambda line: f"{line} --json" + " --sample 60" * ("/photos/" in line)
    )

    results = [json.loads(each) for each in re.findall(r"^\{$.*?^\}$", printed, re.S | re.M)]
    right, scored = Counter(), Counter()
    for analyzers in (result["analyzers"] for result in results if "analyzers" in result):
        for name, scores in analyzers.items():
            assert scores["failures"] == {}
            accuracy = scores["overall"]["measures"]["accuracy"]
            right[name] += accuracy["value"] * accuracy["count"]
            scored[name] += accuracy["count"]
    # The page's figures, less what so small a sample can lose by chance.
    for name, least in {"photo": 0.9, "ddm": 0.75, "hierarchy": 0.75, "text": 0.8}.items():
        assert right[name] / scored[name] >= least, name
    assert right["text"] / scored["text"] > right["keywords"] / scored["keywords"]
    places = next(result["scores"] for result in results if "scores" in result)
    for locators in (methods["locators, given the box"] for methods in places.values()):
        assert locators["precision"] >= 0.8 and locators["recall"] >= 0.6

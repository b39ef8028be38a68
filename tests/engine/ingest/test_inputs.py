import gzip
import zipfile
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from damagemap.engine import DamagemapError, Ingestor
from damagemap.engine.ingest.inputs import read_inputs
from damagemap.engine.util import limits
from damagemap.models import Post, Rejected, SheetSummary
from damagemap.plugins.ingest import register_ingestors


class Log(Ingestor):
    """Each line is a text, with a photo after any colon."""

    name = "log"
    suffixes = (".log",)

    def read(self, file):
        with file.open_text() as lines:
            for line in lines:
                text, _, photo = line.strip().partition(":")
                if text == "boom":
                    raise RuntimeError("out of tape")
                yield Post(source="log", text=text, photos=[photo] if photo else [])


def read(*paths, **options):
    ingestors = [*register_ingestors(), Log()]
    records = read_inputs(paths, ingestors, timezone=ZoneInfo("UTC"), **options)
    return [record for record in records if type(record) is not SheetSummary]


def told(records):
    return [record.text if type(record) is Post else record.cause for record in records]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path / "cache"))
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def packed(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_a_missing_path_stops_everything_before_it_starts(folder):
    with pytest.raises(DamagemapError, match=r"nowhere\.csv"):
        read_inputs([folder, folder / "nowhere.csv"], [], timezone=ZoneInfo("UTC"))


def test_a_bad_file_costs_no_other(folder):
    (folder / "a.log").write_text("one\nboom\nlost")
    (folder / "b.pdf").write_bytes(b"%PDF\0")
    (folder / "c.zip").write_bytes(b"PK")
    (folder / "d.csv").touch()
    (folder / "e.log").write_text("two")
    one, *rejected, two = read(folder)
    assert told([one, two]) == ["one", "two"]
    assert [Path(each.file).name for each in rejected] == ["a.log", "b.pdf", "c.zip", "d.csv"]
    assert str(rejected[0]).endswith("after record 1: RuntimeError: out of tape")


def test_a_folders_photos_are_posts_unless_a_post_carries_them(folder, write_photo):
    for name in ("carried.jpg", "license_plate.PNG", ".hidden.jpg"):
        write_photo(f"in/day/{name}")
    (folder / "README.txt").write_text("Notes")
    (folder / "posts.csv").write_text("text,photos\nRoof,day/carried.jpg\nTree,missing.jpg\n")
    assert [(post.source, post.source_id, post.photos) for post in read(folder)] == [
        ("posts.csv", "", (str(folder / "day/carried.jpg"),)),
        ("posts.csv", "", (str(folder / "missing.jpg"),)),
        ("in", "day/license_plate.PNG", (str(folder / "day/license_plate.PNG"),)),
    ]


@pytest.mark.parametrize("sheet", ["a.log", "a.csv"])
@pytest.mark.parametrize(
    "photo", ["../in-private/a.jpg", "{outside}", "file://{outside}", "link.jpg", "door/a.jpg"]
)
def test_a_photo_stays_inside_the_folder_unless_allowed(folder, write_photo, sheet, photo):
    outside = write_photo("in-private/a.jpg")
    (folder / "link.jpg").symlink_to(outside)
    (folder / "door").symlink_to(outside.parent)
    start = "Roof:" if sheet == "a.log" else "text,photos\nRoof,"
    (folder / sheet).write_text(start + photo.format(outside=outside))
    [rejected] = read(folder / sheet)
    assert "outside the input's folder" in rejected.cause
    assert read(folder / sheet, allow_outside_files=True)[0].photos == (str(outside),)


def test_a_zip_is_read_like_a_folder_and_writes_nothing_but_photos(folder, tmp_path):
    entries = {
        "storm/posts.csv.gz": gzip.compress(b"text,photos\nRoof,photos/a.jpg\n"),
        "storm/photos/a.jpg": "carried",
        "../../../escape.jpg": "loose",
        "__MACOSX/storm/._a.jpg": "",
    }
    carried, loose = read(packed(folder / "storm.zip", entries))
    assert [Path(post.photos[0]).read_text() for post in (carried, loose)] == ["carried", "loose"]
    written = {str(path) for path in (tmp_path / "cache").rglob("*") if path.is_file()}
    assert written == {*carried.photos, *loose.photos}


def test_a_download_that_was_cut_short_gives_what_it_has_and_says_so(folder):
    sheet = "text\n" + "".join(f"Post {number}.\n" for number in range(5000))
    (folder / "a.csv.gz").write_bytes(gzip.compress(sheet.encode())[:-2000])
    *posts, rejected = read(folder / "a.csv.gz")
    assert len(posts) > 3000 and told(posts) == sheet.splitlines()[1 : len(posts) + 1]
    assert "cut short" in rejected.cause


@pytest.mark.parametrize("name", ["bomb.csv.gz", "bomb.zip", "bomb.xlsx"])
def test_an_archive_that_expands_without_measure_is_refused(folder, monkeypatch, name):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE_BYTES", 1000)
    content = b"text\n" + b" " * 2_000_000
    if name.endswith(".gz"):
        (folder / name).write_bytes(gzip.compress(content))
    else:
        packed(folder / name, {"a.csv": content})
    [rejected] = read(folder / name)
    assert type(rejected) is Rejected and "500 times its size" in rejected.cause

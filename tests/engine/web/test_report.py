import re
from base64 import b64decode

import pytest

from damagemap.engine import Review, review, write_report
from damagemap.engine.report.frame import HEIGHT, WIDTH, Frame


@pytest.fixture
def written(storm, tmp_path):
    def write(event=None):
        write_report(storm, tmp_path / "report.html", event)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def words(page):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.S).split())


def test_the_report_stands_alone_and_names_no_one(storm, cli, tmp_path):
    assert cli("report", tmp_path / "r.html").exit_code == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for phrase in ("7 damage reports in 9 posts", "1 report has no location", "1 post failed"):
        assert phrase in words(page)
    assert "flooded, help us [user] 29.7000, -95.4000 ±30 m · 27 Aug 03:10" in words(page)
    assert "jane" not in re.sub(r"base64,[^\"]*", "", page).lower()
    assert "<script" not in page and "&lt;script&gt;" in page
    sources = re.findall(r'<img src="([^"]*)"', page)
    assert sources and all(source.startswith("data:image/jpeg;base64,") for source in sources)
    assert b"Jane" not in b64decode(sources[0].partition(",")[2])
    assert words(page).count("flooded, help us") == 1
    assert "invented" not in page


def test_the_report_follows_verdicts(storm, ids, written):
    assert "tree fell" in written()
    review(storm, ids["tree"], Review(verdict="rejected"))
    review(storm, ids["help"], Review(fema_grade="destroyed"))
    text = words(written())
    assert "tree fell" not in text
    assert "6 damage reports" in text and "1 is confirmed by" in text
    assert "Harris County 1 0 0 0 1" in text


def test_an_event_with_nothing_in_it_and_mistaken_commands(storm, cli, written, tmp_path):
    storm.save_event("calm")
    assert "No damage is reported in 0 posts" in words(written("calm"))
    for arguments, cause in [
        (["r.html"], "--event: storm, calm"),
        (["posts.csv", "--event", "storm"], "end its name in .html"),
        (["absent/r.html", "--event", "storm"], "no such folder"),
        (["r.html", "--event", "storm", "--since", "12x"], "is no time"),
        (["r.html", "--event", "storm", "--area", "Nowherre"], "No town, county"),
    ]:
        outcome = cli("report", tmp_path / arguments[0], *arguments[1:])
        assert outcome.exit_code == 1 and cause in outcome.stderr


def test_the_map_joins_up_across_the_antimeridian():
    frame = Frame((177, -19, 183, -15), narrowest_m=1)
    assert frame.project(-180, -17) == pytest.approx((WIDTH / 2, HEIGHT / 2), abs=2)
    centres = [shape.centroid.x for shape, _ in frame.outline("land")]
    assert min(centres) < WIDTH / 2 < max(centres) < 2 * WIDTH

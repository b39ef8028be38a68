"""Runs each folder of this one as its README says."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from pyproj import Geod

CASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
NEAR_M = 20_000
POSTS = """
    SELECT text, created_at, ST_X(geom) AS longitude, ST_Y(geom) AS latitude, location_radius_m,
           (SELECT count(*) FROM damagemap.post_photos WHERE post_id = r.id) AS photos
    FROM post_results r WHERE event = 'case'
"""


def metres_from(post, spot):
    if post.longitude is None:
        return float("inf")
    return Geod(ellps="WGS84").inv(post.longitude, post.latitude, *spot)[2]


def matches(post, expected):
    checks = {
        "text": lambda pieces: all(piece in post.text for piece in pieces),
        "time": lambda time: post.created_at == datetime.fromisoformat(time),
        "at": lambda spot: metres_from(post, spot) <= expected["within_m"],
        "radius_m": lambda radius: post.location_radius_m == pytest.approx(radius),
        "not_near": lambda spot: metres_from(post, spot) > NEAR_M,
        "photos": lambda count: post.photos == count,
    }
    wanted = {"photos": 0} | expected
    return all(checks[key](value) for key, value in wanted.items() if key != "within_m")


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, cli, engine, monkeypatch):
    case = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    monkeypatch.chdir(folder / "in")
    for arguments in case["runs"]:
        outcome = cli("run", "--event", "case", "--offline", "-a", "keywords", *arguments)
        assert outcome.exit_code == 0, outcome.output
    posts = list(engine.sql(POSTS))
    # The posts with most to match go first, so that a vaguer one cannot take their row.
    for expected in sorted(case["posts"], key=lambda post: -len(str(post))):
        found = [post for post in posts if matches(post, expected)]
        assert found, f"{expected} is not among {posts}"
        posts.remove(found[0])
    assert posts == []

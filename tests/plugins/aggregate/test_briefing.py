"""What the situation report says about a storm whose facts are known."""

import html
import re
import shutil
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

from damagemap.engine import write_report
from damagemap.engine.cli.demo import POSTS
from damagemap.models import Box

HOUSTON, ROCKPORT = (-95.3633, 29.7633), (-97.0544, 28.0206)
VICTORIA, BILBAO = (-97.0036, 28.8053), (-2.93, 43.26)
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
HELP = {"flags": ["needs_help"]}


@pytest.fixture
def brief(storm, tmp_path):
    """Writes the report, and gives the words of each section by its id."""
    storm.engine.save_event("storm", box=Box.parse("-98,27,-94,31"), timezone="America/Chicago")

    def write(**options):
        write_report(storm.engine, tmp_path / "report.html", **options)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        parts = re.findall(r'<section id="([\w-]+)"[^>]*>(.*?)</section>', page, re.S)
        return {
            name: " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())
            for name, body in [*parts, ("page", page.partition("<body>")[2])]
        }

    return write


def many(storm, count, at, **more):
    return [storm.report(at, **{"radius_m": 3000} | more) for _ in range(count)]


def test_it_opens_with_the_worst_places_what_changed_and_who_is_silent(storm, brief):
    storm.add(
        *many(storm, 6, ROCKPORT, severity="severe", damage_type="building", water_depth_m=1.2),
        *many(storm, 2, HOUSTON, hours=20, damage_type="road"),
        *many(storm, 9, HOUSTON, hours=48, damage_type="power_outage"),
        *many(storm, 1, VICTORIA, hours=48),
        storm.report(BILBAO, hours=48),
        storm.post((-97.0411, 28.0614)),
    )

    said = brief(title="Harvey <b>")

    for sentence in (
        "18 damage reports in 20 posts: 18 first-hand and 6 severe.",
        "Rockport is worst hit for its size (6 witnesses, 6 severe reports; buildings), "
        "followed by Houston. Houston has the most witnesses (11).",
        "The last 24 hours brought 10 reports, against 8 in the 24 hours before. First reports "
        "came from Victoria. It is worse in Houston (9 witnesses, up from 2).",
        "No open call for help was found.",
    ):
        assert sentence in said["summary"]
    assert "Harvey <b>" in said["page"]
    assert "1 Rockport buildings · water to 1.2 m (4 ft) 6 6 6 0" in said["places"]
    assert "too little evidence to rank: Victoria (1)." in said["places"]
    silent = said["places"].partition("Nothing heard")[2]
    assert "Ingleside" in silent and "Fulton" not in silent and "Pasadena" not in silent
    assert "Houston 9 29 Aug 07:00 – 2 28 Aug 03:00 –" in said["lifelines"]
    assert "1 report is outside the event's area" in said["left-out"]
    assert "Bilbao" not in said["page"]


def test_single_voices_get_no_order(storm, brief):
    storm.engine.sql(
        "INSERT INTO areas (area_set, name, geom) "
        "VALUES ('wards', 'Inner Loop', ST_Multi(ST_MakeEnvelope(-95.5, 29.6, -95.2, 29.9, 4326)))"
    )
    storm.add(*many(storm, 1, VICTORIA, severity="severe"), *many(storm, 1, HOUSTON))

    said = brief()

    assert "too little evidence to say which places are worst" in said["summary"]
    assert "Reports come from Houston and Victoria." in said["summary"]
    assert re.search("Your areas: wards .* Too little evidence to rank: Inner Loop", said["page"])


def test_every_unresolved_call_is_listed_or_counted_whatever_its_place_and_time(storm, brief):
    calls = {
        name: storm.report(at, says=name, hours=hours, **HELP)
        for name, at, hours in [
            *((f"n{number}x", storm.offset(900 * number), 30) for number in range(12)),
            ("abroad", BILBAO, 30), ("unplaced", None, 30), ("earlier", HOUSTON, 0),
            ("passed", HOUSTON, 30), ("saved", HOUSTON, 30), ("coast", ROCKPORT, 30),
        ]
    }  # fmt: skip
    storm.add(*calls.values())
    storm.review(calls["passed"], help_status="passed_on")
    storm.review(calls["saved"], help_status="resolved")

    def unlisted(said):
        listed = said["calls"] + said["more-calls"]
        return {name for name in calls if f"{name} {name}" not in listed}

    whole, part = brief(), brief(since="12h", area="Harris County, TX")

    assert unlisted(whole) == {"saved"}
    assert "16 open calls for help" in whole["summary"]
    assert "1 call was passed on" in whole["summary"]
    assert "1 call for help is resolved" in whole["left-out"]
    assert unlisted(part) == {"saved", "abroad", "coast"}
    assert "1 is from before this period" in part["summary"]
    assert "2 unresolved calls for help are outside this area" in part["left-out"]
    assert "Situation report for Harris County, Texas" in part["page"]
    [(reports,)] = storm.engine.sql(
        "SELECT count(*) FROM "
        "damage_reports_in('storm', ago('storm', '12h'), area => 'Harris County, TX')"
    )
    assert f"{reports} damage reports" in part["summary"] and reports == 14


def test_calls_that_differ_only_in_their_phone_number_are_two_calls(storm, brief):
    storm.add(*(storm.report(None, **HELP) for _ in range(3)))
    storm.engine.sql(
        "UPDATE damage_reports SET text = CASE source_id WHEN '1' THEN :a WHEN '2' THEN :b "
        "ELSE 'RT @ann99: ' || :b || ' https://t.co/4x' END",
        a="We need a boat, call 713-555-0141",
        b="We need a boat, call 713-555-0142",
    )

    said = brief()

    assert "2 open calls for help" in said["summary"]
    assert "posted 2 times" in said["calls"]


def test_states_of_one_name_are_told_apart_by_country(storm, brief):
    storm.engine.save_event("storm", box=Box.parse("70,28,78,34"))
    storm.add(storm.report((74.35, 31.56)), storm.report((75.85, 30.91)))

    assert "Punjab in India (1), Punjab in Pakistan (1)" in brief()["places"]


def test_a_day_is_labelled_where_it_starts_in_the_events_zone(storm, brief):
    # From 23:00 on the 26th to 01:00 on the 28th in Chicago.
    storm.add(*(storm.report(hours=hours) for hours in (-8, 0, 18, 30)))

    assert "27 Aug 28 Aug Reports in each hour" in brief()["map"]


def test_the_demo_says_that_it_is_invented(storm, brief, tmp_path):
    first_post = POSTS.read_text(encoding="utf-8").splitlines()[:2]
    (tmp_path / "posts.csv").write_text("\n".join(first_post), encoding="utf-8")
    storm.engine.store("storm", tmp_path / "posts.csv")

    said = brief()

    assert "These posts are invented" in said["page"]
    assert "1 post is pending" in said["left-out"]


def test_it_reads_on_a_phone_with_an_inset_and_prints_on_three_pages(storm, brief, tmp_path):
    downtown = [storm.offset(700 * (n % 3), 700 * (n // 3), HOUSTON) for n in range(9)]
    storm.add(
        *(storm.report(at, damage_type="gas") for at in downtown),
        *many(storm, 4, ROCKPORT, damage_type="infrastructure"),
        *many(storm, 3, VICTORIA, **HELP),
    )
    brief(title="W" * 60)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.goto((tmp_path / "report.html").as_uri())
        width = page.evaluate("document.documentElement.scrollWidth")
        summary = page.locator("#summary").bounding_box()
        labels = page.locator("svg text").evaluate_all(BOXES)
        badges = [each.locator(".badge").count() for each in page.locator("svg").all()]
        printed = page.pdf(format="Letter")

    assert width == 390
    assert summary["y"] + summary["height"] < 844
    assert badges == [0, 8]
    assert min(each["height"] for each in labels) >= 11
    for a, b in combinations(labels, 2):
        assert any(
            a[at] + a[size] <= b[at] + 1 or b[at] + b[size] <= a[at] + 1
            for at, size in (("x", "width"), ("y", "height"))
        ), (a, b)
    assert len(re.findall(rb"/Type /Page\b", printed)) <= 3

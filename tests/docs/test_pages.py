"""The demo, and the manual's SQL, Python and links."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_demo_finds_damage_in_text_and_photos(demo):
    analyzers = demo.sql("SELECT DISTINCT analyzer FROM findings ORDER BY 1")

    assert analyzers == [("ddm",), ("keywords",), ("photo",), ("text",)]
    assert demo.sql("SELECT DISTINCT status FROM post_results ORDER BY 1") == [
        ("damage",),
        ("no_damage",),
    ]
    assert demo.sql("SELECT 1 FROM damage_reports WHERE dav > 0 AND hazard = 'flood'")


def test_the_demo_shows_languages_places_a_corrected_survey_and_a_briefing(demo, cli, home):
    survey = "SELECT source_id, fema_grade, county FROM post_results WHERE source = 'survey.csv'"

    printed = cli("demo", "--no-serve").output

    assert "8 records: 0 stored, 8 duplicate" in printed and "Analyzed  nothing" in printed
    rows = {row.source_id.removeprefix("invented-"): row for row in demo.sql(survey)}
    assert "S08" not in rows and rows["S09"].fema_grade == "destroyed"
    assert (rows["S02"].fema_grade, rows["S06"].county) == ("major", "Galveston County")
    assert len(demo.sql("SELECT DISTINCT language FROM damage_reports WHERE language <> ''")) >= 6
    assert "Dickinson" in printed.partition("Worst hit")[2]
    assert "are invented" in (home / "demo-briefing.html").read_text("utf-8")


def test_the_papers_profile_runs_all_three_methods(demo, blocks):
    summary = demo.run(event="demo", profile="paper")

    assert summary.is_clean
    assert summary.work.analyzed.keys() == {"ddm", "hierarchy", "keywords"}
    assert demo.sql(blocks("sql", "README.md")[0])


def test_every_query_runs(demo, blocks):
    demo.sql("INSERT INTO reviews (post_id, note) SELECT min(id), 'Seen' FROM posts")
    for query in blocks("sql"):
        rows = demo.sql(query)
        assert rows or re.search("failures|rejected_records|gazetteer", query), query


def test_the_python_example_runs(demo, blocks, capsys):
    [example] = blocks("python", "docs/python.md")

    exec(example, {})

    assert capsys.readouterr().out.startswith("damage [Finding(hazard='flood'")


def test_the_review_example_rejects_its_report(demo, blocks):
    [example] = blocks("python", "docs/map.md")

    exec(example, {})

    assert demo.sql("SELECT review FROM post_results WHERE id = 42") == [("rejected",)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?(.*?)\)", page.read_text("utf-8")
        ):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)

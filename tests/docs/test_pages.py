"""The demo, and the manual's SQL, Python and links."""

import re
from pathlib import Path
from types import ModuleType

import pytest

from damagemap.engine import testing

ROOT = Path(__file__).parents[2]


def test_the_demo_finds_damage_in_text_and_photos(demo):
    analyzers = demo.sql("SELECT DISTINCT analyzer FROM findings ORDER BY 1")

    assert analyzers == [("ddm",), ("keywords",), ("photo",), ("text",)]
    assert demo.sql("SELECT DISTINCT status FROM post_results ORDER BY 1") == [
        ("damage",),
        ("no_damage",),
    ]
    assert demo.sql("SELECT 1 FROM damage_reports WHERE dav > 0 AND hazard = 'flood'")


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
    [example] = blocks("python", "docs/architecture.md")

    exec(example, {})

    assert capsys.readouterr().out.startswith("damage [Finding(hazard='flood'")


def test_the_review_example_rejects_its_report(demo, blocks):
    [example] = blocks("python", "docs/map.md")

    exec(example, {})

    assert demo.sql("SELECT review FROM post_results WHERE id = 42") == [("rejected",)]


@pytest.mark.parametrize("page", ["places.md", "sources.md", "sql-and-gis.md"])
def test_a_pages_plugin_keeps_its_contract(page, blocks):
    [source] = [block for block in blocks("python", f"docs/{page}") if "@hookimpl" in block]
    module = ModuleType("example")

    exec(source, vars(module))

    assert len(testing.check_plugin(module)) == 1


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)

"""Runs the manual against the demo, with the real models."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from damagemap.engine import Engine
from damagemap.engine.commands.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    fence = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in pages for block in fence.findall(page.read_text("utf-8"))]


@pytest.fixture(scope="module")
def demo_template(server, template, tmp_path_factory):
    url, home = server.create_database(template), tmp_path_factory.mktemp("demo")
    variables = {"DAMAGEMAP_DATABASE_URL": url.render_as_string(False), "DAMAGEMAP_HOME": str(home)}
    command = [sys.executable, "-m", "damagemap.engine", "demo"]
    subprocess.run(command, env=os.environ | variables, check=True)
    yield url.database, home / "photos"
    server.drop_database(url)


@pytest.fixture
def demo(server, demo_template, home, tmp_path, monkeypatch):
    database, photos = demo_template
    url = server.create_database(database)
    monkeypatch.setenv("DAMAGEMAP_DATABASE_URL", url.render_as_string(False))
    monkeypatch.setenv("DAMAGEMAP_PHOTO_STORE", str(photos))
    monkeypatch.chdir(tmp_path)
    with Engine() as engine:
        yield engine
    server.drop_database(url)


def test_the_demo_finds_damage_in_text_and_photos(demo):
    analyzers = demo.sql("SELECT DISTINCT analyzer FROM findings ORDER BY 1")

    assert analyzers == [("ddm",), ("keywords",), ("photo",), ("text",)]
    assert demo.sql("SELECT DISTINCT status FROM post_results ORDER BY 1") == [
        ("damage",),
        ("no_damage",),
    ]
    assert demo.sql("SELECT 1 FROM damage_reports WHERE dav > 0 AND hazard = 'flood'")


def test_the_papers_profile_runs_all_three_methods(demo):
    summary = demo.run(event="demo", profile="paper")

    assert summary.is_clean
    assert summary.work.analyzed.keys() == {"ddm", "hierarchy", "keywords"}
    assert demo.sql(blocks("sql", [ROOT / "README.md"])[0])


def test_every_query_runs(demo):
    for query in blocks("sql"):
        rows = demo.sql(query)
        assert rows or re.search("failures|rejected_records|gazetteer", query), query


def test_the_python_example_runs(demo, capsys):
    [example] = blocks("python", [ROOT / "docs/architecture.md"])

    exec(example, {})

    assert capsys.readouterr().out.startswith("damage [Finding(hazard='flood'")


def commands():
    lines = "".join(blocks("sh")).replace("\\\n", " ").splitlines()
    found = (re.match(r"(?:\w+=\S+ )*(?:\.venv/bin/)?damagemap (.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def test_every_command_and_option_exists():
    for words in commands():
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        used = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert used <= known, (command.name, words)


def test_the_commands_that_need_only_the_demo_run(demo, cli):
    runnable = [
        words
        for words in commands()
        if words[0] in ("export", "report", "sql", "purge", "event", "plugins")
        and not {"harvey", "storm", "slides"} & set(words)
        and "landslide" not in " ".join(words)
    ]

    assert len(runnable) > 5
    for words in runnable:
        outcome = cli(*words)
        assert outcome.exit_code == 0, (words, outcome.output)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)

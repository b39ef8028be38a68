"""Runs the examples of docs/plugins.md and docs/plugins/."""

import re
from pathlib import Path
from types import ModuleType, SimpleNamespace

import httpx
import pytest

from damagemap.engine import Engine, Photo, testing
from damagemap.engine.plugin import hookspecs
from damagemap.models import Post

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/plugins.md").read_text("utf-8")
MANUAL = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
BLOCKS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
HOOKS = [name for name in vars(hookspecs) if name.startswith("register_")]


def example(hook):
    [source] = [block for block in BLOCKS if f"def {hook}(" in block]
    module = ModuleType(hook)
    exec(source, vars(module))
    return module


def part(hook):
    return testing.check_plugin(example(hook))[0]


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_has_one_example_that_keeps_the_contract(hook):
    assert len(testing.check_plugin(example(hook))) == 1


def test_hazard():
    assert "hail" in testing.hazards_in_text(example("register_hazards"), "Hail dented our car")


def test_image_analyzer():
    names = ("forest_fire.jpg", "u_street_metro.jpg")
    photos = [Photo.from_file(ROOT / "engine/demo/photos" / name) for name in names]

    fire, station = testing.check_analyzer(part("register_image_analyzers"), photos)

    assert ([finding.hazard for finding in fire], station) == (["wildfire"], [])


def test_the_settings_examples(tmp_path, monkeypatch):
    def phrases():
        registry = Engine(plugins=[example("register_text_analyzers")]).registry
        return registry.analyzers["gas"].settings.phrases

    monkeypatch.chdir(tmp_path)
    Path("damagemap.toml").write_text(re.search(r"\[plugins\.gas\].*?(?=```)", PAGE, re.DOTALL)[0])
    assert phrases() == ["gas leak", "fuga de gas"]

    monkeypatch.setenv(*re.search(r"export (\w+)='(.*)'", PAGE).groups())
    assert phrases() == ["gas leak"]


def test_feed(monkeypatch):
    def service(url, params):
        calls = [{"id": 4, "text": params["q"]}] if params["after"] < 4 else []
        return httpx.Response(200, json=calls, request=httpx.Request("GET", url))

    monkeypatch.setattr(httpx, "get", service)
    feed, search = part("register_feeds"), SimpleNamespace(query="roof")

    [page] = feed.pages(search, {})

    assert page.records == [Post(source="hotline", source_id="4", text="roof")]
    assert list(feed.pages(search, page.cursor)) == []


def test_ingestor_and_locator(tmp_path):
    (tmp_path / "a.calls").write_text("7|Wires down at pole 4471\n\n8|At pole 9\n")

    posts = testing.check_ingestor(part("register_ingestors"), tmp_path / "a.calls")
    known, unknown = testing.check_locator(part("register_locators"), posts)

    assert posts[1] == Post(source="hotline", source_id="8", text="At pole 9")
    assert (known.latitude, unknown) == (29.7589, None)


def test_the_examples_work_together_in_a_run(database_url, tmp_path):
    (tmp_path / "a.calls").write_text("7|Gas leak by pole 4471\n8|All fine\nnonsense\n")

    with Engine(plugins=map(example, HOOKS)) as engine:
        summary = engine.run([tmp_path / "a.calls"], event="quake", analyzers=["gas"])
        testing.check_aggregator(part("register_aggregators"), engine, "quake")
        reports = engine.sql("SELECT damage_types, location_method FROM damagemap.damage_reports")
        counts = engine.sql("SELECT locality, witnesses FROM damagemap.gas_leaks")

    assert summary.intake.rejected == 1
    assert reports == [("gas_leak", "pole_number")]
    assert counts == [("Houston", 1)]

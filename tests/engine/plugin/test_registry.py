import json
import sys
from textwrap import dedent

import pytest
from pydantic import Field, SecretStr

from damagemap.engine import Engine, Hazard, Settings, TextAnalyzer, hookimpl
from damagemap.engine.util import PluginError


class ServiceSettings(Settings):
    threshold: float = Field(0.5, ge=0, le=1)
    login: SecretStr | None = None
    api_key: str = ""
    url: str = ""


class Service(TextAnalyzer):
    name = "my-service"
    settings = ServiceSettings()

    def analyze(self, batch):
        return [[] for _ in batch]

    @hookimpl
    def register_text_analyzers(self):
        return [self]


def giving(hazards):
    class Plugin:
        @hookimpl
        def register_hazards(self):
            return hazards

    return Plugin()


def hazard(**attributes):
    return type("Hail", (Hazard,), {"name": "hail"} | attributes)()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with an entry point where Python finds it."""

    def write(source):
        (tmp_path / "stranger.py").write_text(dedent(source))
        record = tmp_path / "stranger-2.5.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Name: stranger\nVersion: 2.5\n")
        (record / "entry_points.txt").write_text("[damagemap]\nstranger = stranger\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield write
    sys.modules.pop("stranger", None)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit('no licence')", "no licence"),
        (
            "from damagemap.engine import hookimpl\n@hookimpl\ndef register_hazard(): ...",
            "no hook named register_hazard",
        ),
        ("def register_hazards(): return []", "@hookimpl"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_nothing(install, cli, source, cause):
    install(source)

    listing = cli("plugins")
    assessed = cli("assess", "--text", "Our roof is damaged", "--analyzer", "keywords")

    assert cli("--help").exit_code == listing.exit_code == assessed.exit_code == 0
    assert "stranger did not load" in listing.output
    assert cause in listing.output
    assert cause in assessed.stderr
    assert "flood" in listing.output


def test_a_run_that_needs_a_broken_plugin_says_why_it_is_missing(install):
    install("import not_installed")

    with pytest.raises(PluginError, match=r"named 'theirs'.*not_installed"):
        Engine().registry.choose_analyzers(["theirs"])


def test_a_stranger_cannot_take_a_built_in_name(install):
    install("""
        from damagemap.engine import Hazard, hookimpl

        class Flood(Hazard):
            name = "flood"

        @hookimpl
        def register_hazards():
            return [Flood()]
    """)
    registry = Engine().registry

    assert registry.hazards["flood"].keywords
    assert "has taken the name 'flood'" in " ".join(registry.problems())


@pytest.mark.parametrize(
    ("hazards", "cause"),
    [
        ([hazard(keywords=("hail"))], "keywords of hail must be a list"),
        ([hazard(severities={"moderate": ["dents"]})], "minor and severe"),
        ([hazard(severities={"minor": "dents"})], "minor level of hail must be a list"),
        ([hazard(colour="red")], "colour"),
        ([hazard(name="Hail, big")], "cannot name a hazard"),
        ([hazard(name="none")], "cannot name a hazard"),
        ([hazard(keyword=["hail"])], "keyword.*keywords"),
        ([hazard(version=2)], "version"),
        ([Hazard], "no instance of Hazard"),
        (hazard(), "must return a list"),
    ],
)
def test_a_faulty_hazard_is_refused(hazards, cause):
    registry = Engine(plugins=[giving(hazards)]).registry

    assert "hail" not in registry.hazards
    with pytest.raises(PluginError, match=cause):
        registry.choose_analyzers(["text:hail"])


def test_engines_do_not_share_plugins():
    assert "hail" in Engine(plugins=[giving([hazard()])]).registry.hazards
    assert "hail" not in Engine().registry.hazards


def test_settings_come_from_the_file_and_then_the_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = Service().fingerprint
    (tmp_path / "damagemap.toml").write_text('[plugins.my-service]\nthreshold = 0.1\nurl = "a"')
    monkeypatch.setenv("DAMAGEMAP_PLUGINS__MY_SERVICE__THRESHOLD", "0.9")
    monkeypatch.setenv("DAMAGEMAP_PLUGINS__MY_SERVICE__LOGIN", "12345")

    service = Engine(plugins=[Service()]).registry.analyzers["my-service"]

    assert (service.settings.threshold, service.settings.url) == (0.9, "a")
    assert service.settings.login.get_secret_value() == "12345"
    assert service.fingerprint != plain


@pytest.mark.parametrize(("field", "value"), [("threshold", "7"), ("treshold", "0.2")])
def test_bad_settings_stop_only_runs_that_would_use_the_analyzer(monkeypatch, field, value):
    monkeypatch.setenv(f"DAMAGEMAP_PLUGINS__MY_SERVICE__{field}", value)
    registry = Engine(plugins=[Service()]).registry

    with pytest.raises(PluginError, match=f"settings of my-service: {field}"):
        registry.choose_analyzers()
    assert [each.name for each in registry.choose_analyzers(["keywords"])] == ["keywords"]


def test_settings_that_nothing_reads_are_reported(monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_PLUGINS__MY_SERVISE__THRESHOLD", "0.2")

    assert "Did you mean my_service?" in Engine(plugins=[Service()]).registry.problems()[-1]


def test_the_listing_gives_the_origin_and_hides_secrets(install, cli, monkeypatch):
    install("""
        from pydantic import SecretStr
        from damagemap.engine import Locator, Settings, hookimpl

        class Account(Settings):
            login: SecretStr = SecretStr("")
            api_key: str = ""
            url: str = ""

        class Theirs(Locator):
            name, version, settings = "theirs", "7", Account()

        @hookimpl
        def register_locators():
            return [Theirs()]
    """)
    url = "https://me:hush@example.org/?key=hush&q=1&password=hush&client_secret=hush"
    for field, value in {"LOGIN": "hush", "API_KEY": "hush", "URL": url}.items():
        monkeypatch.setenv(f"DAMAGEMAP_PLUGINS__THEIRS__{field}", value)

    printed = cli("plugins", "--json").stdout
    [theirs] = [each for each in json.loads(printed)["plugins"] if each["name"] == "theirs"]

    assert (theirs["kind"], theirs["version"], theirs["origin"]) == ("locator", "7", "stranger 2.5")
    assert "example.org" in theirs["settings"]["url"]
    assert "hush" not in printed + cli("plugins").output

import runpy
import tomllib
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("given", "name"), [("Volcanic ash", "volcanic_ash"), ("snow", "snow")])
def test_the_package_passes_its_own_tests_unedited(cli, monkeypatch, given, name):
    folder = Path(f"damagemap-{name.replace('_', '-')}")

    assert f"damagemap_{name}.py" in cli("new-hazard", given).stdout

    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert project["entry-points"]["damagemap"] == {name: f"damagemap_{name}"}
    monkeypatch.syspath_prepend(folder)
    names = runpy.run_path(str(folder / f"test_{name}.py"))
    assert len([test() for key, test in names.items() if key.startswith("test_")]) == 3


@pytest.mark.parametrize("name", ["../hail", "3hail", 'hail"', "none", "flood", "éboulement"])
def test_an_unusable_name_is_refused(cli, name):
    refused = cli("new-hazard", name)

    assert (refused.exit_code, list(Path().iterdir())) == (1, [])
    assert name in refused.stderr


def test_earlier_work_is_never_overwritten(cli):
    cli("new-hazard", "hail")
    Path("damagemap-hail/damagemap_hail.py").write_text("mine")

    assert cli("new-hazard", "hail").exit_code == 1
    assert Path("damagemap-hail/damagemap_hail.py").read_text() == "mine"

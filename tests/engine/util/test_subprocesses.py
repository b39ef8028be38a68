import os
from contextlib import contextmanager
from importlib import import_module

import pytest

from damagemap.engine import DamagemapError
from damagemap.engine.cli.common import setup_bar
from damagemap.engine.util import cached, in_subprocess, progress

BUILDERS = """
import os
from damagemap.engine.util.progress import setup_step

def fill(folder):
    print("a library's chatter")
    with setup_step("Downloading") as show:
        show(1, 2)
    (folder / "pid").write_text(str(os.getpid()))

def fail(folder):
    raise OSError("no space left")

def die(folder):
    os._exit(9)
"""


@pytest.fixture
def builders(tmp_path, monkeypatch):
    (tmp_path / "cache_builders.py").write_text(BUILDERS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path / "cache"))
    return import_module("cache_builders")


def test_the_childs_steps_are_shown_and_nothing_else(builders, monkeypatch, capfd):
    shown = []

    @contextmanager
    def display(step):
        yield lambda *state: shown.append(state)
        shown.append(f"{step} ended")

    monkeypatch.setattr(progress, "setup_display", display)
    folder = cached("toy", in_subprocess(builders.fill), "Building")
    assert int((folder / "pid").read_text()) != os.getpid()
    assert shown[0] == ("Building", 0, None)
    assert shown[-3:] == [("Downloading", 1, 2), "Downloading ended", "Building ended"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("name", "cause"), [("fail", "no space left"), ("die", "status 9")])
def test_a_failure_is_named_and_leaves_no_folder(builders, tmp_path, name, cause):
    with pytest.raises(DamagemapError, match=cause):
        cached("toy", in_subprocess(getattr(builders, name)))
    assert not (tmp_path / "cache/toy").exists()


def test_what_a_child_cannot_import_runs_here(builders, tmp_path):
    (tmp_path / "cache_builders.py").write_text("")
    for name, build in {"gone": builders.fill, "lambda": lambda to: builders.fill(to)}.items():
        assert int((cached(name, in_subprocess(build)) / "pid").read_text()) == os.getpid()


def test_a_log_gets_one_line_at_the_first_run_only(builders, monkeypatch, capsys):
    monkeypatch.setattr(progress, "setup_display", setup_bar)
    for _ in range(2):
        cached("toy", lambda folder: None, "Indexing the towns")
    assert capsys.readouterr() == ("", "Indexing the towns, which happens once.\n")

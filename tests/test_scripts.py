import runpy
import shutil
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parent.parent / "scripts"


def test_the_programs_beside_a_system_python_are_left_alone(tmp_path, monkeypatch):
    (tmp_path / "curl").write_text("the system's")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setattr(sys, "prefix", sys.base_prefix)
    monkeypatch.setattr(shutil, "which", str)

    with pytest.raises(SystemExit, match="virtual environment"):
        runpy.run_path(str(SCRIPTS / "programs.py"), run_name="__main__")

    assert (tmp_path / "curl").read_text() == "the system's"

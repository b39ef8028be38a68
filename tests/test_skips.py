"""The suite fails on a skip that it does not expect."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = """
import pytest

def test_with_real_data(shared): ...

@pytest.mark.xfail
def test_known_fault(): assert False

def test_skips(): pytest.skip("no program")

@pytest.mark.skipif(True, reason="no program")
def test_is_marked(): ...
"""


def test_only_named_skips_pass(tmp_path):
    folder = tmp_path / "project/tests"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("conftest.py"), folder)
    (folder / "test_functions.py").write_text(TESTS)
    (folder / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_package')")
    variables = {name: value for name, value in os.environ.items() if name != "DAMAGEMAP_TEST_DATA"}
    command = [sys.executable, "-m", "pytest", "-q", "-Wignore", "--continue-on-collection-errors"]

    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)

    assert "1 failed, 1 skipped, 1 xfailed, 2 errors" in done.stdout

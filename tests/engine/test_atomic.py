import subprocess
import sys

from damagemap.engine.util import atomic_path

KILLED = """
import os, pathlib, sys
from damagemap.engine.util import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(1)
"""


def test_a_killed_writers_draft_goes_with_the_next_write_and_a_live_ones_stays(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "a.csv"], check=False)
    assert len(list(tmp_path.iterdir())) == 1

    with atomic_path(tmp_path / "b.csv") as slow:
        slow.write_text("slow")
        with atomic_path(tmp_path / "c.csv") as quick:
            quick.write_text("quick")

    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "b.csv": "slow",
        "c.csv": "quick",
    }

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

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


def test_a_write_survives_another_tidying_its_draft_just_as_it_ends(tmp_path, monkeypatch):
    remove_folder = os.rmdir

    def probe_the_lock_first(path, **options):
        with FileLock(Path(path, "lock"), blocking=False):
            remove_folder(path, **options)

    with atomic_path(tmp_path / "a.csv") as draft:
        draft.write_text("whole")
        monkeypatch.setattr(os, "rmdir", probe_the_lock_first)

    assert (tmp_path / "a.csv").read_text() == "whole"


def test_threads_that_write_to_one_folder_leave_only_their_files(tmp_path):
    def write(name):
        with atomic_path(tmp_path / name) as draft:
            draft.write_text(name)

    names = [str(number) for number in range(600)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, names))

    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {n: n for n in names}

"""Writes a file or folder so that it is never seen half made."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

DRAFT_PREFIX = ".draft-"
# A draft with nothing in it yet may be one whose writer is about to take its lock.
EMPTY_DRAFT_GRACE_S = 10


@contextmanager
def atomic_path(path: Path, tidy: bool = True) -> Iterator[Path]:
    """Where to make the file or folder. It replaces `path` only if the block succeeds.

    With `tidy`, the drafts that killed processes left in the same folder are removed first.
    """
    from filelock import FileLock

    if tidy:
        for abandoned in path.parent.glob(f"{DRAFT_PREFIX}*"):
            _remove_unless_in_use(abandoned)
    with (
        # Another writer that tries the lock makes its file anew, and then removes the folder.
        TemporaryDirectory("", DRAFT_PREFIX, path.parent, ignore_cleanup_errors=True) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        draft = Path(scratch, f"draft{path.suffix}")
        yield draft
        if draft.is_dir() and path.exists():
            path.rename(Path(scratch, "replaced"))
        draft.replace(path)


def _remove_unless_in_use(scratch: Path) -> None:
    from filelock import FileLock

    # A lock that is held raises an OSError too.
    with suppress(OSError):
        names = {each.name for each in scratch.iterdir()} - {"lock"}
        is_ours = all(name.startswith("draft") for name in names)
        if is_ours and (names or scratch.stat().st_mtime < time.time() - EMPTY_DRAFT_GRACE_S):
            with FileLock(scratch / "lock", blocking=False):
                pass
            shutil.rmtree(scratch, ignore_errors=True)

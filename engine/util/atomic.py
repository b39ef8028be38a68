"""Writes a file or folder so that it is never seen half made."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

DRAFT_PREFIX = ".draft-"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Where to make the file or folder. It replaces `path` only if the block succeeds."""
    with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=path.parent) as scratch:
        draft = Path(scratch, f"draft{path.suffix}")
        yield draft
        if draft.is_dir() and path.exists():
            path.rename(Path(scratch, "replaced"))
        draft.replace(path)

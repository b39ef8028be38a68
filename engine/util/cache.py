"""Where downloads and built files are kept."""

import os
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from .atomic import atomic_path


def cache_folder() -> Path:
    """The folder, shared by all homes, of everything that can be had again."""
    return Path(os.environ.get("DAMAGEMAP_CACHE") or user_cache_path("damagemap"))


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """A folder in the cache that `build` fills once, and that is never seen half made."""
    folder = cache_folder() / name
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                with atomic_path(folder) as draft:
                    draft.mkdir()
                    build(draft)
    return folder

"""Where downloads and built files are kept."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from platformdirs import user_cache_path

from .atomic import atomic_path
from .progress import setup_step


def cache_folder() -> Path:
    """The folder, shared by all homes, of everything that can be had again."""
    return Path(os.environ.get("DAMAGEMAP_CACHE") or user_cache_path("damagemap"))


def cached(name: str, build: Callable[[Path], object], step: str | None = None) -> Path:
    """A folder in the cache that `build` fills once, and that is never seen half made.

    `step` is what the user is shown meanwhile, such as "Indexing the towns".
    """
    folder = cache_folder() / name
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with setup_step(step) if step else nullcontext(), FileLock(f"{folder}.lock"):
            if not folder.exists():
                with atomic_path(folder) as draft:
                    draft.mkdir()
                    build(draft)
    return folder

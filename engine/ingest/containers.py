"""Where input files lie: in a folder, or in a .zip that is read without unpacking it."""

import hashlib
import os
import shutil
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipFile, ZipInfo

from ..util.atomic import atomic_path
from ..util.cache import cache_folder
from ..util.errors import InputError
from ..util.limits import check_expansion, check_size, check_video_size
from ..util.links import is_video, split_frame

ARCHIVE_SUFFIXES = (".zip", ".kmz")
KEEP_UNPACKED_PHOTOS_S = 7 * 24 * 3600


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._as_typed = root

    @property
    def name(self) -> str:
        return self.root.name

    def names(self, on_error: Callable[[OSError], object]) -> Iterator[str]:
        """Every file below, relative to the root, with forward slashes."""
        for folder, subfolders, files in os.walk(self.root, onerror=on_error):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            # A linked folder is not entered. Listing it lets the user be told so.
            links = [name for name in subfolders if Path(folder, name).is_symlink()]
            relative = Path(folder).relative_to(self.root)
            yield from ((relative / name).as_posix() for name in sorted(files) + links)

    def files_beside(self, path: Path, is_wanted: Callable[[str], object]) -> Iterator[Path]:
        """Every file below the wanted folders that lie beside a file."""
        for folder in path.parent.iterdir():
            if is_wanted(folder.name):
                yield from folder.rglob("*.*")

    def label(self, path: Path) -> str:
        return str(self._as_typed / path.relative_to(self.root))

    def on_disk(self, path: Path) -> Path:
        """The real file that has the path's content."""
        return path

    def holds(self, path: Path) -> bool:
        return path.is_file()

    def packed_size(self, path: Path) -> int:
        return path.stat().st_size

    def saved_at(self, path: Path) -> float:
        return path.stat().st_mtime

    def open(self, path: Path) -> IO[bytes]:
        if not path.exists():
            raise InputError("no such file")
        if not path.is_file():
            raise InputError("not a regular file; pipes and links to folders are not read")
        return path.open("rb")

    def provide(self, photo: Path) -> None:
        """Make sure that a photo which the container holds is on disk at its path."""


class Archive(Folder):
    """Its paths lie in the cache, where only the photos that posts carry are ever written."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._zip = ZipFile(path)
        entries = [entry for entry in self._zip.infolist() if not entry.is_dir()]
        check_expansion(path.stat().st_size, sum(entry.file_size for entry in entries))
        listing = repr([(entry.filename, entry.CRC, entry.file_size) for entry in entries])
        self.root = _unpacked_folder() / hashlib.sha256(listing.encode()).hexdigest()[:32]
        self._as_typed = path
        self._entries = {self.root / _inside(entry): entry for entry in entries}

    @property
    def name(self) -> str:
        return self._path.stem

    def names(self, on_error: Callable[[OSError], object]) -> Iterator[str]:
        return iter(sorted(path.relative_to(self.root).as_posix() for path in self._entries))

    def files_beside(self, path: Path, is_wanted: Callable[[str], object]) -> Iterator[Path]:
        for entry in self._entries:
            if entry.parent.is_relative_to(path.parent) and is_wanted(
                entry.relative_to(path.parent).parts[0]
            ):
                yield entry

    def on_disk(self, path: Path) -> Path:
        return self._path.resolve()

    def holds(self, path: Path) -> bool:
        return path in self._entries

    def packed_size(self, path: Path) -> int:
        return self._entries[path].compress_size

    def saved_at(self, path: Path) -> float:
        return time.mktime((*self._entries[path].date_time, 0, 0, -1))

    def open(self, path: Path) -> IO[bytes]:
        entry = self._entries[path]
        if entry.flag_bits & 1:
            raise InputError("protected by a password; unpack the archive first")
        return self._zip.open(entry)

    def provide(self, photo: Path) -> None:
        if not self.holds(photo) or (self._scratch and photo.exists()):
            return
        check = check_video_size if is_video(str(photo)) else check_size
        check(self._entries[photo].file_size)
        photo.parent.mkdir(parents=True, exist_ok=True)
        with (
            self.open(photo) as packed,
            atomic_path(photo, tidy=False) as draft,
            draft.open("wb") as copy,
        ):
            shutil.copyfileobj(packed, copy)

    @cached_property
    def _scratch(self) -> Path:
        """The archive's folder, marked as in use. Those of long unused archives are removed."""
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.touch()
        for folder in self.root.parent.iterdir():
            if folder.stat().st_mtime < time.time() - KEEP_UNPACKED_PHOTOS_S:
                shutil.rmtree(folder, ignore_errors=True)
        return self.root


def remove_if_unpacked(link: str) -> None:
    """Remove our copy of a photo that came in a .zip. The user's own files are never touched."""
    if Path(link).is_relative_to(_unpacked_folder()):
        Path(split_frame(link)[0]).unlink(missing_ok=True)


def _unpacked_folder() -> Path:
    return cache_folder().resolve() / "archives"


def _inside(entry: ZipInfo) -> Path:
    """An entry's name without the parts that would lead out of the archive's folder."""
    name = entry.filename
    # macOS writes names in decomposed UTF-8, without the flag that says so.
    with suppress(UnicodeError):
        name = unicodedata.normalize("NFC", name.encode("cp437").decode())
    parts = PurePosixPath(name.replace("\\", "/").replace(":", "_")).parts
    return Path(*(part for part in parts if part.strip("/") not in ("", "..")))

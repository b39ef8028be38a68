"""Reads files, folders and archives with whichever ingestor recognises each file."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from zoneinfo import ZoneInfo

from damagemap.models import Deletion, Post, PostBatch, Rejected, SheetSummary

from ..plugin.ingestors import MEDIA_SUFFIXES, Incoming, Ingestor, unbatched
from ..util.errors import DamagemapError, InputError, PluginError, cause_of, describe
from ..util.links import is_link, is_video
from .containers import ARCHIVE_SUFFIXES, Archive, Folder
from .files import LocalFile

# What operating systems, cameras and office programs leave beside the files that matter.
CLUTTER = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|(thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.txt)?)$)"
    r"|\.(aae|xmp|thm|md|part|crdownload)$",
    re.IGNORECASE,
)

log = logging.getLogger(__name__)


def read_inputs(
    paths: Sequence[Path],
    ingestors: Iterable[Ingestor],
    *,
    timezone: ZoneInfo,
    columns: Mapping[str, str] | None = None,
    allow_outside_files: bool = False,
) -> Iterator[Incoming]:
    """Stream every record of the inputs. What cannot be read comes as `Rejected`."""
    if missing := [path for path in paths if not path.exists()]:
        raise DamagemapError(f"There is no file or folder at {missing[0]}.")
    reader = InputReader(
        ingestors, timezone=timezone, columns=columns, allow_outside_files=allow_outside_files
    )
    files = reader.by_file(entry for path in paths for entry in reader.files_in(path))
    return unbatched(record for _, records in files for record in records)


class InputReader:
    def __init__(
        self,
        ingestors: Iterable[Ingestor],
        *,
        timezone: ZoneInfo,
        columns: Mapping[str, str] | None = None,
        allow_outside_files: bool = False,
    ) -> None:
        self._ingestors = sorted(ingestors, key=lambda ingestor: -ingestor.rank)
        self._file = partial(
            LocalFile, timezone=timezone, columns=columns, allow_outside_files=allow_outside_files
        )

    def files_in(self, path: Path) -> Iterator[LocalFile | Rejected]:
        """The file itself, or those of a folder or a .zip."""
        try:
            if path.is_dir():
                yield from self._members(Folder(path))
            elif path.suffix.lower() in ARCHIVE_SUFFIXES:
                yield from self._members(Archive(path))
            else:
                # A photo that the user names is wanted, wherever a link puts it.
                is_photo = path.suffix.lower() in MEDIA_SUFFIXES
                yield self._file(path.resolve() if is_photo else path)
        except Exception as error:
            yield Rejected(file=str(path), place="", cause=cause_of(error))

    def _members(self, container: Folder) -> Iterator[LocalFile | Rejected]:
        faults: list[OSError] = []
        names = [name for name in container.names(faults.append) if not CLUTTER.search(name)]
        for fault in faults:
            yield Rejected(file=str(fault.filename), place="", cause=cause_of(fault))
        irrelevant = {name for each in self._ingestors for name in each.irrelevant(names)}
        # Of two versions of a sheet, the one that was saved later is read later, and stands.
        for name in sorted(names, key=lambda name: _saved_at(container, name)):
            path = container.root / name
            if name.lower().endswith(ARCHIVE_SUFFIXES) and not isinstance(container, Archive):
                yield from self.files_in(Path(container.label(path)))
            elif name not in irrelevant:
                yield self._file(path, container)

    def by_file(
        self, entries: Iterable[LocalFile | Rejected]
    ) -> Iterator[tuple[LocalFile | Rejected, Iterable[Incoming | PostBatch]]]:
        """Each entry with its records, which must be read before the next is asked for.

        Photos come last, since one that a post carries is not a post of its own.
        """
        others: list[LocalFile | Rejected] = []
        loose: dict[str, LocalFile] = {}
        for entry in entries:
            if isinstance(entry, LocalFile) and entry.suffix in MEDIA_SUFFIXES:
                loose[os.path.realpath(entry.path)] = entry
            else:
                others.append(entry)
        for entry in others:
            yield entry, [entry] if isinstance(entry, Rejected) else self._records(entry, loose)
        for photo in loose.values():
            yield photo, self._records(photo, {})

    def _records(
        self, file: LocalFile, loose: dict[str, LocalFile]
    ) -> Iterator[Incoming | PostBatch]:
        count = 0
        try:
            ingestor = self._ingestor_of(file)
            for record in _with_files_apart(ingestor.read_batches(file)):
                count += len(record) if isinstance(record, PostBatch) else 1
                if isinstance(record, Post) and record.photos:
                    yield _with_checked_photos(record, file, count, loose)
                elif isinstance(record, Post | PostBatch | Rejected | Deletion | SheetSummary):
                    yield record
                else:
                    raise PluginError(f"the ingestor {ingestor.name!r} gave {record!r}, not a Post")
        except Exception as error:
            log.debug("Reading %s failed", file, exc_info=True)
            yield file.reject(f"after record {count}" if count else "", error)

    def _ingestor_of(self, file: LocalFile) -> Ingestor:
        fault: Exception = InputError(
            "not in a known format; posts are read from CSV, Excel, Parquet, JSON, KML, chats, "
            "Flickr's XML and photos, plain or in one .gz or .zip"
        )
        for ingestor in self._ingestors:
            try:
                if ingestor.accepts(file):
                    return ingestor
            except (InputError, OSError) as error:
                fault = error
            except Exception as error:
                log.warning(
                    "The ingestor %r failed on %s: %s", ingestor.name, file, describe(error)
                )
        raise fault


def _saved_at(container: Folder, name: str) -> float:
    """Zero for a photo, so that photos stay in the order of their names."""
    with suppress(OSError, KeyError):
        if not name.lower().endswith(MEDIA_SUFFIXES):
            return container.saved_at(container.root / name)
    return 0


def _with_files_apart(records: Iterable[Incoming | PostBatch]) -> Iterator[Incoming | PostBatch]:
    """Posts whose photos are files are checked one by one."""
    for record in records:
        if isinstance(record, PostBatch) and not all(map(is_link, chain(*record.photos))):
            yield from record.posts()
        else:
            yield record


def _with_checked_photos(
    post: Post, file: LocalFile, number: int, loose: dict[str, LocalFile]
) -> Post | Rejected:
    """The post with absolute photo paths, none of which leaves the input's folder."""
    try:
        photos = tuple(dict.fromkeys(map(file.photo, post.photos)))
        for photo in photos:
            if not is_link(photo):
                loose.pop(photo, None)
                file.container.provide(Path(photo))
    except Exception as error:
        known = {"source_id": post.source_id or None, "author": post.author}
        return file.reject(f"record {number}", error, **known)
    return with_video_frames(
        post if photos == post.photos else post.model_copy(update={"photos": photos})
    )


def with_video_frames(post: Post) -> Post:
    """The post with frames in the place of its videos and, if it has no time, the first one's."""
    if not any(map(is_video, post.photos)):
        return post
    from ..photos.media import photos_of, read_metadata

    photos = tuple(each for link in post.photos for each in photos_of(link))
    frames = [link for link in photos if link not in post.photos]
    created_at = post.created_at or (read_metadata(frames[0], b"").taken_at if frames else None)
    return post.model_copy(update={"photos": photos, "created_at": created_at})

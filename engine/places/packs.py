"""Fetches an area pack and stores it."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy

from damagemap.models import Box

from ..db.transactions import lock
from ..plugin.packs import Downloader, GazetteerEntry, PackPart, PackSource
from ..plugin.places import NamedPlace
from ..util.cache import cache_folder
from ..util.errors import DamagemapError, PluginError, describe
from ..util.hashing import fingerprint_of
from ..util.progress import Progress
from .gazetteer_store import GazetteerWriter
from .pack_download import BlockDownloader
from .pack_places import PackPlaces
from .place_store import PlaceStore, cells_of

LOCATED = sqlalchemy.text("""
    SELECT count(location_method), count(*) FILTER (WHERE location_precision IN ('exact', 'street'))
    FROM damagemap.posts WHERE event = :event
""")


@dataclass(frozen=True)
class Pack:
    counts: dict[str, int]
    """Gazetteer entries by kind, and then boundaries."""
    size_bytes: int
    credits: list[str]
    located: int = 0
    """How many of the event's posts are now located."""
    on_streets: int = 0
    """How many are located to a street or better."""
    problems: Sequence[str] = ()
    """The faults of plugins that locate, name or aggregate."""


def fetch_pack(
    database: sqlalchemy.Engine,
    store: PlaceStore,
    sources: Iterable[PackSource],
    box: Box,
    limit_bytes: int,
    progress: Progress,
) -> Pack:
    """Replace the packs within the box, in one transaction once everything is downloaded."""
    if not cells_of(box):
        raise DamagemapError("A pack covers up to about 11° by 11°: give the event a smaller area.")
    folder = cache_folder() / "packs" / fingerprint_of(box.edges)
    with closing(BlockDownloader(folder, limit_bytes, progress)) as downloader:
        parts: list[PackPart] = []
        for source in sources:
            with _blaming(f"The pack source {source.name!r} failed", folder):
                progress("Finding files", len(parts), None)
                for part in source.parts(box, downloader):
                    downloader.reserve(part)
                    parts.append(part)
                    progress("Finding files", len(parts), None)
        downloader.download()
        credits = list(dict.fromkeys(credit for part in parts for credit in part.credits))
        counts = _store(database, store, box, credits, _read(parts, downloader, folder, progress))
    shutil.rmtree(folder, ignore_errors=True)
    return Pack(counts, downloader.total_bytes, credits)


def count_located(database: sqlalchemy.Engine, event: str) -> tuple[int, int]:
    with database.connect() as connection:
        located, on_streets = connection.execute(LOCATED, {"event": event}).one()
    return located, on_streets


def _read(
    parts: Sequence[PackPart], downloader: Downloader, folder: Path, progress: Progress
) -> Iterator[GazetteerEntry | NamedPlace]:
    for done, part in enumerate(parts):
        progress("Loading", done, len(parts))
        with _blaming(f"{part.url} cannot be read", folder):
            yield from part.read(downloader.open(part.url))


def _store(
    database: sqlalchemy.Engine,
    store: PlaceStore,
    box: Box,
    credits: Sequence[str],
    items: Iterable[GazetteerEntry | NamedPlace],
) -> dict[str, int]:
    store.load_within(box)
    places = PackPlaces(store.places_in(box))

    def entries() -> Iterator[GazetteerEntry]:
        for item in items:
            if isinstance(item, NamedPlace):
                places.add(item)
            else:
                yield item

    with database.begin() as connection:
        gazetteer = GazetteerWriter(connection, f"pack {','.join(map(str, box.edges))}", box)
        gazetteer.add(entries())
        gazetteer.add(places.gazetteer_entries())
        if not gazetteer.counts:
            raise DamagemapError("The pack's sources have nothing in that area. Is it W,S,E,N?")
        # Only now, so that reviews and runs do not wait while the streets go in.
        lock(connection)
        gazetteer.remove_replaced()
        boundaries = places.store(connection, gazetteer.id)
        gazetteer.finish(credits)
    return {**dict(gazetteer.counts.most_common()), "boundary": boundaries}


@contextmanager
def _blaming(what: str, folder: Path) -> Iterator[None]:
    """Names the culprit, and drops the download so that a damaged one is not read again."""
    try:
        yield
    except DamagemapError:
        raise
    except Exception as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise PluginError(f"{what}: {describe(error)}") from error

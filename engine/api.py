"""Public functions that take an engine, and pass on only the parts that the work needs."""

from __future__ import annotations

import logging
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from damagemap.models import Box

from .core import Engine
from .db.roles import Role, grant_roles
from .layers.tables import create_layers
from .places.area_names import find_place
from .plugin.locators import Kind
from .plugin.places import NamedPlace
from .queries.reviews import Review, Signature, save_review
from .util.errors import DamagemapError
from .util.progress import Progress, silent

if TYPE_CHECKING:
    from .places.packs import Pack

PACK_LIMIT_BYTES = 10**9
log = logging.getLogger(__name__)


def review(engine: Engine, post_id: int, changes: Review, reviewer: str | None = None) -> None:
    """Record a verdict. The post's result and its event's layers follow at once."""
    save_review(engine.database, post_id, changes, Signature(reviewer=reviewer))
    for (event,) in engine.sql("SELECT event FROM damagemap.posts WHERE id = :id", id=post_id):
        for fault in engine.aggregate(event):
            log.warning("The review is saved, but a layer was not refreshed: %s", fault)


def grant(
    engine: Engine,
    reader: str | None = None,
    reviewer: str | None = None,
    *,
    new_passwords: bool = False,
) -> tuple[Role, Role]:
    """Let one role read the results, and another also write reviews. Missing roles are made.

    They are named after the database by default, since a server's databases share its roles.
    """
    create_layers(engine.database, engine.registry.aggregators.values())
    return grant_roles(engine.database, reader, reviewer, new_passwords)


def find_area(engine: Engine, name: str, near: Box | None = None) -> NamedPlace:
    """The one town or region of that name. Among namesakes, those that meet `near` come first."""
    return find_place(engine.registry.place_sources.values(), name, near)


def load_gazetteer(
    engine: Engine,
    path: Path | str,
    *,
    name: str | None = None,
    name_field: str | None = None,
    layer: str | None = None,
    kind: Kind | None = None,
) -> Counter[Kind]:
    """Load a file's named features, in place of the gazetteer of that name, and count them.

    The name defaults to the file's. The next analysis locates every post again.
    """
    from .ingest.gazetteer_files import read_entries
    from .places.gazetteer_store import store_gazetteer

    path = Path(path)
    name = name or " ".join(filter(None, (path.name, layer)))
    return store_gazetteer(engine.database, name, read_entries(path, layer, name_field, kind))


def load_pack(
    engine: Engine, event: str, *, limit_bytes: int = PACK_LIMIT_BYTES, progress: Progress = silent
) -> Pack:
    """Download the streets and places of the event's area, and locate its posts again."""
    from .places.packs import count_located, fetch_pack

    if not (box := engine.event(event).box):
        raise DamagemapError(
            f'The event {event!r} has no area: give one, as --area "Harris County, TX" or W,S,E,N.'
        )
    sources = engine.registry.pack_sources.values()
    pack = fetch_pack(engine.database, engine.place_store, sources, box, limit_bytes, progress)
    with closing(engine.pipeline(event, offline=True)) as pipeline:
        pipeline.relocate(progress)
    problems = [*pipeline.work.problems.values(), *map(str, engine.aggregate(event))]
    located, on_streets = count_located(engine.database, event)
    return replace(pack, located=located, on_streets=on_streets, problems=problems)


def load_areas(
    engine: Engine,
    path: Path | str,
    *,
    name_field: str | None = None,
    layer: str | None = None,
    area_set: str | None = None,
) -> int:
    """Replace a set of areas, named after the file by default, and return how many it has.

    Polygons with the same name are one area. Every event's layers are brought up to date.
    """
    from .layers.areas import store_areas

    path = Path(path)
    area_set = area_set or (f"{path.stem}/{layer}" if layer else path.stem)
    count = store_areas(engine.database, area_set, path, layer, name_field)
    for event in engine.events():
        engine.aggregate(event)
    return count

"""The hooks through which plugins hand over their parts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .aggregators import Aggregator
    from .analyzers import ImageAnalyzer, TextAnalyzer
    from .feeds import Feed
    from .hazards import Hazard
    from .ingestors import Ingestor
    from .locators import Locator
    from .packs import PackSource
    from .places import PlaceSource

hookspec = pluggy.HookspecMarker("damagemap")
hookimpl = pluggy.HookimplMarker("damagemap")


@hookspec
def register_hazards() -> Iterable[Hazard]:
    """Kinds of disaster."""
    return ()


@hookspec
def register_ingestors() -> Iterable[Ingestor]:
    """Readers of files and folders."""
    return ()


@hookspec
def register_feeds() -> Iterable[Feed]:
    """Clients of live services."""
    return ()


@hookspec
def register_image_analyzers(hazards: Sequence[Hazard]) -> Iterable[ImageAnalyzer]:
    """Analyzers of photos. Take the `hazards` argument to build on every installed hazard."""
    return ()


@hookspec
def register_text_analyzers(hazards: Sequence[Hazard]) -> Iterable[TextAnalyzer]:
    """Analyzers of text. Take the `hazards` argument to build on every installed hazard."""
    return ()


@hookspec
def register_locators() -> Iterable[Locator]:
    """Ways to place a post."""
    return ()


@hookspec
def register_place_sources() -> Iterable[PlaceSource]:
    """Named places: towns, regions and their boundaries."""
    return ()


@hookspec
def register_pack_sources() -> Iterable[PackSource]:
    """Services that `load pack` downloads an area's streets and places from."""
    return ()


@hookspec
def register_aggregators() -> Iterable[Aggregator]:
    """Layers computed from an event's results."""
    return ()

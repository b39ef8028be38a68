"""Pack sources download an area's streets, landmarks and named places."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple

from damagemap.models import Box

from .base import Plugin
from .locators import Kind
from .places import NamedPlace

if TYPE_CHECKING:
    import shapely


class GazetteerEntry(NamedTuple):
    """One name of a feature. A street without a name is only drawn."""

    name: str
    kind: Kind
    house_number: str | None
    geometry: shapely.Geometry
    road_class: Literal["major", "minor"] | None = None
    """Set it on one of a street's entries, and the offline map draws that."""


class PackPart(NamedTuple):
    """The share of one remote file in a pack."""

    url: str
    read: Callable[[BinaryIO], Iterable[GazetteerEntry | NamedPlace]]
    """Is given the file once every part is downloaded."""
    credits: Sequence[str] = ()
    ranges: Sequence[range] | None = None
    """The bytes that `read` needs. By default, all."""


class Downloader(ABC):
    """Retries, counts towards the pack's size limit, and raises `DamagemapError`."""

    @abstractmethod
    def get(self, url: str) -> bytes:
        """A small file, such as a catalogue, as it is now."""

    @abstractmethod
    def open(self, url: str) -> BinaryIO:
        """A file of any size, of which only what is read is downloaded, and only once."""


class PackSource(Plugin):
    def parts(self, box: Box, downloader: Downloader) -> Iterable[PackPart]:
        """What to download for the box. Nothing large is fetched unless it all fits the limit."""
        raise NotImplementedError

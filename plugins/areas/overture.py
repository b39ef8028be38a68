"""Streets, landmarks and divisions from Overture Maps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from damagemap.engine import PackSource, Settings
from damagemap.models import Box

if TYPE_CHECKING:
    from damagemap.engine.plugin import Downloader, PackPart


class OvertureSettings(Settings):
    url: str = "https://stac.overturemaps.org"
    """A STAC catalogue of releases. Empty leaves Overture out."""


class Overture(PackSource):
    """Streets, landmarks, villages, neighbourhoods and boundaries, from the latest release."""

    name = "overture"
    settings: OvertureSettings = OvertureSettings()

    def parts(self, box: Box, downloader: Downloader) -> Iterator[PackPart]:
        from .overture_files import parts_in

        if self.settings.url:
            yield from parts_in(self.settings.url.rstrip("/"), box, downloader)

"""The kinds of map, and where one is cut into a mask."""

from typing import Literal

from damagemap.engine import Settings

Method = Literal["grad-cam", "grad-cam++"]

MASK_CUTOFF = 0.2
"""The share of a map's maximum above which the paper counts a place as damaged."""


class MapSettings(Settings):
    method: Method = "grad-cam"
    """The paper's Grad-CAM, or Grad-CAM++. Their DAVs are on different scales."""

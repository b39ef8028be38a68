"""Severity from two DAV thresholds, and the grid search that finds them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from damagemap.models import Severity

GRID_POINTS = 200


class Thresholds(NamedTuple):
    """The paper's c1 and c2: the DAVs at which each level starts."""

    minor: float
    severe: float

    def severity(self, dav: float) -> Severity | None:
        if dav < self.minor:
            return "none"
        if self.severe == np.inf:
            return None
        return "minor" if dav < self.severe else "severe"


def fit_thresholds(davs: np.ndarray, levels: Sequence[Severity | None]) -> Thresholds:
    """The pair with the fewest errors. A level of None is damage that nobody graded.

    Unless both grades occur there is no second threshold, and severity stays unknown.
    """
    values = np.unique(np.quantile(np.append(davs, 0), np.linspace(0, 1, GRID_POINTS)))
    grid = np.append((values[:-1] + values[1:]) / 2, np.nextafter(values[-1], np.inf))
    below = {
        level: (davs[[each == level for each in levels], None] < grid).sum(axis=0)
        for level in ("none", "minor", "severe", None)
    }
    # How many more photos are right with the threshold at each point than with it at zero.
    first = below["none"] - below["minor"] - below[None]
    second = below["minor"] - below["severe"]
    if not {"minor", "severe"} <= set(levels):
        return Thresholds(float(grid[np.argmax(first - below["severe"])]), np.inf)
    gains = np.where(grid[:, None] <= grid, first[:, None] + second, -np.inf)
    low, high = np.unravel_index(gains.argmax(), gains.shape)
    return Thresholds(float(grid[low]), float(grid[high]))

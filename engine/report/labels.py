"""Finds room on a map panel for labels, so that none hides another."""

import math
from collections.abc import Iterator
from typing import Any

from .frame import HEIGHT, WIDTH

Rectangle = tuple[float, float, float, float]
LINE_PX = 14
# At 11 px, and generous, since the reader's font is not known.
LETTER_PX = 7.0
WIDE_LETTERS_FROM = 0x2E80


def _width(text: str) -> float:
    return sum(LETTER_PX * (1 if ord(letter) < WIDE_LETTERS_FROM else 1.8) for letter in text)


class Labeller:
    def __init__(self) -> None:
        self._taken: list[Rectangle] = []
        self.labels: list[dict[str, Any]] = []

    def label(self, mark: dict[str, Any], text: str, style: str, rings: int = 1) -> None:
        """Label the mark if there is room. One that `is_far` needs a leader line."""
        where = mark["x"], mark["y"], _width(text), mark.get("radius", 2) + 2
        near = self.place(*where)
        if spot := near or self.place(*where, rings):
            self.labels.append(
                mark | {"text": text, "spot": spot, "style": style, "is_far": not near}
            )

    def reserve(self, x: float, y: float, width: float, height: float) -> None:
        self._taken.append((x - width / 2, y - height / 2, x + width / 2, y + height / 2))

    def place(
        self, x: float, y: float, width: float, gap: float, rings: int = 1, height: float = LINE_PX
    ) -> tuple[float, float] | None:
        """The centre of the nearest free spot at least `gap` from the point, which it takes."""
        for across, down, reach in _around(gap, rings):
            left = x + across * reach + (round(across) - 1) * width / 2
            top = y + down * reach + (round(down) - 1) * height / 2
            if self._is_free((left, top, left + width, top + height)):
                centre = round(left + width / 2, 1), round(top + height / 2, 1)
                self.reserve(*centre, width, height)
                return centre
        return None

    def _is_free(self, box: Rectangle) -> bool:
        left, top, right, bottom = box
        is_inside = left >= 2 and top >= 2 and right <= WIDTH - 2 and bottom <= HEIGHT - 2
        return is_inside and not any(
            left < east and west < right and top < south and north < bottom
            for west, north, east, south in self._taken
        )


def _around(gap: float, rings: int) -> Iterator[tuple[float, float, float]]:
    for ring in range(rings):
        for angle in map(math.radians, (0, 180, 270, 90, 315, 45, 225, 135)):
            yield math.cos(angle), math.sin(angle), gap + 12 * ring

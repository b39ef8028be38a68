"""A table's header and rows, wherever among titles, tags and repeats people put them."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import ne

from ..util.errors import InputError
from .errors import NOT_UNICODE, is_undecoded, readable_start

HEADER_SEARCH_ROWS = 30
_HXL_TAG = re.compile(r"#[a-z]\w+( ?\+ ?\w+)*", re.IGNORECASE)
_CORE_HXL_TAG = re.compile(r"#(adm\d|date|description|geo|loc|meta|report)\b", re.IGNORECASE)
_VALUE = re.compile(r"[-+(]?\d[\d\W]*(T[\d\W]+Z?)?")

NumberedRow = tuple[int, list[str] | InputError]
IsKnown = Callable[[str], bool]


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """What is compared of a column's name: `Created At (UTC)` and `created_at` are the same."""
    plain = unicodedata.normalize("NFKD", header[:200]).casefold()
    return re.sub(r"(?<=.)[(\[].*?[)\]]|[\W_]", "", plain)


class Sheet(ABC):
    """A header, and the rows below it as text."""

    name = ""
    """That of a workbook's sheet."""
    header: list[str]
    """Empty when the sheet has no rows at all."""
    tags: list[str]
    """Each column's HXL tag, such as `#geo+lat`, or else nothing."""
    score: tuple[int, int]
    """How many of the header's names are known, and how many it has."""

    def __init__(self, is_known: IsKnown) -> None:
        def score(cells: list[str]) -> tuple[int, int]:
            names = {header_key(cell): cell for cell in cells if header_key(cell)}
            return sum(map(is_known, names.values())), len(names)

        start = readable_start(self._all_rows(), HEADER_SEARCH_ROWS)
        rows = {number: cells for number, cells in start if isinstance(cells, list)}
        if start and not rows:
            raise InputError(str(start[0][1]))
        rows = {number: cells for number, cells in rows.items() if "".join(cells).strip()}
        self.header_number = self._last_heading = _header_number(rows, score)
        self._header_cells = rows.get(self.header_number, [])
        self.header = [name.strip() for name in self._header_cells]
        self.tags = [""] * len(self.header)
        below = next((number for number in rows if number > self.header_number), 0)
        for number in (self.header_number, below):
            if _are_tags(rows.get(number, [])):
                self._last_heading = number
                self.tags = (rows[number] + self.tags)[: len(self.header)]
        self.score = max(score(self.header), score(self.tags))

    @abstractmethod
    def place(self, number: int) -> str:
        """Where a row is, in words."""

    @abstractmethod
    def _all_rows(self, resume: bool = False) -> Iterator[NumberedRow]: ...

    def rows(self, resume: bool = False) -> Iterator[NumberedRow]:
        """Each row that is not empty, as wide as the header, or the reason why it is unreadable.

        With `resume`, the rows that a watch has read already are left out.
        """
        width = len(self.header)
        first_name = self._header_cells[0] if width else None
        for row in self._all_rows(resume):
            number, cells = row
            if number <= self._last_heading:
                continue
            if isinstance(cells, list) and len(cells) != width:
                row = number, (cells := self._fitted(cells, width))
            if isinstance(cells, list):
                joined = "".join(cells)
                if not joined or joined.isspace():
                    continue
                if cells[0] == first_name and self._repeats_header(cells):
                    continue
                if not joined.isascii() and is_undecoded(joined):
                    row = number, InputError(NOT_UNICODE)
            yield row

    def _fitted(self, cells: list[str], width: int) -> list[str] | InputError:
        return (cells + [""] * width)[:width]

    def _repeats_header(self, cells: list[str]) -> bool:
        """Each part of a long table may have a header of its own, with one name changed."""
        named = sum(map(bool, self.header))
        return sum(map(ne, cells, self._header_cells)) <= (named > 4)


def _header_number(
    rows: dict[int, list[str]], score: Callable[[list[str]], tuple[int, int]]
) -> int:
    """The row with most known names, unless it is only data under a header as wide."""
    if not rows:
        return 0
    best = max(rows, key=lambda number: score(rows[number]))
    known, width = score(rows[best])
    if best - 1 not in rows:
        return best
    if _are_tags(rows[best]) and score(rows[best - 1])[1] >= width:
        return best - 1
    return next(
        (
            number
            for number, cells in rows.items()
            if number < best
            and score(cells)[1] >= width
            and (score(cells)[0] or known == 1 < width)
            and (width > 2 or score(cells)[1] == width)
            and not any(_VALUE.fullmatch(cell.strip()) for cell in cells)
        ),
        best,
    )


def _are_tags(cells: list[str]) -> bool:
    tags = [cell.strip() for cell in cells if cell.strip()]
    return all(map(_HXL_TAG.fullmatch, tags)) and any(map(_CORE_HXL_TAG.match, tags))

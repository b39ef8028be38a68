"""Tables in text, whose cells a comma or another character separates."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import partial

from ..util.errors import InputError
from ..util.limits import MAX_CELL_CHARACTERS, MAX_RECORD_CHARACTERS, RECORD_TOO_LONG
from .files import LocalFile
from .table import IsKnown, NumberedRow, Sheet
from .tail import LINE_ENDS

SEPARATORS = ",;\t|"
MAX_REREAD_LINES = 2_000_000
_KEY = re.compile(r"[\w-]*\d[\d :./T-]*$")


def text_sheet(file: LocalFile, is_known: IsKnown) -> Sheet:
    """The file as read with the separator that gives the best header."""
    readings, faults = [], []
    for separator in SEPARATORS:
        try:
            readings.append(_TextSheet(file, separator, is_known))
        except InputError as error:
            faults.append(error)
    if not readings:
        raise faults[0]
    return max(readings, key=lambda sheet: sheet.score)


class _TextSheet(Sheet):
    def __init__(self, file: LocalFile, separator: str, is_known: IsKnown) -> None:
        self._file = file
        self._separator = separator
        super().__init__(is_known)

    def place(self, number: int) -> str:
        return f"line {number}"

    def _all_rows(self, resume: bool = False) -> Iterator[NumberedRow]:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        tail = self._file.tail if resume else None
        with self._file.open_text(tail) as text:
            lines = _Lines(iter(partial(text.readline, MAX_RECORD_CHARACTERS), ""))
            number, held = tail.start.line if tail else 1, lines.held
            while True:
                try:
                    for cells in csv.reader(
                        lines, delimiter=self._separator, skipinitialspace=True, strict=True
                    ):
                        if len(held) > 1 and self._are_rows(held, len(cells)):
                            raise csv.Error("one stray quote was closed by another")
                        if tail and not held[-1].endswith(LINE_ENDS):
                            if tail.is_growing:
                                break
                            tail = None
                        yield number, cells
                        number += len(held)
                        held.clear()
                    break
                except csv.Error as error:
                    if tail and ("end of data" in str(error) or not held[-1].endswith(LINE_ENDS)):
                        if tail.is_growing:
                            break
                        tail = None
                    lines.take_back()
                    yield number, self._recovered(held, error)
                    number += len(held)
                    held.clear()
        # After a row that was taken unfinished, there is nowhere to resume.
        if tail:
            tail.reach(number, "".join(held), self._file.encoding)

    def _are_rows(self, lines: list[str], width: int) -> bool:
        """Whether each line of what seems one row would be a whole row without any quoting."""
        rows = [line.split(self._separator) for line in lines if line.strip()]
        if width < 2 or any(len(cells) != width for cells in rows):
            return False
        # Text seldom holds tabs, but often commas. Then each line must start with an id or a date.
        return self._separator == "\t" or all(_KEY.match(cells[0]) for cells in rows)

    def _fitted(self, cells: list[str], width: int) -> list[str] | InputError:
        if "".join(cells[width:]).strip():
            return InputError(
                f"{len(cells)} cells under {width} headers; put quotes around text with a separator"
            )
        if len(cells) == 1 and cells[0].strip():
            return InputError(f"one cell under {width} headers, so a note or part of another row")
        return super()._fitted(cells, width)

    def _recovered(self, lines: list[str], error: csv.Error) -> list[str] | InputError:
        span = f" (in this and the next {len(lines) - 1} lines)" if len(lines) > 1 else ""
        if "limit" in str(error):
            limit = f"the limit of {MAX_CELL_CHARACTERS:,} characters"
            return InputError(f"a cell is longer than {limit}, or its quote is not closed{span}")
        # Tab-separated files often have no quoting, so that a quote is just a character.
        if self._separator == "\t" and not span:
            return lines[0].rstrip("\r\n").split("\t")
        return InputError(f"a quote is not closed, or text follows the closing quote{span}")


class _Lines:
    """Remembers the current row's lines, so that a stray quote costs one row and not the rest."""

    def __init__(self, source: Iterator[str]) -> None:
        self._source = source
        self._returned: deque[str] = deque()
        self._rereads_left = MAX_REREAD_LINES
        self.held: list[str] = []

    def __iter__(self) -> Iterator[str]:
        held = self.held
        while self._returned:
            held.append(self._returned.popleft())
            yield held[-1]
        for line in self._source:
            if len(line) == MAX_RECORD_CHARACTERS:
                raise InputError(RECORD_TOO_LONG)
            held.append(line)
            yield line

    def take_back(self) -> None:
        """Keep the first line as the faulty row, and read the others again."""
        # Going back without end, over lines that all leave a quote open, would take squared time.
        if len(self.held) <= self._rereads_left:
            self._rereads_left -= len(self.held) - 1
            self._returned.extendleft(reversed(self.held[1:]))
            del self.held[1:]

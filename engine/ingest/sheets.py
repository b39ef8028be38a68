"""Tables as people save them: any usual separator, titles above the header, Excel workbooks."""

import csv
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, time
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from ..plugin.ingestors import InputFile
from ..util.errors import DamagemapError, InputError, cause_of
from ..util.limits import (
    MAX_CELL_CHARACTERS,
    MAX_RECORD_CHARACTERS,
    MAX_WORKBOOK_BYTES,
    RECORD_TOO_LONG,
    check_expansion,
)
from .errors import NOT_UNICODE, is_undecoded, readable_start
from .files import LocalFile

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 30
MAX_REREAD_LINES = 2_000_000
# Excel keeps 15 digits, so a longer whole number has lost its last ones.
EXACT_WHOLE_NUMBERS = 10**15

NumberedRow = tuple[int, list[str] | InputError]


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """What is compared of a column's name: `Created At (UTC)` and `created_at` are the same."""
    plain = unicodedata.normalize("NFKD", header[:200]).casefold()
    return re.sub(r"(?<=.)[(\[].*?[)\]]|[\W_]", "", plain)


class Sheet(ABC):
    """A header, and the rows below it as text."""

    header: list[str]
    """Empty when the sheet has no rows at all."""
    score: tuple[int, int]
    """How many of the header's names are known, and how many it has."""

    def __init__(self, known: Collection[str]) -> None:
        def score(cells: list[str]) -> tuple[int, int]:
            names = set(map(header_key, cells)) - {""}
            return len(names.intersection(known)), len(names)

        start = readable_start(self._all_rows(), HEADER_SEARCH_ROWS)
        rows = [(number, cells) for number, cells in start if isinstance(cells, list)]
        if start and not rows:
            raise InputError(str(start[0][1]))
        self.header_number, self._header_cells = max(
            rows, key=lambda row: score(row[1]), default=(0, [])
        )
        self.header = [name.strip() for name in self._header_cells]
        self.score = score(self.header)

    @abstractmethod
    def place(self, number: int) -> str:
        """Where a row is, in words."""

    @abstractmethod
    def _all_rows(self) -> Iterator[NumberedRow]: ...

    def rows(self) -> Iterator[NumberedRow]:
        """Each row that is not empty, as wide as the header, or the reason why it is unreadable."""
        width = len(self.header)
        for number, cells in self._all_rows():
            if number <= self.header_number or cells == self._header_cells:
                continue
            if isinstance(cells, list):
                joined = "".join(cells)
                if not joined or joined.isspace():
                    continue
                if not joined.isascii() and is_undecoded(joined):
                    cells = InputError(NOT_UNICODE)
                elif len(cells) != width:
                    cells = _fitted(cells, width)
            yield number, cells


def _fitted(cells: list[str], width: int) -> list[str] | InputError:
    if "".join(cells[width:]).strip():
        return InputError(
            f"{len(cells)} cells under {width} headers; put quotes around text with a separator"
        )
    if len(cells) == 1:
        return InputError(f"one cell under {width} headers, so a note or part of another row")
    return (cells + [""] * width)[:width]


class _TextSheet(Sheet):
    def __init__(self, file: InputFile, separator: str, known: Collection[str]) -> None:
        self._file = file
        self._separator = separator
        super().__init__(known)

    def place(self, number: int) -> str:
        return f"line {number}"

    def _all_rows(self) -> Iterator[NumberedRow]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        with self._file.open_text() as text:
            lines = _Lines(iter(partial(text.readline, MAX_RECORD_CHARACTERS), ""))
            number = 1
            while True:
                try:
                    for cells in csv.reader(
                        lines, delimiter=self._separator, skipinitialspace=True, strict=True
                    ):
                        yield number, cells
                        number += len(lines.held)
                        lines.held.clear()
                    return
                except csv.Error as error:
                    lines.take_back()
                    yield number, self._recovered(lines.held, error)
                    number += len(lines.held)
                    lines.held.clear()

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


class _Worksheet(Sheet):
    def __init__(self, worksheet: Any, known: Collection[str]) -> None:
        self._worksheet = worksheet
        super().__init__(known)

    def place(self, number: int) -> str:
        return f"sheet {self._worksheet.name!r}, row {number}"

    def _all_rows(self) -> Iterator[NumberedRow]:
        if self._worksheet.height:
            for number, values in enumerate(self._worksheet.iter_rows(), 1):
                yield number, [_as_text(value) for value in values]


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}" if abs(value) < EXACT_WHOLE_NUMBERS else f"{value:E}"
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _worksheets(file: InputFile, known: Collection[str]) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    with file.open() as stream:
        data = BytesIO(stream.read(MAX_WORKBOOK_BYTES + 1))
    size = packed = data.getbuffer().nbytes
    if is_zipfile(data):
        size = sum(entry.file_size for entry in ZipFile(data).infolist())
    check_expansion(packed, size)
    if size > MAX_WORKBOOK_BYTES:
        raise InputError("the workbook is larger than the limit of 1 GB unpacked; save it as CSV")
    try:
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        return [
            _Worksheet(book.get_sheet_by_name(name, load_merged_cells=False), known)
            for name in book.sheet_names
        ]
    except CalamineError as error:
        raise InputError(f"not a readable workbook: {error}") from error


def open_sheets(file: InputFile, names: Collection[str]) -> list[Sheet]:
    """The file's one table, or a workbook's several. The header is the row with most of `names`."""
    known = set(map(header_key, names))
    if file.suffix in WORKBOOK_SUFFIXES:
        return _worksheets(file, known)
    readings, faults = [], []
    for separator in SEPARATORS:
        try:
            readings.append(_TextSheet(file, separator, known))
        except InputError as error:
            faults.append(error)
    if not readings:
        raise faults[0]
    return [max(readings, key=lambda sheet: sheet.score)]


def find_columns(header: Sequence[str], synonyms: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """The index of each field's column: that of the first of its names which the header has."""
    indexes = {header_key(name): index for index, name in reversed(list(enumerate(header)))}
    found = {
        field: next((indexes[key] for key in map(header_key, names) if key in indexes), None)
        for field, names in synonyms.items()
    }
    return {field: index for field, index in found.items() if index is not None}


def named_columns(header: Sequence[str], synonyms: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """As `find_columns`, with every column under its own header in lower case too."""
    own = {name.lower(): index for index, name in enumerate(header) if name}
    return own | find_columns(header, synonyms)


def read_rows(
    path: Path, synonyms: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and its stripped cells, for a file that must be readable throughout.

    `synonyms` gives each field's usual headers, best first. Columns that match come under the
    field's name, and the others under their own header in lower case.
    """
    place = ""
    try:
        names = [name for names in synonyms.values() for name in names]
        sheet = max(open_sheets(LocalFile(path), names), key=lambda sheet: sheet.score)
        columns = named_columns(sheet.header, synonyms)
        for number, cells in sheet.rows():
            place = sheet.place(number)
            if isinstance(cells, InputError):
                raise cells
            yield place, {name: cells[index].strip() for name, index in columns.items()}
    except (InputError, OSError) as error:
        raise DamagemapError(
            ": ".join(filter(None, (str(path), place, cause_of(error))))
        ) from error

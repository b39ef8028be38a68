"""The sheets of Excel and OpenDocument workbooks."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, time
from functools import partial
from io import BytesIO
from zipfile import ZipFile, is_zipfile

from ..plugin.ingestors import InputFile
from ..util.errors import InputError
from ..util.limits import MAX_WORKBOOK_BYTES, check_expansion
from .table import IsKnown, NumberedRow, Sheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Excel keeps 15 digits, so a longer whole number has lost its last ones.
EXACT_WHOLE_NUMBERS = 10**15
MAX_EMPTY_CELLS = 2_000_000
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')

Rows = Callable[[], Iterable[Sequence[object]]]


def worksheets(file: InputFile, is_known: IsKnown) -> list[Sheet]:
    from python_calamine import CalamineError

    with file.open() as stream:
        data = BytesIO(stream.read(MAX_WORKBOOK_BYTES + 1))
    size = packed = data.getbuffer().nbytes
    archive = ZipFile(data) if is_zipfile(data) else None
    if archive:
        size = sum(entry.file_size for entry in archive.infolist())
    check_expansion(packed, size)
    if size > MAX_WORKBOOK_BYTES:
        raise InputError("the workbook is larger than the limit of 1 GB unpacked; save it as CSV")
    read = _streamed if archive and _is_sparse(archive) else _loaded
    data.seek(0)
    try:
        return [_Worksheet(name, rows, is_known) for name, rows in read(data)]
    except CalamineError as error:
        raise InputError(f"not a readable workbook: {error}") from error


def _loaded(data: BytesIO) -> Iterator[tuple[str, Rows]]:
    """Ten times as fast as `_streamed`, but holds every cell up to the last, empty or not."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(data)
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        yield name, sheet.iter_rows if sheet.height else list


def _streamed(data: BytesIO) -> Iterator[tuple[str, Rows]]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(data, read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        yield sheet.title, partial(sheet.iter_rows, values_only=True)


def _is_sparse(archive: ZipFile) -> bool:
    """Whether a sheet spans far more cells than it has bytes, as one stray cell makes it."""
    for entry in archive.infolist():
        if entry.filename.startswith("xl/worksheets/"):
            with archive.open(entry) as sheet:
                last = _LAST_CELL.search(sheet.read(4096))
            if last:
                columns = sum((c - 64) * 26**power for power, c in enumerate(reversed(last[1])))
                if columns * int(last[2]) > entry.file_size + MAX_EMPTY_CELLS:
                    return True
    return False


class _Worksheet(Sheet):
    def __init__(self, name: str, rows: Rows, is_known: IsKnown) -> None:
        self.name = name
        self._rows = rows
        super().__init__(is_known)

    def place(self, number: int) -> str:
        return f"sheet {self.name!r}, row {number}"

    def _all_rows(self, resume: bool = False) -> Iterator[NumberedRow]:
        for number, values in enumerate(self._rows(), 1):
            if values:
                yield number, [_as_text(value) for value in values]


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return f"{value:.0f}" if abs(value) < EXACT_WHOLE_NUMBERS else f"{value:E}"
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(value)

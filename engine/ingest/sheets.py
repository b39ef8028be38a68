"""Tables as people save them: any usual separator, titles above the header, Excel workbooks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from ..plugin.ingestors import InputFile
from ..util.errors import DamagemapError, InputError, cause_of
from .files import LocalFile
from .table import IsKnown, Sheet, header_key
from .text_sheets import text_sheet
from .workbooks import WORKBOOK_SUFFIXES, worksheets


def open_sheets(file: InputFile, names: Collection[str] | IsKnown) -> list[Sheet]:
    """The file's one table, or a workbook's several. The header is the row with most of `names`.

    In place of the names, a function may say whether a cell is one.
    """
    keys = set() if callable(names) else set(map(header_key, names))
    is_known = names if callable(names) else lambda cell: header_key(cell) in keys
    if file.suffix in WORKBOOK_SUFFIXES:
        return worksheets(file, is_known)
    return [text_sheet(cast(LocalFile, file), is_known)]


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

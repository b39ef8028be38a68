"""Writes layers as CSV and Excel files, in which nobody's text is run as a formula."""

import csv
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ..util.errors import DamagemapError
from ..util.spreadsheets import escape_formula
from .selection import Column, Selection
from .vectors import NOT_IN_XML

MOST_EXCEL_ROWS = 1_048_575
LONGEST_SHEET_NAME = 31
_ZONE = "(SELECT timezone FROM damagemap.events WHERE name = t.event)"


def write_csv(selection: Selection, path: Path) -> int:
    columns, count = _with_shape(selection), 0
    # Without the byte order mark, Excel garbles every accent and emoji.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(escape_formula, columns))
        for rows in selection.batches(columns):
            writer.writerows(
                [v.isoformat() if isinstance(v, datetime) else escape_formula(v) for v in row]
                for row in rows
            )
            count += len(rows)
    return count


def write_excel(selections: Sequence[Selection], path: Path, credits: str) -> dict[str, int]:
    """A sheet for each layer. Its text is typed as text, and so needs no apostrophe."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        typed = WriteOnlyCell(sheet, NOT_IN_XML.sub(" ", value))
        typed.data_type = "s"
        return typed

    book, counts = Workbook(write_only=True), {}
    book.properties.description = credits
    for selection in selections:
        columns, count = _in_local_time(_with_shape(selection)), 0
        sheet = book.create_sheet(selection.layer[:LONGEST_SHEET_NAME])
        sheet.freeze_panes = "A2"
        for number, name in enumerate(columns, 1):
            sheet.column_dimensions[get_column_letter(number)].width = 70 if name == "text" else 19
        sheet.append([cell(name) for name in columns])
        for rows in selection.batches(columns):
            if (count := count + len(rows)) > MOST_EXCEL_ROWS:
                raise DamagemapError(
                    f"Excel holds {MOST_EXCEL_ROWS:,} rows, and {selection.layer} has more: "
                    "filter it, or write .csv or .parquet."
                )
            for row in rows:
                sheet.append([cell(value) for value in row])
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{count + 1}"
        counts[selection.layer] = count
    book.save(path)
    return counts


def _with_shape(selection: Selection) -> dict[str, Column]:
    """Points get `longitude` and `latitude`, and other shapes `WKT`, as GIS tools expect."""
    shape = {
        None: {},
        "Point": {"longitude": "ST_X(t.geom)", "latitude": "ST_Y(t.geom)"},
    }.get(selection.geometry_type, {"WKT": "ST_AsText(t.geom, 7)"})
    return selection.columns | {name: Column(sql, "shape") for name, sql in shape.items()}


def _in_local_time(columns: dict[str, Column]) -> dict[str, Column]:
    """Excel's times have no zone, so they are the event's and a column says which that is."""
    times = {
        name: Column(f"{each.sql} AT TIME ZONE {_ZONE}", "timestamp")
        for name, each in columns.items()
        if each.kind == "timestamptz"
    }
    return columns | times | ({"timezone": Column(_ZONE, "name")} if times else {})

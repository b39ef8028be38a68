"""The plain input: rows of CSV or Excel, JSON objects and GeoJSON features with the usual names."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from damagemap.engine import Ingestor, Settings, open_sheets
from damagemap.engine.ingest import WORKBOOK_SUFFIXES, Sheet, find_columns
from damagemap.engine.plugin import RECORD_FAULTS, Incoming, InputFile
from damagemap.engine.util import DateOrder, InputError, date_order_of

from .columns import check_chosen, synonyms_with
from .layout import Layout
from .objects import flattened

_PLAINLY_POSTS = {"content": ("text", "message", "tweet", "post", "photos", "photo")}


class PlainSettings(Settings):
    date_order: DateOrder | None = None
    """How to read dates such as 01/02/2024 when no other date in the file settles it."""


class Plain(Ingestor):
    name = "plain"
    suffixes = (".csv", ".tsv", ".tab", ".txt", ".psv", *WORKBOOK_SUFFIXES)
    rank = 0
    settings: PlainSettings = PlainSettings()

    def accepts(self, file: InputFile) -> bool:
        return super().accepts(file) or file.is_json or (not file.suffix and "\0" not in file.head)

    def read(self, file: InputFile) -> Iterator[Incoming]:
        return self._read_objects(file) if file.is_json else self._read_sheets(file)

    def _read_sheets(self, file: InputFile) -> Iterator[Incoming]:
        names = [name for names in synonyms_with(file.columns).values() for name in names]
        sheets = [sheet for sheet in open_sheets(file, names) if sheet.score[1]]
        if not sheets:
            raise InputError("the file is empty")
        best = max(sheet.score[0] for sheet in sheets)
        # A workbook's other sheets, of notes or totals, share a name or none with its posts.
        for sheet in sheets:
            if sheet.score[0] >= min(best, 2) or find_columns(sheet.header, _PLAINLY_POSTS):
                yield from self._read_sheet(file, sheet)

    def _read_sheet(self, file: InputFile, sheet: Sheet) -> Iterator[Incoming]:
        def dates() -> Iterator[str]:
            column = layout.columns["created_at"]
            return (cells[column] for _, cells in sheet.rows() if isinstance(cells, list))

        try:
            check_chosen(sheet.header, file.columns)
            layout = Layout(file, sheet.header, self._date_order(dates))
        except InputError as error:
            yield file.reject(sheet.place(sheet.header_number), error)
            return
        for number, cells in sheet.rows():
            try:
                if isinstance(cells, InputError):
                    raise cells
                yield layout.post(cells)
            except RECORD_FAULTS as error:
                yield file.reject(sheet.place(number), error)

    def _read_objects(self, file: InputFile) -> Iterator[Incoming]:
        def dates() -> Iterator[str]:
            for _, record in _objects(file):
                try:
                    layout, cells = laid_out(record)
                    yield cells[layout.columns["created_at"]]
                except RECORD_FAULTS:
                    continue

        def laid_out(record: Any) -> tuple[Layout, list[str]]:
            fields = flattened(record)
            return layout_of(tuple(fields)), list(fields.values())

        date_order = self._date_order(dates)
        layout_of = lru_cache(256)(lambda header: Layout(file, header, date_order))
        if not file.head.strip():
            raise InputError("the file is empty")
        for place, record in _objects(file):
            try:
                layout, cells = laid_out(record)
                yield layout.post(cells)
            except RECORD_FAULTS as error:
                yield file.reject(place, error)

    def _date_order(self, dates: Callable[[], Iterable[str]]) -> Callable[[], DateOrder | None]:
        """Finds the order in a second pass over the file, made only if a date needs it."""

        @cache
        def find() -> DateOrder | None:
            proven = set(map(date_order_of, dates())) - {None}
            return proven.pop() if len(proven) == 1 else self.settings.date_order

        return find


def _objects(file: InputFile) -> Iterator[tuple[str, Any]]:
    for place, record in file.json_records():
        page = record.get("data") if isinstance(record, dict) and "text" not in record else None
        if isinstance(page, list):
            yield from ((f"{place}, post {number}", item) for number, item in enumerate(page, 1))
        else:
            yield place, record

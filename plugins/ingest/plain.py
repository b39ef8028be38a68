"""The plain input: rows of CSV, Excel or Parquet, JSON objects, and features of GeoJSON or KML."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any

from damagemap.engine import Ingestor, Settings, open_sheets
from damagemap.engine.ingest import WORKBOOK_SUFFIXES, Sheet
from damagemap.engine.plugin import RECORD_FAULTS, Incoming, InputFile, unbatched
from damagemap.engine.util import DateOrder, InputError, chunks, date_order_of
from damagemap.models import PostBatch

from .batches import batches
from .columns import SAMPLE_ROWS, Column, is_known
from .fields import check_chosen, named, no_content
from .kml import placemarks
from .layout import Layout
from .objects import crs_named_in, flattened
from .parquet import parquet_rows
from .tally import Tally

_OBJECT_READERS = {".kml": placemarks, ".parquet": parquet_rows, ".geoparquet": parquet_rows}
_KMZ_PICTURE = re.compile(r"(images|files)/")
_PLAINLY_POSTS = ("text", "message", "tweet", "post", "photos", "photo")

Records = Iterator[Incoming | PostBatch]


class PlainSettings(Settings):
    date_order: DateOrder | None = None
    """How to read dates such as 01/02/2024 when no other date in the file settles it."""


class Plain(Ingestor):
    name = "plain"
    suffixes: tuple[str, ...] = (
        ".csv",
        ".tsv",
        ".tab",
        ".txt",
        ".psv",
        *WORKBOOK_SUFFIXES,
        *_OBJECT_READERS,
    )
    rank = 0
    settings: PlainSettings = PlainSettings()

    def accepts(self, file: InputFile) -> bool:
        return super().accepts(file) or file.is_json or (not file.suffix and "\0" not in file.head)

    def irrelevant(self, names: Sequence[str]) -> Iterable[str]:
        """A .kmz holds its icons beside the photos that its placemarks show."""
        return filter(_KMZ_PICTURE.match, names) if "doc.kml" in names else ()

    def read(self, file: InputFile) -> Iterator[Incoming]:
        return unbatched(self.read_batches(file))

    def read_batches(self, file: InputFile) -> Records:
        if reader := _OBJECT_READERS.get(file.suffix):
            return self._read_objects(file, lambda resume: reader(file))
        if not file.is_json:
            return self._read_sheets(file)
        if not file.head.strip():
            raise InputError("the file is empty")
        return self._read_objects(file, partial(_objects, file), crs_named_in(file.head))

    def _read_sheets(self, file: InputFile) -> Records:
        chosen = [Column(header, ()) for header in file.columns.values()]
        sheets = open_sheets(file, lambda cell: is_known(cell) or bool(named(chosen, cell)))
        if not (sheets := [sheet for sheet in sheets if sheet.score[1]]):
            raise InputError("the file is empty")
        best = max(sheet.score[0] for sheet in sheets)
        # A workbook's other sheets, of notes or totals, share a name or none with its posts.
        for sheet in sheets:
            tally = Tally(file, sheet.name)
            is_posts = any(name.lower() in _PLAINLY_POSTS for name in sheet.header)
            if sheet.score[0] >= min(best, 2) or is_posts:
                yield from self._read_sheet(file, sheet, tally)
            else:
                tally.assume("it holds no posts")
                yield tally.summary()

    def _read_sheet(self, file: InputFile, sheet: Sheet, tally: Tally) -> Records:
        def rows() -> Iterator[list[str]]:
            return (cells for _, cells in sheet.rows() if isinstance(cells, list))

        def dates() -> Iterator[tuple[Layout, list[str]]]:
            return ((layout, cells) for cells in rows())

        sample = _sample(file, rows())
        columns = [
            Column(header, (cells[index] for cells in sample), sheet.tags[index])
            for index, header in enumerate(sheet.header)
        ]
        try:
            check_chosen(columns, file)
            # Values alone would make posts of a file without a header, and lose its first row.
            if not sheet.score[0] and not any(name.endswith("?") for name in sheet.header):
                raise no_content(columns)
            layout = tally.describe(Layout(file, columns, self._date_order(file, dates, tally)))
        except InputError as error:
            yield file.reject(sheet.place(sheet.header_number), error)
            return
        if not (sheet.name or file.encoding.lower().startswith("utf")):
            tally.assume(f"the text is in {file.encoding}")
        for chunk in chunks(sheet.rows(resume=True)):
            numbers, cells = zip(*chunk, strict=True)
            found = batches(file, [layout] * len(cells), cells, numbers, sheet.place)
            yield from tally.counted(found)
        yield tally.summary()

    def _read_objects(
        self,
        file: InputFile,
        records: Callable[[bool], Iterable[tuple[str, Any]]],
        crs: str | None = None,
    ) -> Records:
        """Reads objects as rows. `records` gives each with its place, and may resume."""

        def rows() -> Iterator[dict[str, str]]:
            for _, record in records(False):
                with suppress(*RECORD_FAULTS):
                    yield flattened(record, crs)

        def dates() -> Iterator[tuple[Layout, list[str]]]:
            for row in rows():
                with suppress(InputError):
                    yield layout_of(tuple(row)), list(row.values())

        @lru_cache(4096)
        def column_of(key: str) -> Column:
            return Column(key, values.get(key, ()))

        @lru_cache(256)
        def layout_of(keys: tuple[str, ...]) -> Layout:
            return tally.describe(Layout(file, list(map(column_of, keys)), date_order))

        def laid_out() -> Iterator[tuple[Layout | None, list[str] | Exception, str]]:
            for place, record in records(True):
                try:
                    row = flattened(record, crs)
                    yield layout_of(tuple(row)), list(row.values()), place
                except RECORD_FAULTS as error:
                    yield None, error, place

        tally, values = Tally(file), defaultdict(list)
        date_order = self._date_order(file, dates, tally)
        for row in _sample(file, rows()):
            for key, cell in row.items():
                values[key].append(cell)
        if values:
            check_chosen(list(map(column_of, values)), file)
        for chunk in chunks(laid_out()):
            layouts, cells, places = zip(*chunk, strict=True)
            yield from tally.counted(batches(file, layouts, cells, places, str))
        yield tally.summary()

    def _date_order(
        self, file: InputFile, rows: Callable[[], Iterable[tuple[Layout, list[str]]]], tally: Tally
    ) -> Callable[[], DateOrder | None]:
        """Finds the order in a second pass over the file, made only if a date needs it."""

        @cache
        def find() -> DateOrder | None:
            own, others = set(), set()
            for layout, cells in rows():
                for column, cell in zip(layout.columns, cells, strict=True):
                    if column in layout.of.get("created_at", ()):
                        own.add(date_order_of(cell))
                    elif column.is_about_time:
                        others.add(date_order_of(cell))
            proven = own - {None} or others - {None}
            file.is_provisional |= len(proven) != 1
            order = proven.pop() if len(proven) == 1 else self.settings.date_order
            if order:
                tally.assume(f"dates are {order.replace('_', ' ')}")
            return order

        return find


def _sample(file: InputFile, rows: Iterable[Any]) -> list[Any]:
    """The first rows. A fault among them is met again when they are read."""
    sample: list[Any] = []
    with suppress(InputError):
        sample.extend(islice(rows, SAMPLE_ROWS))
    file.is_provisional |= len(sample) < SAMPLE_ROWS
    return sample


def _objects(file: InputFile, resume: bool) -> Iterator[tuple[str, Any]]:
    for place, record in file.json_records(resume=resume):
        page = record.get("data") if isinstance(record, dict) and "text" not in record else None
        if isinstance(page, list):
            yield from ((f"{place}, post {number}", item) for number, item in enumerate(page, 1))
        else:
            yield place, record

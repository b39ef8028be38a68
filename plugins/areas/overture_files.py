"""Finds the row groups of Overture's GeoParquet files that meet a box, and reads their rows."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import or_
from typing import BinaryIO
from urllib.parse import urljoin

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely

from damagemap.engine import DamagemapError
from damagemap.engine.plugin import Downloader, GazetteerEntry, NamedPlace, PackPart
from damagemap.models import Box

from .overture_rows import FEATURE_TYPES, FeatureType


def parts_in(catalogue: str, box: Box, downloader: Downloader) -> Iterator[PackPart]:
    release = orjson.loads(downloader.get(f"{catalogue}/catalog.json"))["latest"]
    index_url = f"{catalogue}/{release}/collections.parquet"
    index = pq.read_table(pa.BufferReader(downloader.get(index_url)))
    index = index.filter(pc.field("type") == "Feature")
    if "segment" not in index["collection"].to_pylist():
        raise DamagemapError(f"{index_url} lists no streets: its format may have changed.")
    for name, kind in FEATURE_TYPES.items():
        files = index.filter((pc.field("collection") == name) & _meets(box))
        for assets in files["assets"].to_pylist():
            url = urljoin(index_url, assets["aws"]["href"])
            file = pq.ParquetFile(downloader.open(url))
            if groups := [n for n in range(file.num_row_groups) if _is_needed(file, n, kind, box)]:
                ranges = [
                    span for n in groups for span in _ranges(file.metadata.row_group(n), kind)
                ]
                yield PackPart(url, partial(_read, groups, kind, box), kind.credits, ranges)


def _meets(box: Box) -> pc.Expression:
    xmin, ymin, xmax, ymax = (pc.field("bbox", each) for each in ("xmin", "ymin", "xmax", "ymax"))
    halves = [
        (xmin <= east) & (xmax >= west) & (ymin <= north) & (ymax >= south)
        for west, south, east, north in box.parts()
    ]
    return reduce(or_, halves)


def _wanted(kind: FeatureType, box: Box) -> pc.Expression:
    return _meets(box) & pc.field("subtype").isin(kind.subtypes) if kind.subtypes else _meets(box)


def _is_needed(file: pq.ParquetFile, number: int, kind: FeatureType, box: Box) -> bool:
    group = file.metadata.row_group(number)
    chunks = map(group.column, range(group.num_columns))
    stats = {each.path_in_schema: each.statistics for each in chunks}
    edges = [stats[f"bbox.{each}"] for each in ("xmin", "ymin", "xmax", "ymax")]
    if all(each and each.has_min_max for each in edges):
        xmin, ymin, xmax, ymax = edges[0].min, edges[1].min, edges[2].max, edges[3].max
        if not any(
            xmin <= e and xmax >= w and ymin <= n and ymax >= s for w, s, e, n in box.parts()
        ):
            return False
    if kind.has_wide_rows:
        return bool(file.read_row_group(number, ["bbox", "subtype"]).filter(_wanted(kind, box)))
    return True


def _ranges(group: pq.RowGroupMetaData, kind: FeatureType) -> Iterator[range]:
    for chunk in map(group.column, range(group.num_columns)):
        if chunk.path_in_schema.partition(".")[0] in kind.columns:
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            yield range(start, start + chunk.total_compressed_size)


def _read(
    groups: Sequence[int], kind: FeatureType, box: Box, stream: BinaryIO
) -> Iterator[GazetteerEntry | NamedPlace]:
    file = pq.ParquetFile(stream)
    columns = [name for name in file.schema_arrow.names if name in kind.columns]
    for number in groups:
        for rows in (
            file.read_row_group(number, columns).filter(_wanted(kind, box)).to_batches(2_000)
        ):
            shapes = shapely.from_wkb(rows["geometry"].to_pylist())
            plain = rows.drop_columns(["bbox", "geometry"]).to_pylist()
            for row, shape in zip(plain, shapes, strict=True):
                if shape:
                    yield from kind.convert(row, shape)

"""Turns some rows into batches of posts and rejections, in the order of the file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from damagemap.engine.plugin import InputFile
from damagemap.models import PostBatch, Rejected

from .layout import Layout


def batches(
    file: InputFile,
    layouts: Sequence[Layout | None],
    rows: Sequence[Any],
    places: Sequence[Any],
    in_words: Callable[[Any], str],
) -> Iterator[PostBatch | Rejected]:
    """Each row is its cells under its layout, or the exception that says why it is unreadable."""
    rejected: dict[int, Rejected] = {}
    indexes: dict[Layout, list[int]] = defaultdict(list)
    for index, (layout, row) in enumerate(zip(layouts, rows, strict=True)):
        if layout is None or isinstance(row, Exception):
            rejected[index] = file.reject(in_words(places[index]), row)
        else:
            indexes[layout].append(index)
    parts = []
    for layout, own in indexes.items():
        posts, faults = layout.posts([rows[index] for index in own])
        parts.append(posts)
        for row, fault in faults.items():
            index = own[row]
            rejected[index] = layout.reject(in_words(places[index]), fault, rows[index])
    if len(parts) == 1 and not rejected:
        yield parts[0]
        return
    joined = PostBatch.joined(parts) if parts else PostBatch(source=[])
    read = (index for own in indexes.values() for index in own if index not in rejected)
    positions = {index: position for position, index in enumerate(read)}
    start = 0
    for stop in [*sorted(rejected), len(rows)]:
        if start < stop:
            yield joined.take([positions[index] for index in range(start, stop)])
        if stop in rejected:
            yield rejected[stop]
        start = stop + 1

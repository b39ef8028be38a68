"""Cuts a stream into lists."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """If the stream fails, the items before the fault come first. 500 rows fit a CPU's cache."""
    rest = iter(items)
    while True:
        chunk: list[Item] = []
        try:
            chunk.extend(islice(rest, size))
        finally:
            if chunk:
                yield chunk
        if len(chunk) < size:
            return

"""Cuts a stream into lists."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

# So many rows fit in a CPU's cache.
CHUNK_SIZE = 500


def chunks(items: Iterable[Item], size: int = CHUNK_SIZE) -> Iterator[list[Item]]:
    """If the stream fails, the items before the fault come first."""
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

"""Keeps two steps of the pipeline busy at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def prefetch(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, but on another thread and exactly one item ahead, so memory stays flat."""
    thread = ThreadPoolExecutor(1)
    try:
        previous = None
        for item in items:
            started = thread.submit(work, item)
            if previous:
                yield previous.result()
            previous = started
        if previous:
            yield previous.result()
    finally:
        thread.shutdown(cancel_futures=True)

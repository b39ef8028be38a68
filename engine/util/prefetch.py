"""Keeps two steps of the pipeline busy at once."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def frequent_thread_switches() -> Iterator[None]:
    """Otherwise a thread that talks to the database waits 5 ms for the GIL after each reply."""
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)
    try:
        yield
    finally:
        sys.setswitchinterval(interval_s)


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

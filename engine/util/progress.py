"""How long steps tell their caller how far they are."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial

Progress = Callable[[str, int, int | None], None]
"""Takes the step's name, how much of it is done, and its size when that is known."""


def silent(step: str, done: int, total: int | None) -> None:
    """Shows nothing."""


def _unseen(step: str) -> AbstractContextManager[Progress]:
    return nullcontext(silent)


setup_display: Callable[[str], AbstractContextManager[Progress]] = _unseen
"""Shows a step of setting up for as long as it lasts. The command line replaces it."""


@contextmanager
def setup_step(step: str) -> Iterator[Callable[[int, int | None], None]]:
    """Announces slow work that a computer does once, wherever it is first needed."""
    logging.getLogger(__name__).info("%s, which happens once.", step)
    with setup_display(step) as progress:
        progress(step, 0, None)
        yield partial(progress, step)

"""How long steps tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Takes the step's name, how much of it is done, and its size when that is known."""


def silent(step: str, done: int, total: int | None) -> None:
    """Shows nothing."""

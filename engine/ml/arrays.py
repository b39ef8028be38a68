"""A network's inputs and outputs, in which each row is one subject."""

from typing import Any

import numpy as np

Arrays = np.ndarray | tuple[np.ndarray, ...]


def split_rows(arrays: tuple[np.ndarray, ...], parts: int) -> list[tuple[np.ndarray, ...]]:
    return list(zip(*(np.array_split(array, parts) for array in arrays), strict=True))


def as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)

"""Weights on disk: safetensors in half precision, with any names in the header."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

Arrays = dict[str, np.ndarray]


def write(file: Path, arrays: Mapping[str, np.ndarray], names: object = None) -> None:
    halved = {key: np.array(value, np.float16, order="C") for key, value in arrays.items()}
    file.write_bytes(save(halved, {"names": json.dumps(names)}))


def read_arrays(file: Path, *keys: str) -> Arrays:
    """Those named, or else all."""
    with safe_open(file, "numpy") as stored:
        return {key: stored.get_tensor(key).astype(np.float32) for key in keys or stored.keys()}


def read_names(file: Path) -> Any:
    with safe_open(file, "numpy") as stored:
        return json.loads(stored.metadata()["names"])

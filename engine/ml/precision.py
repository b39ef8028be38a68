"""Uses bfloat16 or int8 on a CPU that has them, once they have proved themselves on it."""

import logging
import os
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from time import process_time
from typing import Literal, TypeVar, cast

import numpy as np

from ..util.cache import cached
from ..util.devices import cpu_fingerprint, cpu_flags, torch_device
from ..util.errors import describe

Precision = Literal["float", "bfloat16", "int8"]
Model = TypeVar("Model")

INSTRUCTIONS: dict[Precision, set[str]] = {
    "bfloat16": {"amx_bf16", "avx512_bf16"},
    "int8": {"avx512_vnni", "avx_vnni"},
}
# A sample that lies on a cascade's threshold changes its score with any rounding.
MAX_MOVED_SHARE = 0.01
MIN_SPEEDUP = 1.2

log = logging.getLogger(__name__)


def at_fastest_precision(
    key: str,
    make: Callable[[Precision], Model],
    score_samples: Callable[[Model], np.ndarray],
    tolerance: float,
) -> Model:
    """The fastest model whose scores on built-in samples stay within `tolerance` of float's.

    The trial runs once for each `key` and kind of CPU.
    """
    if not (candidates := _offered()):
        return make("float")

    def run(precision: Precision) -> tuple[float, np.ndarray]:
        model = make(precision)
        score_samples(model)  # The first call also compiles kernels.
        # CPU time, unlike the clock, does not follow what else the computer is doing.
        start, scores = process_time(), score_samples(model)
        return process_time() - start, scores

    def choose(folder: Path) -> None:
        float_seconds, expected = run("float")
        costs = {"float": float_seconds / MIN_SPEEDUP}
        for precision in candidates:
            try:
                seconds, scores = run(precision)
            except Exception as error:  # Floats work, so no fault here need stop the job.
                log.warning("%s does not run in %s: %s", key, precision, describe(error))
                continue
            errors = abs(scores - expected)
            if np.isfinite(errors).all() and np.mean(errors > tolerance) <= MAX_MOVED_SHARE:
                costs[precision] = seconds
        (folder / "precision").write_text(min(costs, key=costs.__getitem__))

    name = f"networks/{key}-precision-{cpu_fingerprint()}-openvino{version('openvino')}"
    folder = cached(name, choose, "Finding the fastest arithmetic that gives the same results")
    return make(cast(Precision, (folder / "precision").read_text()))


def _offered() -> list[Precision]:
    if os.environ.get("DAMAGEMAP_PRECISION") == "float" or torch_device() != "cpu":
        return []
    flags = cpu_flags()
    return [precision for precision, needed in INSTRUCTIONS.items() if needed.intersection(flags)]

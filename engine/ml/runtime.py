"""Runs a converted network on the CPU, with OpenVINO."""

from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ..util.devices import cpu_fingerprint
from .arrays import split_rows


class OpenVinoRunner:
    """Shares the rows of a batch among the cores that this process may use."""

    def __init__(self, folder: Path, variable_length: bool, bfloat16: bool) -> None:
        self._folder, self._variable_length, self._bfloat16 = folder, variable_length, bfloat16
        self._lock = Lock()

    @cached_property
    def _queue(self) -> Any:
        """Compiled at the first call, since a cascade may never reach its later networks."""
        import openvino
        from filelock import FileLock

        options = {
            "PERFORMANCE_HINT": "THROUGHPUT",
            # CPUs with AMX, and ARM ones, would compute in 16 bits unasked.
            "INFERENCE_PRECISION_HINT": "bf16" if self._bfloat16 else "f32",
            # Several workers would all pin themselves to the same cores.
            "ENABLE_CPU_PINNING": False,
            "CACHE_DIR": str(self._folder / f"compiled-{cpu_fingerprint()}"),
        }
        with FileLock(f"{self._folder}.lock"):
            model = openvino.Core().compile_model(self._folder / "model.xml", "CPU", options)
        queue = openvino.AsyncInferQueue(model)
        queue.set_callback(_keep_outputs)
        return queue

    def __call__(self, inputs: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
        rows = len(inputs[0])
        with self._lock:
            count = min(rows, len(self._queue)) if self._variable_length else rows
            parts = split_rows(inputs, count)
            results: list[list[np.ndarray]] = [[] for _ in parts]
            for part, result in zip(parts, results, strict=True):
                self._queue.start_async(part, result)
            self._queue.wait_all()
        return tuple(np.concatenate(output) for output in zip(*results, strict=True))


def _keep_outputs(request: Any, result: list[np.ndarray]) -> None:
    result.extend(tensor.data.copy() for tensor in request.output_tensors)

"""Runs a torch network fast: on a GPU that agrees with the CPU, or converted once to OpenVINO."""

import logging
import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ..util.cache import cached
from ..util.devices import torch_device
from ..util.errors import DamagemapError, describe
from ..util.hashing import fingerprint_of
from .arrays import Arrays, as_tuple
from .conversion import Conversion, Int8
from .precision import Precision
from .runtime import OpenVinoRunner

Runner = Callable[[tuple[np.ndarray, ...]], tuple[np.ndarray, ...]]

CHECKED_ROWS = 4
# Relative error. The TensorFloat-32 arithmetic of NVIDIA's GPUs rounds to about a thousandth.
GPU_TOLERANCE = 0.01

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Network:
    """A function from numpy arrays to numpy arrays, in which each row is one subject.

    Making one costs nothing. Once it is in the cache, running it on a CPU imports no torch.
    """

    key: str
    """Names the cached copy, so it must change with the weights, the code and `int8`."""
    build: Callable[[], Any]
    """Makes the torch module, which takes tensors and returns a tensor or a tuple of them."""
    example: Arrays
    """An input of the right types and shapes."""
    int8: Int8 | None = None
    variable_length: bool = False
    """Whether the second axis of the inputs varies, as a text's tokens do."""
    precision: Precision = "float"
    """For a network without `int8`: what `at_fastest_precision` asks for."""

    def load(self) -> None:
        """Convert it now instead of at the first call."""
        _ = self._runner

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        """The module's first output."""
        return self.outputs(*inputs)[0]

    def outputs(self, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        """All the module's outputs, for one or more rows."""
        return self._runner(inputs)

    @cached_property
    def _runner(self) -> Runner:
        if (device := torch_device()) != "cpu":
            try:
                return self._checked_runner(device)
            except (DamagemapError, RuntimeError, TypeError) as error:
                log.warning("%s runs on the CPU, not on %s: %s", self.key, device, describe(error))
        conversion = Conversion(self.build, self.example, self.variable_length, self.int8)
        folder = conversion.folder(self.key, int8_weights=self.precision == "int8")
        return OpenVinoRunner(folder, self.variable_length, self.precision == "bfloat16")

    def _checked_runner(self, device: str) -> Runner:
        """Compared with the CPU once for each network, kind of GPU and version of torch."""
        import torch

        def check(_folder: Path) -> None:
            sample = next(iter(self.int8.batches())) if self.int8 else self.example
            inputs = tuple(array[:CHECKED_ROWS] for array in as_tuple(sample))
            expected = torch_runner(module, "cpu")(inputs)
            for found, wanted in zip(torch_runner(module, device)(inputs), expected, strict=True):
                if not np.linalg.norm(found - wanted) <= GPU_TOLERANCE * np.linalg.norm(wanted):
                    raise DamagemapError("its results there differ from the CPU's")

        module = self.build()
        is_nvidia = device.startswith("cuda") and torch.cuda.is_available()
        gpu = torch.cuda.get_device_name(device) if is_nvidia else platform.platform()
        cached(
            f"networks/{self.key}-checked-{fingerprint_of(device, gpu, version('torch'))}", check
        )
        return torch_runner(module, device)


def torch_runner(module: Any, device: str) -> Runner:
    import torch

    module = module.eval().to(device)

    def run(inputs: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
        with torch.inference_mode():
            outputs = module(*(torch.tensor(array, device=device) for array in inputs))
        return tuple(output.cpu().numpy() for output in as_tuple(outputs))

    return run

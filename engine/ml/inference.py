"""Runs a torch network fast: on a GPU that agrees with the CPU, or converted once to OpenVINO."""

import gc
import logging
import platform
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ..util.cache import cached
from ..util.devices import cpu_fingerprint, torch_device
from ..util.errors import DamagemapError, describe
from ..util.hashing import fingerprint_of

Arrays = np.ndarray | tuple[np.ndarray, ...]
Runner = Callable[[tuple[np.ndarray, ...]], tuple[np.ndarray, ...]]

CHECKED_ROWS = 4
# Relative error. The TensorFloat-32 arithmetic of NVIDIA's GPUs rounds to about a thousandth.
GPU_TOLERANCE = 0.01

log = logging.getLogger(__name__)

# OpenVINO and NNCF report usage over the network unless this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


@dataclass(frozen=True)
class Int8:
    """How to reduce a network to 8-bit arithmetic."""

    batches: Callable[[], Iterable[Arrays]]
    """Typical inputs, from which the range of each layer is measured."""
    transformer: bool = False
    smoothing: float = 0.95
    """SmoothQuant's alpha, for a transformer."""
    keep_float: tuple[str, ...] = ()
    """Regular expressions for the layers to leave alone, matched in their module paths."""
    sparse: bool = False
    """Whether every 8-bit layer follows a ReLU. Weights then keep their eighth bit."""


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

    def load(self) -> None:
        """Convert and compile now instead of at the first call."""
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
        precision = "int8" if self.int8 else "float"
        name = f"networks/{self.key}-{precision}-openvino{version('openvino')}"
        return _OpenVinoRunner(cached(name, self._convert), self.variable_length)

    def _checked_runner(self, device: str) -> Runner:
        """Compared with the CPU once for each network, kind of GPU and version of torch."""
        import torch

        def check(_folder: Path) -> None:
            sample = next(iter(self.int8.batches())) if self.int8 else self.example
            inputs = tuple(array[:CHECKED_ROWS] for array in _as_tuple(sample))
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

    def _convert(self, folder: Path) -> None:
        import openvino
        import torch

        log.info("Preparing %s for this computer, which happens once.", self.key)
        example = tuple(torch.tensor(array) for array in _as_tuple(self.example))
        leading = [-1, -1] if self.variable_length else [1]
        shapes = [openvino.PartialShape([*leading, *x.shape[len(leading) :]]) for x in example]
        module = self.build().eval()
        with torch.no_grad(), warnings.catch_warnings(action="ignore"), ExitStack() as cleanup:
            # OpenVINO silences the whole process's warnings, and leaves them so if it fails.
            cleanup.callback(logging.root.setLevel, logging.root.level)
            traced = example if self.variable_length else tuple(x[:1] for x in example)
            model = openvino.convert_model(module, example_input=traced, input=shapes)
        # Tracing leaves cycles that hold hundreds of megabytes.
        del module
        gc.collect()
        if self.int8:
            model = _quantize(model, self.int8, self.variable_length)
        openvino.save_model(model, folder / "model.xml", compress_to_fp16=False)


def torch_runner(module: Any, device: str) -> Runner:
    import torch

    module = module.eval().to(device)

    def run(inputs: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
        with torch.inference_mode():
            outputs = module(*(torch.tensor(array, device=device) for array in inputs))
        return tuple(output.cpu().numpy() for output in _as_tuple(outputs))

    return run


def _quantize(model: Any, int8: Int8, variable_length: bool) -> Any:
    # Importing NNCF makes torch warn that it found no CUDA, which is why we are here.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    import nncf

    batches = [_as_tuple(batch) for batch in int8.batches()]
    if not variable_length:
        batches = [row for batch in batches for row in _split(batch, len(batch[0]))]
    advanced = nncf.AdvancedQuantizationParameters(
        # Without VNNI, a CPU adds 8-bit products in 16 bits, where full-range weights saturate.
        # Seven-bit weights cannot, so every CPU gives the same results from one cached file.
        # Nor, in practice, do sparse inputs: it takes two neighbours both near their maximum.
        overflow_fix=nncf.OverflowFix.DISABLE if int8.sparse else nncf.OverflowFix.ENABLE,
        smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(
            convolution=int8.smoothing, matmul=int8.smoothing
        ),
    )
    nncf.set_log_level(logging.ERROR)
    # NNCF draws its progress on standard output, which may be carrying JSON or CSV.
    with redirect_stdout(sys.stderr):
        return nncf.quantize(
            model,
            nncf.Dataset(batches),
            subset_size=len(batches),
            model_type=nncf.ModelType.TRANSFORMER if int8.transformer else None,
            ignored_scope=nncf.IgnoredScope(patterns=[f".*{name}.*" for name in int8.keep_float]),
            advanced_parameters=advanced,
        )


class _OpenVinoRunner:
    """Shares the rows of a batch among the cores that this process may use."""

    def __init__(self, folder: Path, variable_length: bool) -> None:
        import openvino
        from filelock import FileLock

        options = {
            "PERFORMANCE_HINT": "THROUGHPUT",
            # CPUs with AMX, and ARM ones, would otherwise compute in 16 bits.
            "INFERENCE_PRECISION_HINT": "f32",
            # Several workers would all pin themselves to the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        with FileLock(f"{folder}.lock"):
            options["CACHE_DIR"] = str(_compiled_folder(folder))
            model = openvino.Core().compile_model(folder / "model.xml", "CPU", options)
        self._queue = openvino.AsyncInferQueue(model)
        self._queue.set_callback(_keep_outputs)
        self._variable_length = variable_length
        self._lock = Lock()

    def __call__(self, inputs: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
        rows = len(inputs[0])
        parts = _split(inputs, min(rows, len(self._queue)) if self._variable_length else rows)
        results: list[list[np.ndarray]] = [[] for _ in parts]
        with self._lock:
            for part, result in zip(parts, results, strict=True):
                self._queue.start_async(part, result)
            self._queue.wait_all()
        return tuple(np.concatenate(output) for output in zip(*results, strict=True))


def _compiled_folder(folder: Path) -> Path:
    """`compiled` belongs to the first kind of CPU that used it, and each other gets its own."""
    first, cpu = folder / "compiled.cpu", cpu_fingerprint()
    if not first.exists():
        first.write_text(cpu)
    return folder / ("compiled" if first.read_text() == cpu else f"compiled-{cpu}")


def _keep_outputs(request: Any, result: list[np.ndarray]) -> None:
    result.extend(tensor.data.copy() for tensor in request.output_tensors)


def _split(arrays: tuple[np.ndarray, ...], parts: int) -> list[tuple[np.ndarray, ...]]:
    return list(zip(*(np.array_split(array, parts) for array in arrays), strict=True))


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)

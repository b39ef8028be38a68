"""Converts a torch module to OpenVINO, and reduces it to 8 bits."""

import ctypes
import gc
import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from typing import Any

from ..util.cache import cached
from ..util.subprocesses import in_subprocess
from .arrays import Arrays, as_tuple, split_rows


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
class Conversion:
    build: Callable[[], Any]
    example: Arrays
    variable_length: bool
    int8: Int8 | None

    def folder(self, key: str, int8_weights: bool) -> Path:
        """Holds `model.xml`, which is made at the first call."""

        def fill(folder: Path) -> None:
            # As a list, the batches can be sent to another process even if a lambda made them.
            int8 = self.int8 and replace(self.int8, batches=list(self.int8.batches()).copy)
            save = partial(replace(self, int8=int8)._save, int8_weights)
            # Once imported, the converters hold a gigabyte for as long as the process lasts.
            (save if "torch" in sys.modules else in_subprocess(save))(folder)

        weights = "int8" if self.int8 else "int8-weights" if int8_weights else "float"
        name = f"networks/{key}-{weights}-openvino{version('openvino')}"
        return cached(name, fill, f"Converting the {key.partition('-')[0]} network")

    def _save(self, int8_weights: bool, folder: Path) -> None:
        import openvino

        model = _convert(self.build(), self.example, self.variable_length)
        _release_memory()
        if self.int8:
            model = _quantize(model, self.int8, self.variable_length)
        elif int8_weights:
            model = _compress_weights(model)
        openvino.save_model(model, folder / "model.xml", compress_to_fp16=False)


def _convert(module: Any, example: Arrays, variable_length: bool) -> Any:
    import openvino
    import torch

    tensors = tuple(torch.tensor(array) for array in as_tuple(example))
    leading = [-1, -1] if variable_length else [1]
    shapes = [openvino.PartialShape([*leading, *x.shape[len(leading) :]]) for x in tensors]
    with torch.no_grad(), warnings.catch_warnings(action="ignore"), ExitStack() as cleanup:
        # OpenVINO silences the whole process's warnings, and leaves them so if it fails.
        cleanup.callback(logging.root.setLevel, logging.root.level)
        traced = tensors if variable_length else tuple(x[:1] for x in tensors)
        return openvino.convert_model(module.eval(), example_input=traced, input=shapes)


def _quantize(model: Any, int8: Int8, variable_length: bool) -> Any:
    batches = [as_tuple(batch) for batch in int8.batches()]
    if not variable_length:
        batches = [row for batch in batches for row in split_rows(batch, len(batch[0]))]
    with _quiet_nncf() as nncf:
        advanced = nncf.AdvancedQuantizationParameters(
            # Without VNNI, a CPU adds 8-bit products in 16 bits, where full-range weights saturate.
            # Seven-bit weights cannot, so every CPU gives the same results from one cached file.
            # Nor, in practice, do sparse inputs: it takes two neighbours both near their maximum.
            overflow_fix=nncf.OverflowFix.DISABLE if int8.sparse else nncf.OverflowFix.ENABLE,
            smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(
                convolution=int8.smoothing, matmul=int8.smoothing
            ),
        )
        return nncf.quantize(
            model,
            nncf.Dataset(batches),
            subset_size=len(batches),
            model_type=nncf.ModelType.TRANSFORMER if int8.transformer else None,
            ignored_scope=nncf.IgnoredScope(patterns=[f".*{name}.*" for name in int8.keep_float]),
            advanced_parameters=advanced,
        )


def _compress_weights(model: Any) -> Any:
    """8-bit weights. With VNNI, OpenVINO then rounds each input too, by its own range."""
    with _quiet_nncf() as nncf:
        return nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_ASYM)


def _release_memory() -> None:
    """Tracing leaves cycles that hold hundreds of megabytes, and glibc keeps what is freed."""
    gc.collect()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)


@contextmanager
def _quiet_nncf() -> Iterator[Any]:
    # Importing NNCF makes torch warn that it found no CUDA, which is why we are here.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    # NNCF draws its own progress on standard output, which may be carrying JSON or CSV.
    with redirect_stdout(StringIO()):
        import nncf

        # `nncf.set_log_level` would also change the levels of handlers that others share.
        logging.getLogger("nncf").setLevel(logging.ERROR)
        yield nncf

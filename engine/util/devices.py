"""Which processor runs the networks, and the names that keep its results apart."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from .hashing import fingerprint_of

DEVICE_MARK = "@device="


@cache
def torch_device() -> str:
    """`DAMAGEMAP_DEVICE` if set, or else `cuda`, `mps` or `cpu`, whichever comes first."""
    if chosen := os.environ.get("DAMAGEMAP_DEVICE"):
        return chosen
    if not _has_gpu_driver():
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _has_gpu_driver() -> bool:
    """Asking torch would cost seconds on every computer that has none."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def stored_key(key: str) -> str:
    """Where this device keeps a photo's feature. An accelerator's floats are not a CPU's int8."""
    kind = torch_device().partition(":")[0]
    return key if kind == "cpu" else f"{key}{DEVICE_MARK}{kind}"


def own_key(stored: str) -> str | None:
    """The reverse of `stored_key`, or None for another device's feature."""
    key = stored.partition(DEVICE_MARK)[0]
    return key if stored_key(key) == stored else None


def cpu_fingerprint() -> str:
    """Follows the instruction sets, since virtual machines give unlike CPUs one name."""
    return fingerprint_of(platform.machine(), platform.processor(), sorted(cpu_flags()))


def cpu_flags() -> list[str]:
    """The CPU's instruction sets. Only Linux lists them."""
    lines = []
    with suppress(OSError):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line for line in lines if line.startswith(("flags", "Features"))), "").split()

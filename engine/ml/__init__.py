"""Runs and trains neural networks."""

import sys

import lazy_loader

# OpenVINO and NNCF report usage over the network unless this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from damagemap.engine import DamagemapError, Int8, Network
from damagemap.engine.ml import inference, read_checkpoint, runtime
from damagemap.engine.photos import calibration_pictures


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path))
    monkeypatch.setenv("DAMAGEMAP_DEVICE", "cpu")
    monkeypatch.setattr(inference, "torch_device", lambda: "cpu")


class Tokens(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.table = torch.nn.Embedding(50, 8)

    def forward(self, tokens, mask):
        return (self.table(tokens) * mask[..., None]).sum(dim=1), mask.sum(dim=1)


def bright_layer():
    layer = torch.nn.Conv2d(64, 16, 1, bias=False)
    torch.nn.init.ones_(layer.weight)
    return layer


def tokens(rows, length):
    chance = np.random.default_rng(rows)
    return chance.integers(50, size=(rows, length)), chance.integers(2, size=(rows, length))


def test_any_number_of_rows_and_tokens_gives_torch_results_in_order_from_many_threads():
    network = Network("tokens", Tokens, tokens(2, 5), variable_length=True)
    reference = inference.torch_runner(Tokens(), "cpu")
    batches = [tokens(rows, length) for rows, length in [(1, 1), (2, 9), (7, 3), (33, 20)]]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda batch: network.outputs(*batch), batches))
    for batch, (sums, counts) in zip(batches, results, strict=True):
        np.testing.assert_allclose(sums, reference(batch)[0], atol=1e-5)
        assert counts.tolist() == batch[1].sum(axis=1).tolist()


def test_a_failed_conversion_leaves_warnings_on(caplog):
    too_few_channels = np.ones((1, 3, 4, 4), np.float32)
    with pytest.raises(RuntimeError):
        Network("unfit", bright_layer, too_few_channels).load()

    logging.getLogger("damagemap").warning("still heard")

    assert "still heard" in caplog.text


def test_largest_inputs_times_largest_weights_do_not_saturate(capfd):
    # With full-range weights, a CPU without VNNI gives half of this sum.
    inputs = np.ones((3, 64, 4, 4), np.float32)
    inputs[:, :, 0, 0] = 0
    network = Network("bright", bright_layer, inputs, Int8(lambda: [inputs]))
    np.testing.assert_allclose(network(inputs), inputs[:, :16] * 64, rtol=0.02)
    assert capfd.readouterr().out == ""


WARM_START = """
import os, sys, numpy
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from damagemap.engine import Network
inputs = numpy.ones((3, 64, 4, 4), "float32")
network = Network("bright", None, inputs)
print(network(inputs).mean(), len(network._runner._queue))
print([name for name in ("torch", "nncf", "openvino_telemetry") if sys.modules.get(name)])
"""


def test_a_warm_start_has_no_torch_or_telemetry_and_keeps_to_its_cores():
    Network("bright", bright_layer, np.ones((1, 64, 4, 4), np.float32)).load()
    output = subprocess.check_output([sys.executable, "-c", WARM_START], text=True)
    mean, streams, imported = output.split()
    assert (mean, imported) == ("64.0", "[]")
    assert streams == "1" or not hasattr(os, "sched_setaffinity")


COLD_START = """
import sys, numpy
from damagemap.engine import Int8, Network
from layers import layer
inputs = numpy.ones((1, 64, 4, 4), "float32")
inputs[:, :, 0, 0] = 0
print(Network("cold", layer, inputs, Int8(lambda: [inputs]))(inputs).max())
print([name for name in ("torch", "nncf") if name in sys.modules])
"""
LAYERS = """
def layer():
    import torch
    layer = torch.nn.Conv2d(64, 16, 1, bias=False)
    torch.nn.init.ones_(layer.weight)
    return layer
"""


def test_a_cold_start_keeps_the_converters_and_their_logs_out_of_the_process(tmp_path):
    (tmp_path / "layers.py").write_text(LAYERS)
    command = [sys.executable, "-c", COLD_START]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    largest, imported = ended.stdout.split()
    assert (float(largest), imported, ended.stderr) == (pytest.approx(64, rel=0.02), "[]", "")


def test_a_network_is_compiled_only_when_it_is_called(tmp_path):
    Network("bright", bright_layer, np.ones((1, 64, 4, 4), np.float32)).load()
    assert list(tmp_path.rglob("*.xml")) and not list(tmp_path.rglob("*.blob"))


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_lower_precision_gives_nearly_the_results_of_floats(precision):
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.GELU(), torch.nn.Linear(64, 8))
    inputs = np.random.default_rng(0).normal(size=(4, 6, 64)).astype(np.float32)
    exact, lower = (
        Network("dense", lambda: module, inputs, variable_length=True, precision=each)(inputs)
        for each in ("float", precision)
    )
    np.testing.assert_allclose(lower, exact, atol=0.02)
    # A CPU without bfloat16 computes it in floats.
    assert precision == "bfloat16" or not np.array_equal(lower, exact)


@pytest.fixture
def gpu(monkeypatch):
    """A stand-in, which gives the CPU's results after `fault`."""
    gpu, run_on = SimpleNamespace(fault=lambda output: output, calls=[]), inference.torch_runner

    def runner(module, device):
        def run(inputs):
            gpu.calls.append(device)
            outputs = run_on(module, "cpu")(inputs)
            return outputs if device == "cpu" else tuple(map(gpu.fault, outputs))

        return run

    monkeypatch.setattr(inference, "torch_device", lambda: "mps")
    monkeypatch.setattr(inference, "torch_runner", runner)
    return gpu


def test_a_gpu_is_checked_once_and_then_runs_the_module_unconverted(tmp_path, gpu):
    inputs = np.ones((2, 64, 4, 4), np.float32)
    for _ in range(2):
        assert Network("bright", bright_layer, inputs)(inputs).mean() == 64
    assert gpu.calls == ["cpu", "mps", "mps", "mps"]
    assert not list(tmp_path.rglob("*.xml"))


def unsupported(_output):
    raise NotImplementedError("no such operator")


@pytest.mark.parametrize("fault", [lambda x: x * 1.05, lambda x: x * np.nan, unsupported])
def test_a_faulty_gpu_gives_way_to_the_cpu(gpu, caplog, fault):
    gpu.fault, inputs = fault, np.ones((2, 64, 4, 4), np.float32)
    assert Network("bright", bright_layer, inputs)(inputs).mean() == 64
    assert "bright runs on the CPU, not on mps" in caplog.text


def test_each_kind_of_cpu_compiles_for_itself(tmp_path, monkeypatch):
    for cpu in ("avx512", "avx2", "avx512"):
        monkeypatch.setattr(runtime, "cpu_fingerprint", lambda cpu=cpu: cpu)
        inputs = np.ones((1, 64, 4, 4), np.float32)
        Network("bright", bright_layer, inputs)(inputs)
    assert sorted(blob.parent.name for blob in tmp_path.rglob("*.blob")) == [
        "compiled-avx2",
        "compiled-avx512",
    ]


def test_calibration_pictures_are_varied_and_always_the_same():
    pictures = calibration_pictures(32, count=12)
    assert (pictures.shape, pictures.dtype) == ((12, 32, 32, 3), np.uint8)
    assert len(np.unique(pictures, axis=0)) == 12
    assert np.array_equal(pictures, calibration_pictures(32, count=12))


@pytest.mark.parametrize("content", [torch.nn.ReLU(), [1, 2], {"weight": "text"}])
def test_a_checkpoint_that_is_not_plain_tensors_is_refused(tmp_path, content):
    torch.save(content, tmp_path / "model.pth")
    with pytest.raises(DamagemapError, match=r"model\.pth is not a checkpoint"):
        read_checkpoint(tmp_path / "model.pth")


@pytest.mark.parametrize("name", ["model.pth", "model.safetensors"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"here is text"])
def test_a_failed_download_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DamagemapError, match="is not a checkpoint"):
        read_checkpoint(tmp_path / name)

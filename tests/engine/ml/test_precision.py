from types import SimpleNamespace

import numpy as np
import pytest

from damagemap.engine.ml import at_fastest_precision, precision

EXACT = np.linspace(-5, 5, 200)


@pytest.fixture
def cpu(tmp_path, monkeypatch):
    """A stand-in, on which each precision has a cost and an error."""
    cpu = SimpleNamespace(
        flags=["avx512_vnni", "amx_bf16"],
        costs={"float": 10, "int8": 6, "bfloat16": 3},
        errors={"float": 0, "int8": 0.05, "bfloat16": 0.05},
        clock=0,
    )

    def score(model):
        cpu.clock += cpu.costs[model]
        return EXACT + cpu.errors[model]

    cpu.choose = lambda: at_fastest_precision("toy", str, score, tolerance=0.1)
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path))
    monkeypatch.delenv("DAMAGEMAP_PRECISION", raising=False)
    monkeypatch.setattr(precision, "torch_device", lambda: "cpu")
    monkeypatch.setattr(precision, "cpu_flags", lambda: cpu.flags)
    monkeypatch.setattr(precision, "cpu_fingerprint", lambda: "-".join(cpu.flags))
    monkeypatch.setattr(precision, "process_time", lambda: cpu.clock)
    return cpu


def test_each_kind_of_cpu_is_tried_once_with_what_it_has(cpu):
    assert cpu.choose() == "bfloat16"
    spent = cpu.clock
    assert (cpu.choose(), cpu.clock) == ("bfloat16", spent)
    cpu.flags = ["avx2"]
    assert (cpu.choose(), cpu.clock) == ("float", spent)
    cpu.flags = ["avx2", "avx_vnni"]
    assert cpu.choose() == "int8"


@pytest.mark.parametrize("error", [0.2, 0.2 * (EXACT > 4.8), np.where(EXACT == 5, np.nan, 0)])
def test_a_precision_whose_scores_move_is_refused(cpu, error):
    cpu.errors["bfloat16"] = error
    assert cpu.choose() == "int8"


def test_one_that_fails_or_gains_little_is_refused(cpu, caplog):
    del cpu.errors["bfloat16"]
    cpu.costs["int8"] = 9
    assert cpu.choose() == "float"
    assert "toy does not run in bfloat16" in caplog.text


def test_floats_can_be_demanded(cpu, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_PRECISION", "float")
    assert cpu.choose() == "float"

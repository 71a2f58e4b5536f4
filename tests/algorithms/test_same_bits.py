"""One seed gives the same weights and logs on every x86-64 processor with AVX2 and FMA."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from aerial.algorithms.machine import describe_machine
from aerial.algorithms.mixers import QmixMixer
from aerial.algorithms.portability import audited, carry_over, is_portable_machine
from aerial.algorithms.run import train
from aerial.experiment.registry import ROUNDING_VERSION
from aerial.experiment.run_folder import read_record
from tests.algorithms import digests
from tests.algorithms.runs import stop_at, tiny

pytestmark = pytest.mark.skipif(not is_portable_machine(), reason="needs Linux with AVX2 and FMA")

HERE = describe_machine("cpu")["processor"]
# Libraries that training must not use at all are forced further down, which shows even without AVX-512.
FORCED_DOWN = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "MKL_CBWR": "COMPATIBLE",
    "ONEDNN_MAX_CPU_ISA": "SSE41",
    "OPENBLAS_CORETYPE": "Nehalem",
    "NPY_DISABLE_CPU_FEATURES": " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", [])),
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX2,-FMA,-FMA4",
}


@pytest.mark.parametrize("case", digests.CASES)
def test_a_short_run_gives_its_recorded_bits(case):
    digest, machine_bound = digests.run_case(case)
    assert machine_bound == {}
    assert {"versions": digests.versions(case), "digest": digest} == digests.stored().get(case), (
        digests.ADVICE
    )


@pytest.mark.slow
def test_so_does_each_with_every_library_forced_down():
    command = [sys.executable, "-m", "tests.algorithms.digests", "--check"]
    done = subprocess.run(
        command, env=os.environ | FORCED_DOWN, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.stdout == f"{len(digests.CASES)} of {len(digests.CASES)} digests match\n", done.stderr


@pytest.mark.skipif(not shutil.which("nm"), reason="needs binutils")
def test_torch_has_no_avx512_kernel_for_the_sums_that_training_takes_from_it():
    """A processor without AVX-512 would never show such a kernel in a digest."""
    library = Path(torch.__file__).parent / "lib" / "libtorch_cpu.so"
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--no-sort", library], text=True)
    loaded = ctypes.CDLL(library)
    has_own = {
        name: bool(ctypes.c_void_p.in_dll(loaded, symbol))
        for symbol, name in re.findall(r" (\w+\d(\w+?)(?:_stub)?_DECLARE_DISPATCH_typeE+6AVX512E)\n", symbols)
    }
    assert has_own["exp"]
    one_kernel = """add addcdiv addcmul arange cumprod cumsum index_put leaky_relu leaky_relu_backward mean
        mse_backward LayerNormKernel LayerNormBackwardKernel scatter_add sum uniform"""
    assert [name for name in one_kernel.split() if has_own[name]] == []


@pytest.mark.parametrize(
    ("work", "named"),
    [
        (lambda x: x @ x, "mm"),
        (lambda x: x.softmax(0), "softmax"),
        (lambda x: x.sqrt(), "sqrt"),
        (lambda x: x**1.5, "pow"),
        (lambda x: x + torch.randn(3), "randn"),
        (lambda x: (x.square() / 3).T[1:].relu().mean(0), None),
    ],
)
def test_the_audit_names_what_leaves_the_portable_set(work, named):
    found = {}
    with audited(found, "cpu"):
        work(torch.ones(3, 3, requires_grad=True)).sum().backward()
    assert found == ({HERE: [f"torch's {named}"]} if named else {})


def test_a_run_says_that_its_module_binds_it_to_the_processor_even_after_resuming(tmp_path, monkeypatch):
    usual = QmixMixer.forward
    with monkeypatch.context() as patch:
        patch.setattr(QmixMixer, "forward", lambda *arguments: usual(*arguments).tanh())
        stop_at(30, tiny(), tmp_path)
    train(tiny(), tmp_path)
    record = read_record(tmp_path)
    assert (record.rounding, record.machine_bound) == (ROUNDING_VERSION, {HERE: ["torch's tanh"]})


def test_a_bound_run_that_moves_is_bound_to_both_processors():
    found = {"x86_64 other": ["torch's tanh"]}
    carry_over(found, "cpu")
    assert found == {"x86_64 other": ["torch's tanh"], HERE: ["torch's tanh"]}


def test_a_run_resumed_under_another_rounding_has_none(tmp_path, monkeypatch):
    stop_at(30, tiny(), tmp_path)
    monkeypatch.setattr("aerial.algorithms.run.ROUNDING_VERSION", ROUNDING_VERSION + 1)
    train(tiny(), tmp_path)
    assert read_record(tmp_path).rounding == 0

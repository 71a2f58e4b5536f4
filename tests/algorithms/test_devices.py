import copy

import numpy as np
import pytest
import torch

from aerial.algorithms.kernels.bridge import backward_in_place
from aerial.algorithms.kernels.gru import packed_gru
from aerial.algorithms.learner import build_learner
from aerial.algorithms.run import train
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.run_folder import read_record
from aerial.experiment.settings import RunSettings
from tests.algorithms.golden_files import NAMES, SPEC, episodes_of, load
from tests.algorithms.runs import log_of, result_of, stop_at, tiny
from tests.algorithms.test_capture import Branching, with_mixer

needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def learner_on(device, algorithm):
    learner = build_learner(RunSettings(algorithm=algorithm, env="3m"), SPEC, device)
    return learner, episodes_of(load("qmix"), learner.uses_state)


@pytest.mark.filterwarnings("ignore:.*meta parameter")
@pytest.mark.parametrize("algorithm", NAMES)
def test_a_loss_stays_on_its_device(algorithm):
    """torch's `meta` device holds no numbers, but refuses CPU tensors as a GPU does."""
    learner, episodes = learner_on("meta", algorithm)
    loss = learner.loss(learner.pack(episodes))
    backward_in_place(loss)
    assert all(
        tensor.is_meta for tensor in [loss, learner.optimiser.gradient, *learner.state_dict().values()]
    )


@needs_a_gpu
@pytest.mark.parametrize("width", [3, 64, 70, 128, 130])
def test_the_fused_gru_equals_torchs_in_double_precision(width):
    torch.manual_seed(width)
    sizes, cell = np.array([7, 7, 6, 4, 4, 4, 2, 1, 1]), torch.nn.GRUCell(11, width)
    x, direction = 3 * torch.randn(sizes.sum(), 5, 11), torch.randn(sizes.sum(), 5, width)
    results = []
    for place in (torch.float64, "cuda"):
        moved, inputs = copy.deepcopy(cell).to(place), x.to(place).requires_grad_()
        hidden = packed_gru(moved, inputs, sizes)
        results.append(
            [hidden, *torch.autograd.grad(hidden, [inputs, *moved.parameters()], direction.to(place))]
        )
    for exact, ours in zip(*results, strict=True):
        assert (ours.cpu() - exact).norm() <= 1e-5 * exact.norm()


@needs_a_gpu
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_gpu_learns_what_the_cpu_does(algorithm):
    (on_cpu, episodes), (on_gpu, _) = learner_on("cpu", algorithm), learner_on("cuda", algorithm)
    for _ in range(3):
        np.testing.assert_allclose(on_gpu.update(episodes), on_cpu.update(episodes), rtol=1e-3)


@needs_a_gpu
@pytest.mark.parametrize("env", ["dec_tiger", "3m"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_gpu_run_is_captured_starts_like_the_cpus_and_resumes_exactly(algorithm, env, tmp_path, capsys):
    settings = tiny(algorithm, env)
    for device in ("cpu", "cuda"):
        train(settings, tmp_path / device, device)
    assert read_record(tmp_path / "cuda").machine["device"].startswith("cuda")
    on_cpu, on_gpu = (log_of(tmp_path / device, "training.csv")[0] for device in ("cpu", "cuda"))
    assert on_gpu["return"] == on_cpu["return"]
    assert float(on_gpu["loss"]) == pytest.approx(float(on_cpu["loss"]), rel=1e-3)
    stop_at(settings.steps * 0.6, settings, tmp_path / "stopped", device="cuda")
    train(settings, tmp_path / "stopped", device="cuda")
    assert result_of(tmp_path / "stopped") == result_of(tmp_path / "cuda")
    assert "slower" not in capsys.readouterr().err


@needs_a_gpu
@pytest.mark.parametrize("devices", [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_run_resumes_on_the_other_device(devices, tmp_path):
    settings = tiny(env="3m")
    train(settings, tmp_path / "whole")
    stop_at(150, settings, tmp_path / "moved", device=devices[0])
    train(settings, tmp_path / "moved", devices[1])
    whole, moved = (log_of(tmp_path / name, "training.csv") for name in ("whole", "moved"))
    assert [float(row["loss"]) for row in moved] == pytest.approx(
        [float(row["loss"]) for row in whole], rel=1e-2
    )


@needs_a_gpu
def test_a_module_that_cannot_be_captured_still_trains(tmp_path, monkeypatch, capsys):
    with_mixer(monkeypatch, Branching)
    for device in ("cpu", "cuda"):
        train(tiny(env="3m"), tmp_path / device, device)
    assert "qmix trains without CUDA graphs" in capsys.readouterr().err
    on_cpu, on_gpu = (
        float(log_of(tmp_path / device, "training.csv")[0]["loss"]) for device in ("cpu", "cuda")
    )
    assert on_gpu == pytest.approx(on_cpu, rel=1e-3)

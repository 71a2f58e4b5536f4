import os

import numpy as np
import pytest
import torch
from torch import nn

from aerial.algorithms.evaluation import evaluate
from aerial.algorithms.networks import Agent
from aerial.algorithms.old_torch_file import load_old_torch_file
from aerial.algorithms.pymarl_agent import load_pymarl_agent, save_pymarl_agent
from aerial.algorithms.trained_policy import play
from aerial.envs import env_spec, make_batch
from aerial.envs.errors import UserError
from aerial.experiment.settings import resolve
from tests.algorithms.own_networks import Tanh
from tests.algorithms.pymarl_network import PymarlNetwork
from tests.envs.battle.recordings import SMAC

SPEC = env_spec("3m")
SEEDS = np.arange(3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.th"


def outcome_of(agent):
    outcome = evaluate(agent, make_batch("3m", 3), SEEDS)
    return outcome.mean_return, outcome.length


@pytest.mark.parametrize(
    ("last_action", "agent_id", "unread"),
    [
        (True, True, ""),
        (False, True, "last action"),
        (True, False, "id"),
        (False, False, "last action and id"),
    ],
)
def test_a_network_plays_as_in_pymarl(path, last_action, agent_id, unread):
    network = PymarlNetwork("3m", last_action, agent_id)
    torch.save(network.state_dict(), path)
    agent, said = load_pymarl_agent(path, "3m")
    assert said == unread
    assert outcome_of(agent) == pytest.approx(network.play(SEEDS))


def test_our_policy_plays_alike_in_pymarl_and_may_be_written_again(path):
    torch.manual_seed(1)
    agent, network = Agent(SPEC, 24), PymarlNetwork("3m")
    nn.init.normal_(agent.output.weight)
    save_pymarl_agent(path, Agent(SPEC, 8), SPEC)
    save_pymarl_agent(path, agent, SPEC)
    network.load_state_dict(torch.load(path, weights_only=False))
    assert network.play(SEEDS) == pytest.approx(outcome_of(agent))
    assert outcome_of(load_pymarl_agent(path, "3m")[0]) == outcome_of(agent)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_the_format_before_torch_1_6_gives_back_what_was_saved(path, dtype):
    whole = torch.randn(6, 7).to(dtype)
    saved = {
        "whole": whole,
        "view": whole[1:5:2, 3:].T,
        "own": nn.Parameter(-whole),
        "count": torch.tensor(3),
    }
    torch.save(saved, path, _use_new_zipfile_serialization=False)
    torch.testing.assert_close(load_old_torch_file(path.read_bytes()), saved, rtol=0, atol=0)


def test_another_network_is_not_written_as_pymarls(path):
    with pytest.raises(UserError, match="Tanh is not the stock network"):
        save_pymarl_agent(path, Tanh(SPEC, 8), SPEC)
    assert not path.exists()


def test_someone_elses_agent_is_not_replaced(path):
    torch.save(PymarlNetwork("3m").state_dict(), path, _use_new_zipfile_serialization=False)
    theirs = path.read_bytes()
    with pytest.raises(UserError, match="is not an agent file that aerial made"):
        save_pymarl_agent(path, Agent(SPEC, 8), SPEC)
    assert path.read_bytes() == theirs


@pytest.mark.parametrize("is_zip", [True, False])
def test_loading_runs_no_code(path, is_zip):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(path.with_name("ran")),)

    torch.save({"fc1.weight": MakesFolder()}, path, _use_new_zipfile_serialization=is_zip)
    with pytest.raises(UserError, match="holds more than weights"):
        load_pymarl_agent(path, "3m")
    assert not path.with_name("ran").exists()


@pytest.mark.parametrize("is_zip", [True, False])
def test_a_file_that_is_cut_short_is_called_damaged(path, is_zip):
    torch.save(PymarlNetwork("3m").state_dict(), path, _use_new_zipfile_serialization=is_zip)
    whole = path.read_bytes()
    for length in [0, *np.random.default_rng(0).integers(len(whole), size=20), 10, 200, len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(UserError, match="is damaged"):
            load_pymarl_agent(path, "3m")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: PymarlNetwork("2s3z").state_dict(), "where 3m has 42 and 9: it fits 2s3z"),
        (lambda weights: weights | {"layer_norm.weight": torch.ones(3)}, "has layer_norm.weight"),
        (lambda weights: dict(list(weights.items())[:-1]), "lacks fc2.bias"),
        (lambda weights: weights | {"fc2.bias": torch.full((9,), torch.nan)}, "not finite"),
        (lambda weights: weights | {"fc2.bias": torch.ones(1)}, r"fc2.bias of shape \[1\]"),
        (lambda weights: weights | {"fc2.bias": "text"}, "not a layer's weights"),
        (lambda weights: list(weights.values()), "holds a list"),
    ],
)
def test_weights_that_do_not_fit_are_refused_with_the_cause(path, change, cause):
    torch.save(change(dict(PymarlNetwork("3m").state_dict())), path)
    with pytest.raises(UserError, match=cause):
        load_pymarl_agent(path, "3m")


@pytest.mark.skipif(not (SMAC / "networks").exists(), reason="needs networks from the real game")
def test_a_network_that_wins_in_the_real_game_wins_here(path):
    with np.load(SMAC / "networks" / "8m-0.npz") as arrays:
        torch.save({name: torch.from_numpy(array) for name, array in arrays.items()}, path)
    agent, _ = load_pymarl_agent(path, "8m")
    assert play(agent, resolve({"algorithm": "qmix", "env": "8m"}), 32).win_rate > 0.7

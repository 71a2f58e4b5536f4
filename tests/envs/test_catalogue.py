import subprocess
import sys

import numpy as np
import pytest

from aerial.envs import env_spec, make_batch
from aerial.envs.battle import Battles
from aerial.envs.errors import UserError


def test_names_and_sizes_are_known_without_numba():
    script = "import sys, aerial.envs as e; e.env_spec(e.ENV_NAMES[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "torch", "pettingzoo", "smac"} & set(modules)


def test_names_may_be_typed_loosely():
    assert env_spec("Dec-Tiger").episode_limit == 4
    assert make_batch("3S5Z", 1, "SIM").spec == env_spec("3s5z")


def test_without_phi_and_k_it_is_plain_smac():
    assert type(make_batch("3m", 1, phi=0.0, k=0)) is Battles


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"env": "3s5y"}, "unknown environment '3s5y': did you mean '3s5z'"),
        ({"backend": "real"}, "unknown backend 'real'"),
        ({"phi": 15}, "phi is a chance, at least 0 and below 1, not 15"),
        ({"phi": float("nan")}, "phi is a chance"),
        ({"phi": "0.1"}, "phi is a chance"),
        ({"k": 60}, "k must be a whole number from 0 to 59 on 3m, not 60"),
        ({"k": -1}, "k must be"),
        ({"k": 2.5}, "k must be"),
        ({"env": "dec_tiger", "phi": 0.1}, "SMAC maps only"),
        ({"env": "dec_tiger", "backend": "sc2"}, "SMAC maps only"),
        ({"backend": "sc2", "size": 2}, "one episode at a time"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(UserError, match=message):
        make_batch(**{"env": "3m", "size": 1} | arguments)


@pytest.mark.parametrize(("env", "k"), [("dec_tiger", 0), ("3m", 0), ("3m", 2)])
@pytest.mark.parametrize("arguments", [[np.arange(1)], [np.arange(2), np.ones(1, bool)], [[0, 1]]])
def test_a_reset_needs_an_array_entry_for_each_episode(env, k, arguments):
    with pytest.raises(UserError, match="for each of 2 episodes"):
        make_batch(env, 2, k=k).reset(*arguments)

import pickle

import numpy as np
import pytest

from aerial.envs import make_pettingzoo
from aerial.envs.errors import UserError

checks = pytest.importorskip("pettingzoo.test")
conversions = pytest.importorskip("pettingzoo.utils.conversions")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arguments", [("3m",), ("3s5z", 0.15, 10), ("2c_vs_64zg", 0.2, 15)])
def test_pettingzoos_own_parallel_checks(arguments):
    checks.parallel_api_test(make_pettingzoo(*arguments))
    checks.parallel_seed_test(lambda: make_pettingzoo(*arguments))


@pytest.mark.filterwarnings("ignore::UserWarning")  # Advice, such as on the all-zero view of a dead agent.
def test_pettingzoos_own_checks_after_conversion_to_turns():
    def make():
        return conversions.parallel_to_aec(make_pettingzoo("3m", phi=0.15, k=5))

    checks.api_test(make(), num_cycles=100)
    checks.seed_test(make, num_cycles=100)


def last_step(env, choose):
    observations, _ = env.reset(seed=0)
    while env.agents:
        result = env.step({agent: choose(observations[agent]["action_mask"]) for agent in env.agents})
        observations = result[0]
        assert all(env.observation_space(agent).contains(seen) for agent, seen in observations.items())
        assert env.state_space.contains(env.state())
    return [list(by_agent.values()) for by_agent in result]


@pytest.mark.parametrize("copied", [False, True])
def test_a_defeat_terminates_and_a_timeout_truncates(copied):
    env = make_pettingzoo("3s_vs_3z")
    if copied:  # As wrappers that vectorise an environment do.
        env = pickle.loads(pickle.dumps(env))
    _, _, terminated, truncated, infos = last_step(env, lambda mask: mask.argmax())
    assert (terminated, truncated, infos[0]["dead_allies"]) == ([True] * 3, [False] * 3, 3)
    assert list(infos[0]) == ["battle_won", "dead_allies", "dead_enemies"]
    _, _, terminated, truncated, _ = last_step(env, lambda mask: 2 if mask[2] else 1)
    assert (terminated, truncated) == ([False] * 3, [True] * 3)


def test_a_missing_action_is_named():
    env = make_pettingzoo("3m")
    env.reset()
    with pytest.raises(UserError, match="no action for agent_1"):
        env.step({"agent_0": 1, "agent_2": 1})


def test_only_a_seed_makes_two_environments_play_the_same_battle():
    def start(made_with=None, reset_with=None):
        env = make_pettingzoo("3m", k=10, **made_with or {})
        env.reset(seed=reset_with)
        return env.state().tolist()

    assert start() != start()
    assert start({"seed": 3}) == start({"seed": 3}) == start(reset_with=3)


def test_samples_are_spread_evenly_over_the_actions_that_are_available():
    env = make_pettingzoo("3m", k=10)
    observations, _ = env.reset(seed=0)
    space, mask = env.action_space("agent_0"), observations["agent_0"]["action_mask"]
    space.seed(0)

    def shares(*given):
        return np.bincount([space.sample(*given) for _ in range(4000)], minlength=space.n) / 4000

    even = mask / mask.sum()
    mask[:] = [1, 0, 0, 0, 0, 0, 0, 0, 1]  # The caller's copy.
    assert shares() == pytest.approx(even, rel=0.15)
    assert shares(mask) == pytest.approx(mask / 2, rel=0.15)
    assert space.contains(space.sample())


def test_unusual_masks_are_treated_as_gymnasium_treats_them():
    env = make_pettingzoo("3m")
    env.reset(seed=0)
    space = env.action_space("agent_0")
    assert space.sample(np.zeros(9, np.int8)) == 0
    assert space.sample(probability=np.eye(9)[8]) == 8
    for mask in (np.full(9, -1, np.int8), np.ones(8, np.int8), np.ones(9), [1] * 9):
        with pytest.raises((AssertionError, TypeError, ValueError)):
            space.sample(mask)

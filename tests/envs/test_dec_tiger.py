import itertools

import numpy as np
import pytest

from aerial.envs import make_batch
from aerial.envs.dec_tiger import LISTEN, OBSERVATION_HISTORIES, OPEN_LEFT, OPEN_RIGHT, exact_outcome
from aerial.envs.dec_tiger_solver import solve
from aerial.envs.errors import UserError
from tests.envs.play import record_episode

SIDES = OBSERVATION_HISTORIES.argmax(axis=-1)


def outcome_of(table):
    return exact_outcome(table[:, None, :, 0], table[None, :, :, 1])


def table_of(policy):
    """`policy(agent, sides seen so far)` in the form that `outcome_of` takes."""
    return np.array([[[policy(i, tuple(seen[: t + 1])) for i in (0, 1)] for t in range(4)] for seen in SIDES])


def letters(sides):
    return "".join("LR"[side] for side in sides)


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ((LISTEN, LISTEN), (-8, 4)),
        ((OPEN_LEFT, OPEN_LEFT), (-15, 1)),
        ((OPEN_LEFT, OPEN_RIGHT), (-100, 1)),
        ((LISTEN, OPEN_RIGHT), (-46, 1)),
    ],
)
def test_constant_policies(actions, expected):
    assert outcome_of(table_of(lambda agent, seen: actions[agent])) == pytest.approx(expected)


def test_listening_once_and_then_opening_the_other_door():
    table = table_of(lambda agent, seen: LISTEN if len(seen) == 1 else 1 - seen[1])
    value = -2 + 0.85**2 * 20 - 0.15**2 * 50 - 2 * 0.85 * 0.15 * 100
    assert outcome_of(table) == pytest.approx((value, 2))


@pytest.mark.parametrize("seed", range(3))
def test_played_episodes_average_to_the_exact_outcome(seed):
    rng, size = np.random.default_rng(seed), 200_000
    by_history = rng.choice(3, (2, 32), p=[0.12, 0.12, 0.76])  # A history is a 1 followed by its sides.
    batch = make_batch("dec_tiger", size)
    batch.reset(np.arange(size))
    history, returns, lengths = np.ones((size, 2), int), np.zeros(size), np.zeros(size)
    while not batch.done.all():
        history = 2 * history + batch.obs.argmax(axis=-1)
        lengths += ~batch.done
        batch.step(by_history[[0, 1], history].copy())
        returns += batch.reward
    exact = outcome_of(table_of(lambda i, seen: by_history[i, int("1" + "".join(map(str, seen)), 2)]))
    for played, expected in zip((returns, lengths), exact, strict=True):
        assert played.mean() == pytest.approx(expected, abs=4 * played.std() / size**0.5 + 1e-9)


@pytest.mark.parametrize(("action", "accuracy"), [(None, 0.5), (LISTEN, 0.85), (OPEN_LEFT, 0.5)])
def test_only_listening_tells_the_side_and_each_agent_hears_on_its_own(action, accuracy):
    batch = make_batch("dec_tiger", 50_000)
    batch.reset(np.arange(batch.size))
    if action is not None:
        batch.step(np.full((batch.size, 2), action))
    correct = (batch.obs == batch.state[:, None]).all(axis=-1)
    assert (batch.obs.sum(axis=-1) == 1).all()
    assert batch.state.mean(axis=0) == pytest.approx(0.5, abs=0.01)
    assert correct.mean(axis=0) == pytest.approx(accuracy, abs=0.01)
    assert correct.all(axis=1).mean() == pytest.approx(accuracy**2, abs=0.01)


def test_an_episode_does_not_depend_on_its_slot():
    alone, among_others = make_batch("dec_tiger", 1), make_batch("dec_tiger", 3)
    for seed in (0, 1, 2**63 - 1):
        assert record_episode(alone, 0, [seed]) == record_episode(among_others, 2, [5, 6, seed])


@pytest.mark.parametrize("actions", [[[3, 0]], [[0, -1]], [[0, 0, 0]]])
def test_an_action_that_does_not_exist_is_refused(actions):
    batch = make_batch("dec_tiger", 1)
    batch.reset(np.array([0]))
    with pytest.raises(UserError, match=r"two actions from 0 to 2|shape \(1, 2\)"):
        batch.step(np.array(actions))
    assert not batch.done[0]


@pytest.mark.parametrize(
    ("classic", "optima"),
    [(False, [-2, -4, 5.190812, 7.432580]), (True, [-2, -4, 5.190812, 4.802755, 7.026451])],
)
def test_the_solver_finds_the_known_optima(classic, optima):
    values = [solve(horizon, classic).value for horizon in range(1, len(optima) + 1)]
    assert values == pytest.approx(optima, abs=1e-6)


@pytest.mark.parametrize("classic", [False, True])
def test_the_solved_policy_earns_its_value(classic):
    """The classic optimum opens only at the last step, so the paper's ending does not change its value."""
    solution = solve(4, classic)
    table = table_of(lambda agent, seen: solution.policies[agent].get(letters(seen[1:]), LISTEN))
    assert outcome_of(table)[0] == pytest.approx(solution.value)


def test_a_longer_horizon_never_hurts_once_the_best_policy_ends_by_itself():
    values = [solve(horizon).value for horizon in range(4, 11)]
    assert all(later >= earlier - 1e-9 for earlier, later in itertools.pairwise(values))


def test_the_policy_is_described_in_words():
    lines = solve(4, classic=True).describe().splitlines()
    assert "  step 4: open left if it heard RRR; open right if it heard LLL; otherwise listen" in lines
    assert lines[-1].endswith(" 4.802755")


@pytest.mark.parametrize(("horizon", "classic"), [(0, False), (11, False), (6, True)])
def test_a_horizon_past_the_limit_is_refused(horizon, classic):
    with pytest.raises(UserError, match=f"from 1 to 10 .5 for the classic problem., not {horizon}"):
        solve(horizon, classic)

import copy
import multiprocessing

import numpy as np
import pytest
import torch
import yaml

from aerial.envs import make_smac
from aerial.envs.errors import UserError
from tests.envs.play import aggressive_actions, random_actions

PYMARL_ARGUMENTS = yaml.safe_load("""
{continuing_episode: False, difficulty: "7", game_version: null, map_name: 3m, move_amount: 2,
 obs_all_health: True, obs_instead_of_state: False, obs_last_action: False, obs_own_health: True,
 obs_pathing_grid: False, obs_terrain_height: False, obs_timestep_number: False, reward_death_value: 10,
 reward_defeat: 0, reward_negative_scale: 0.5, reward_only_positive: True, reward_scale: True,
 reward_scale_rate: 20, reward_sparse: False, reward_win: 200, replay_dir: "", replay_prefix: "",
 state_last_action: True, state_timestep_number: False, step_mul: 8, seed: null, heuristic_ai: False,
 heuristic_rest: False, debug: False}
""")


def flee(available, rng):
    """North, where enemies on their way west never see the agents; then stop."""
    return [2 if mask[2] else 1 for mask in available]


def play(env, policy=random_actions, convert=np.array):
    rng = np.random.default_rng(0)
    env.reset()
    steps, done = [], False
    while not done:
        reward, done, info = env.step(convert(policy(env.get_avail_actions(), rng)))
        steps.append((reward, info, np.array(env.get_obs()).tolist()))
    return steps


def test_it_takes_pymarls_arguments_and_answers_like_smac():
    env = make_smac(**PYMARL_ARGUMENTS)
    assert env.get_env_info() == {
        "state_shape": 48,
        "obs_shape": 30,
        "n_actions": 9,
        "n_agents": 3,
        "episode_limit": 60,
        "agent_features": ["health", "energy/cooldown", "rel_x", "rel_y"],
        "enemy_features": ["health", "rel_x", "rel_y"],
    }
    obs, state = env.reset()
    assert (np.shape(obs), state.shape, state.dtype) == ((3, 30), (48,), np.float32)
    assert env.get_avail_actions() == [[0, 1, 1, 1, 1, 1, 0, 0, 0]] * 3
    assert env.get_avail_agent_actions(2) == [0, 1, 1, 1, 1, 1, 0, 0, 0]
    assert env.step([1, 1, 1]) == (0.0, False, {"battle_won": False, "dead_allies": 0, "dead_enemies": 0})


def test_stats_count_the_battles_and_a_win_on_3m_pays_20():
    env = make_smac("3m", seed=0)
    assert env.get_stats()["win_rate"] == 0
    episodes = [play(env, aggressive_actions) for _ in range(30)]
    won = [episode for episode in episodes if episode[-1][1]["battle_won"]]
    assert won and [sum(step[0] for step in episode) for episode in won] == pytest.approx([20] * len(won))
    stats = env.get_stats()
    assert (stats["battles_game"], stats["battles_won"], stats["win_rate"]) == (30, len(won), len(won) / 30)


@pytest.mark.parametrize("continuing", [False, True])
def test_a_timeout_is_flagged_only_for_a_continuing_episode(continuing):
    env = make_smac("3s_vs_3z", seed=0, continuing_episode=continuing)
    steps = play(env, flee)
    assert (len(steps), env.get_stats()["timeouts"]) == (150, 1)
    assert steps[-1][1].get("episode_limit", False) == continuing


@pytest.mark.parametrize(
    "convert", [list, torch.tensor, lambda a: list(torch.tensor(a)), lambda a: torch.tensor(a)[:, None]]
)
def test_actions_may_come_in_any_usual_form(convert):
    assert play(make_smac("3m", seed=0), convert=convert) == play(make_smac("3m", seed=0))


def test_observations_are_stable_copies():
    env = make_smac("3m", phi=0.5, k=3, seed=0)
    obs, state = env.reset()
    kept = copy.deepcopy((obs, state))
    for _ in range(10):
        np.testing.assert_equal([env.get_obs_agent(agent) for agent in range(3)], obs)
    env.step([1, 1, 1])
    np.testing.assert_equal((obs, state), kept)


def test_the_state_options():
    full, short, joint = envs = [
        make_smac("3m", seed=0, **options)
        for options in ({}, {"state_last_action": False}, {"obs_instead_of_state": True})
    ]
    for env in envs:
        play(env)
    assert [env.get_state_size() for env in envs] == [48, 21, 90]
    np.testing.assert_equal(short.get_state(), full.get_state()[:21])
    np.testing.assert_equal(joint.get_state(), np.concatenate(full.get_obs()))


def test_the_seed_fixes_the_sequence_of_episodes():
    env = make_smac("3m", phi=0.15, k=10, seed=4)
    first = play(env)
    assert first == play(make_smac("3m", phi=0.15, k=10, seed=4)) != play(env)
    env.seed(4)
    assert (env.seed(), play(env)) == (4, first)


def test_phi_and_k_may_have_the_authors_names():
    theirs = make_smac("3m", seed=0, failure_obs_prob=0.15, randomize_initial_state=10)
    assert play(theirs) == play(make_smac("3m", phi=0.15, k=10, seed=0))


def start(env):
    return tuple(env.reset()[1].tolist())


def starts_in_three_workers(env):
    context = multiprocessing.get_context("fork")
    starts = context.SimpleQueue()
    for _ in range(3):
        worker = context.Process(target=lambda: starts.put(start(env)))
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    return {starts.get() for _ in range(3)}


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize("reset_first", [False, True])
def test_forked_workers_play_different_episodes(seed, reset_first):
    env = make_smac("3m", k=10, seed=seed)
    start(env if reset_first else make_smac("3m", k=10))  # Either way it compiles once, before the forks.
    assert len(starts_in_three_workers(env) | {start(env)}) == 4


def test_the_seed_method_gives_every_process_the_same_episodes():
    env = make_smac("3m", k=10)
    start(env)
    env.seed(4)
    assert starts_in_three_workers(env) == {start(env)}


def test_without_a_seed_environments_and_their_copies_play_different_battles():
    first, second = make_smac("3m"), make_smac("3m")
    assert first.seed() is None
    assert play(first) != play(second)
    assert play(copy.deepcopy(first)) != play(first)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reward_sparse": True}, "reward_sparse=True is not supported: only SMAC's default, False, is"),
        ({"game_version": "4.6.2"}, "game_version='4.6.2' is not supported"),
        ({"step_mull": 8}, "unknown SMAC option 'step_mull': did you mean 'step_mul'"),
        ({"phi": 0.1, "failure_obs_prob": 0.15}, "phi=0.1 and failure_obs_prob=0.15 are the same setting"),
        ({"state_last_action": "no"}, "state_last_action is True or False"),
        ({"map_name": "dec_tiger"}, "unknown map 'dec_tiger'"),
        ({"seed": -1}, "the seed is a whole number"),
    ],
)
def test_what_cannot_be_honoured_is_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        make_smac(**PYMARL_ARGUMENTS | arguments)


def test_a_wrong_step_is_refused_and_the_episode_goes_on():
    env = make_smac("3m", phi=0.15, difficulty=7)
    with pytest.raises(UserError, match="call reset"):
        env.step([1, 1, 1])
    env.reset()
    with pytest.raises(UserError, match="takes 3 actions a step, not 2"):
        env.step([1, 1])
    with pytest.raises(UserError, match="agent 1 cannot take action 6"):
        env.step([1, 6, 1])
    assert not env.step([1, 1, 1])[1]


def test_an_action_is_never_rounded():
    env = make_smac("3m")
    env.reset()
    with pytest.raises(UserError, match="whole numbers"):
        env.step([1.5, 1, 1])

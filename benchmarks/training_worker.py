"""Times training for `benchmarks.releases`, with only such names as release 0.2.2 has too.

Each line of input names an algorithm, an environment and a file of episodes. It trains on for one round, and
prints the processor seconds per step and the process's peak memory in bytes.
"""

import functools
import itertools
import json
import resource
import sys
import time
from collections.abc import Iterator

import numpy as np

from aerial.algorithms.episodes import Episode
from aerial.algorithms.evaluation import make_env
from aerial.algorithms.learner import build_learner
from aerial.algorithms.machine import tune_process
from aerial.algorithms.rollout import Rollout
from aerial.envs.interface import EnvSpec
from aerial.experiment.settings import resolve


def read_episodes(file: str, spec: EnvSpec, with_state: bool) -> list[np.ndarray]:
    obs, state = spec.n_agents * spec.obs_size, spec.state_size
    with np.load(file) as arrays:
        return [np.delete(each, range(obs, obs + state * (not with_state)), 1) for each in arrays.values()]


@functools.lru_cache(maxsize=1)
def rounds(request: str) -> Iterator[float]:
    """The learner plays as usual. If there is a file, it learns from those episodes instead of its own."""
    changes, file, episodes_a_round = json.loads(request)
    settings = resolve(changes)
    env, rng = make_env(settings), np.random.default_rng(0)
    learner = build_learner(settings, env.spec)
    rollout, numbers = Rollout(learner, env), itertools.count(1)
    given = itertools.cycle(read_episodes(file, env.spec, learner.uses_state)) if file else None

    def episode(number: int) -> tuple[float, int, float, int]:
        started = time.process_time()
        played = rollout.play(learner.epsilon(settings.epsilon_anneal_steps if given else 0), rng)
        ended = time.process_time()
        learned = Episode(next(given).copy(), True) if given else played
        learner.learn(learned, number, rng)
        return ended - started, played.length, time.process_time() - ended, learned.length

    if settings.algorithm == "mappo":
        for number in range(settings.ppo_episodes):
            episode(number)
    else:
        learner.episodes += [
            Episode(next(given).copy(), True) if given else rollout.play(1.0, rng)
            for _ in range(settings.replay_episodes)
        ]
        episode(0)  # It touches memory for the first time, and ends with a copy to the target.
    while True:
        playing, played, learning, learned = np.sum(
            [episode(next(numbers)) for _ in range(episodes_a_round)], 0
        )
        yield playing / played + learning / learned


if __name__ == "__main__":
    tune_process()
    for line in sys.stdin:
        print(next(rounds(line)), 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)

"""Episodes like a trained team's, which would take hours to get by training."""

import numpy as np

from aerial.envs import make_batch
from aerial.envs.battle.uniform_policy import uniform_actions
from aerial.experiment.costs import EPISODE_STEPS

MESSY = {"phi": 0.15, "k": 10}
_EPISODES = 32
_FIRST_ATTACK = 6


def _stretched(steps: np.ndarray, length: int) -> np.ndarray:
    """It goes back and forth where it must linger, as a living agent never sees the same thing twice."""
    rows = np.arange(length) * len(steps) // length
    return steps[np.abs(rows - (np.arange(length) - np.searchsorted(rows, rows)) % 2)]


def fights(map_name: str) -> list[np.ndarray]:
    """MessySMAC battles in which agents attack whenever they can, stretched or cut to trained lengths."""
    env, rng = make_batch(map_name, _EPISODES, **MESSY), np.random.default_rng(0)
    env.reset(np.arange(_EPISODES))
    rows, lengths = [], np.zeros(_EPISODES, int)
    while not env.done.all():
        lengths += ~env.done
        attacks = env.available[..., _FIRST_ATTACK:]
        actions = np.where(
            attacks.any(-1), _FIRST_ATTACK + attacks.argmax(-1), uniform_actions(env.available, rng)
        )
        seen = [each.reshape(_EPISODES, -1).copy() for each in (env.obs, env.state, env.available, actions)]
        env.step(actions)
        rows.append(np.hstack([*seen, env.reward[:, None]], dtype=np.float32))
    wanted = rng.permutation(np.linspace(*EPISODE_STEPS[map_name], _EPISODES).round().astype(int))
    return [
        _stretched(steps[:played], length)
        for steps, played, length in zip(np.stack(rows, 1), lengths, wanted, strict=True)
    ]

"""SMAC and MessySMAC as a PettingZoo `ParallelEnv`."""

import functools
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from .errors import UserError
from .smac_api import SmacEnv

type ByAgent = dict[str, Any]


@functools.lru_cache(maxsize=4096)
def _allowed_by(mask: bytes) -> tuple[np.int64, ...]:
    """Nothing if `mask` holds more than 0 and 1."""
    return () if max(mask) > 1 else tuple(np.frombuffer(mask, np.int8).nonzero()[0])


class AvailableActions(spaces.Discrete):
    """A `Discrete` space whose plain `sample()` draws among the actions that are available now."""

    available = b""
    """The mask as bytes, which no caller can change."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        # Gymnasium's checks of one mask take as long as a battle's step. It gets only the unusual cases.
        if mask is None:
            flags = self.available
        else:
            usual = type(mask) is np.ndarray and mask.dtype == np.int8 and mask.shape == (self.n,)
            flags = mask.tobytes() if usual else b""
        if flags and probability is None and (allowed := _allowed_by(flags)):
            return allowed[int(self.np_random.random() * len(allowed))]
        return super().sample(mask, probability)


def _features(size: int) -> spaces.Box:
    # SMAC does not clip its ratios, and MessySMAC negates them.
    return spaces.Box(-np.inf, np.inf, (size,), np.float32)


class SmacParallelEnv(ParallelEnv):
    """Every agent gets the team's reward, so a dead one stays to the end, with no-op as its only action."""

    metadata: ClassVar = {"name": "aerial_smac_v0", "render_modes": []}
    render_mode = None

    def __init__(self, smac: SmacEnv) -> None:
        self._smac = smac
        self.possible_agents = [f"agent_{index}" for index in range(smac.n_agents)]
        self.agents: list[str] = []
        self.state_space = _features(smac.get_state_size())
        self.action_spaces = {agent: AvailableActions(smac.n_actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=_features(smac.get_obs_size()),
                action_mask=spaces.Box(0, 1, (smac.n_actions,), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> AvailableActions:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[ByAgent, ByAgent]:
        self._smac.seed(seed)
        self._smac.reset()
        self.agents = list(self.possible_agents)
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise UserError(f"no action for {', '.join(missing)}; a dead agent takes action 0")
        reward, done, info = self._smac.step([actions[agent] for agent in self.agents])
        info.pop(self._smac.log_stamp, None)
        truncated = info.pop("episode_limit", False) or self._smac.timed_out
        agents, self.agents = self.agents, [] if done else self.agents
        return (
            self._observations(),
            dict.fromkeys(agents, reward),
            dict.fromkeys(agents, done and not truncated),
            dict.fromkeys(agents, truncated),
            {agent: dict(info) for agent in agents},
        )

    def state(self) -> NDArray[np.float32]:
        return self._smac.get_state()

    def render(self) -> None:
        self._smac.render()

    def close(self) -> None:
        self._smac.close()

    def _observations(self) -> ByAgent:
        masks = self._smac.action_masks()
        observations = {}
        for agent, features, mask in zip(self.possible_agents, self._smac.get_obs(), masks, strict=True):
            self.action_spaces[agent].available = mask.tobytes()
            observations[agent] = {"observation": features, "action_mask": mask}
        return observations

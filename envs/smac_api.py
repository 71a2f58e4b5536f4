"""SMAC and MessySMAC behind the methods that PyMARL-family trainers call on `StarCraft2Env`."""

import contextlib
import multiprocessing
import os
from collections import Counter
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .catalogue import BACKENDS, make_batch
from .errors import UserError, known_name
from .interface import BattleBatch, EpisodeLost
from .log_stamp import stamp
from .maps import load_map
from .smac_options import honoured_options, under_either_name
from .versions import backend_version


class SmacEnv:
    """One battle at a time. Whatever it returns is a copy."""

    def __init__(
        self, map_name: str, phi: float, k: int, seed: int | None, backend: str, **smac_options: Any
    ) -> None:
        self._options = honoured_options(smac_options)
        self._map = load_map(map_name)
        self._batch = make_batch(self._map.name, 1, backend, phi, k)
        self._battle = cast(BattleBatch, self._batch.unwrapped)
        self._seed = _checked_seed(seed)
        self._episode_seeds = np.random.default_rng(seed)
        self._seeded_in_process: int | None = None
        self._same_in_every_process = False
        backend = known_name(backend, BACKENDS, "backend")
        self.log_stamp = stamp(backend, backend_version(self._map.name, backend, bool(phi or k)), phi, k)
        self._counts: Counter[str] = Counter()
        spec = self._batch.spec
        self.map_name, self.episode_limit = self._map.name, spec.episode_limit
        self.n_agents, self.n_actions, self.n_enemies = spec.n_agents, spec.n_actions, len(self._map.enemies)

    def seed(self, seed: int | None = None) -> int | None:
        """The seed. Given one, start over from it, with the same episodes in every process."""
        if seed is not None:
            self._seed = _checked_seed(seed)
            self._episode_seeds = np.random.default_rng(seed)
            self._same_in_every_process = True
        return self._seed

    def _next_episode_seed(self) -> NDArray[np.int64]:
        # Without a seed no generator is kept, as a fork or a copy of it would repeat the same episodes.
        if self._seed is None:
            return np.random.default_rng().integers(2**63, size=1)
        if not self._same_in_every_process and self._seeded_in_process != os.getpid():
            self._episode_seeds = _generator_for_this_process(self._seed)
            self._seeded_in_process = os.getpid()
        return self._episode_seeds.integers(2**63, size=1)

    def reset(self) -> tuple[list[NDArray[np.float32]], NDArray[np.float32]]:
        seeds = self._next_episode_seed()
        while True:
            with contextlib.suppress(EpisodeLost):
                self._batch.reset(seeds)
                return self.get_obs(), self.get_state()
            self._counts["restarts"] += 1

    def step(self, actions: Any) -> tuple[float, bool, dict[str, Any]]:
        """`actions`: one per agent, as a list, an array or a torch tensor on any device."""
        batch = self._batch
        if batch.done[0]:
            raise UserError("no episode is under way: call reset() before step()")
        given = np.array(actions.tolist() if hasattr(actions, "tolist") else actions).reshape(1, -1)
        chosen = given.astype(np.int64, copy=False)
        if chosen is not given and (chosen != given).any():
            raise UserError(f"actions are whole numbers, not {given[0].tolist()}")
        if chosen.size != self.n_agents:
            raise UserError(f"{self.map_name} takes {self.n_agents} actions a step, not {chosen.size}")
        try:
            batch.step(chosen)
        except EpisodeLost:
            # The trainer cannot replay the episode. PyMARL bootstraps on this flag, so it learns no defeat.
            self._counts["restarts"] += 1
            return 0.0, True, self._info() | {"episode_limit": True, self.log_stamp: 1}
        info, done = self._info(), bool(batch.done[0])
        if done:
            info[self.log_stamp] = 1
            self._counts.update(battles=1, won=int(info["battle_won"]), timeouts=int(self.timed_out))
            if self.timed_out and self._options["continuing_episode"]:
                info["episode_limit"] = True
        return float(batch.reward[0]), done, info

    def _info(self) -> dict[str, Any]:
        return {
            "battle_won": bool(self._battle.won[0]),
            "dead_allies": int(self._battle.dead_allies[0]),
            "dead_enemies": int(self._battle.dead_enemies[0]),
        }

    @property
    def timed_out(self) -> bool:
        return bool(self._battle.timed_out[0])

    def get_obs(self) -> list[NDArray[np.float32]]:
        return list(self._batch.obs[0].copy())

    def get_obs_agent(self, agent_id: int) -> NDArray[np.float32]:
        return self._batch.obs[0, agent_id].copy()

    def get_state(self) -> NDArray[np.float32]:
        if self._options["obs_instead_of_state"]:
            return self._batch.obs[0].flatten()
        return self._batch.state[0, : self.get_state_size()].copy()

    def action_masks(self) -> NDArray[np.int8]:
        """`get_avail_actions()` as an array."""
        return self._batch.available[0].astype(np.int8)

    def get_avail_actions(self) -> list[list[int]]:
        return self._batch.available[0].view(np.int8).tolist()

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        return self._batch.available[0, agent_id].view(np.int8).tolist()

    def get_obs_size(self) -> int:
        return self._batch.spec.obs_size

    def get_state_size(self) -> int:
        if self._options["obs_instead_of_state"]:
            return self.n_agents * self.get_obs_size()
        last_actions = 0 if self._options["state_last_action"] else self.n_agents * self.n_actions
        return self._batch.spec.state_size - last_actions

    def get_total_actions(self) -> int:
        return self.n_actions

    def get_env_info(self) -> dict[str, Any]:
        position, battle = ["rel_x", "rel_y"], self._map
        kinds = [f"type_{bit}" for bit in range(len(battle.ally_type_bits))]
        ally_rest, enemy_rest = (
            ["shield"] * shields + kinds for shields in (battle.ally_shields, battle.enemy_shields)
        )
        return {
            "state_shape": self.get_state_size(),
            "obs_shape": self.get_obs_size(),
            "n_actions": self.n_actions,
            "n_agents": self.n_agents,
            "episode_limit": self.episode_limit,
            "agent_features": ["health", "energy/cooldown", *position, *ally_rest],
            "enemy_features": ["health", *position, *enemy_rest],
        }

    def get_stats(self) -> dict[str, float]:
        counts = self._counts
        return {
            "battles_won": counts["won"],
            "battles_game": counts["battles"],
            "battles_draw": counts["timeouts"],  # SMAC counts timeouts under this name too.
            "win_rate": counts["won"] / max(counts["battles"], 1),
            "timeouts": counts["timeouts"],
            "restarts": counts["restarts"],
        }

    def render(self, mode: str = "human") -> None:
        raise UserError(
            "there is no live view: `aerial evaluate --gif` draws the battles of this suite's runs"
        )

    def save_replay(self) -> None:
        raise UserError("replays cannot be saved: set the trainer's save_replay to False")

    def close(self) -> None:
        self._batch.close()


def _checked_seed(seed: int | None) -> int | None:
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise UserError(f"the seed is a whole number from 0 up, or None, not {seed!r}")
    return seed


def _generator_for_this_process(seed: int) -> np.random.Generator:
    # PyMARL's parallel runner gives all its workers one seed, and they must not all play the same episodes.
    worker = multiprocessing.current_process().name.encode() if multiprocessing.parent_process() else b""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(worker)))


def make_smac(
    map_name: str,
    phi: float = 0.0,
    k: int = 0,
    seed: int | None = None,
    backend: str = "sim",
    **smac_options: Any,
) -> SmacEnv:
    """A stand-in for `StarCraft2Env`. `smac_options` are its keyword arguments, as PyMARL passes them."""
    phi = under_either_name(phi, "phi", smac_options, "failure_obs_prob")
    k = under_either_name(k, "k", smac_options, "randomize_initial_state")
    return SmacEnv(map_name, phi, k, seed, backend, **smac_options)

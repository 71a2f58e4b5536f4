"""A batch of simulated battles."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..interface import BattleBatch
from ..maps import UNIT_KINDS, load_map
from . import orders
from .arena import build_arena
from .episode import ALL_AVAILABLE, close_step, reset_battles, step_battles
from .game_loop import run_loops
from .records import BATTLE, LOOPS_PER_STEP, NOBODY


class UnitView(NamedTuple):
    kind: str
    is_ally: bool
    x: float
    y: float
    hp: float
    shield: float
    cooldown: float  # loops


class Snapshot(NamedTuple):
    units: tuple[UnitView, ...]  # allies, then enemies, in SMAC's order; the dead have no hp
    shots: tuple[tuple[int, int], ...]  # (shooter, target) of the attacks made in the last step


class Battles(BattleBatch):
    def __init__(self, map_name: str, size: int) -> None:
        self.map = load_map(map_name)
        super().__init__(self.map.spec, size)
        self._arenas = build_arena(self.map)
        self._battles = np.zeros(size, BATTLE)
        self._outputs = (
            *(self.obs, self.state, self.available),
            *(self.reward, self.done, self.won, self.timed_out, self.dead_allies, self.dead_enemies),
        )

    @property
    def units(self) -> NDArray[np.void]:
        """[slot, unit]: the live UNIT records."""
        return self._battles["units"][:, : len(self.map.allies) + len(self.map.enemies)]

    def reset(self, seeds: NDArray[np.int64], which: NDArray[np.bool_] | None = None) -> None:
        reset_battles(self._battles, self._arenas, seeds, self.slots_to_reset(seeds, which), self._outputs)

    def step(self, actions: NDArray[np.int64]) -> None:
        actions = self.checked_actions(actions)
        refused = step_battles(self._battles, self._arenas, actions, self._outputs)
        if refused != ALL_AVAILABLE:
            slot, agent = divmod(refused, self.spec.n_agents)
            raise self.refusal(slot, agent, actions[slot, agent])

    def snapshot(self, slot: int) -> Snapshot:
        kinds = list(UNIT_KINDS)
        units = self.units[slot]
        rows = units[["kind", "is_ally", "x", "y", "hp", "shield", "cooldown"]].tolist()
        views = (
            UnitView(kinds[kind], is_ally, x, y, hp, shield, max(cooldown, 0.0))
            for kind, is_ally, x, y, hp, shield, cooldown in rows
        )
        shots = (shot for shot in enumerate(units["shot_at"].tolist()) if shot[1] != NOBODY)
        return Snapshot(tuple(views), tuple(shots))

    # Raw orders, as the game takes them: no mask applies. Units are numbered as in a snapshot.

    def order_stop(self, slot: int, unit: int) -> None:
        orders.stop(self.units[slot, unit])

    def order_move(self, slot: int, unit: int, x: float, y: float) -> None:
        if not math.isfinite(x + y):
            raise UserError(f"cannot move to ({x}, {y})")
        orders.move(self.units[slot, unit], float(x), float(y))

    def order_attack(self, slot: int, unit: int, target: int) -> None:
        if not 0 <= target < self.units.shape[1]:
            raise UserError(f"{self.map.name} has no unit {target}")
        orders.attack(self.units[slot, unit], int(target))

    def advance(self, slot: int, loops: int) -> None:
        """Run the game alone, with no reward and no observation."""
        self.units[slot]["shot_at"] = NOBODY
        run_loops(self._battles[slot], self._arenas[0], int(loops))

    def close_step(self, slot: int) -> None:
        """Score and observe the units as they stand, as at the end of `step`."""
        close_step(self._battles[slot], self._arenas[0], int(slot), self._outputs)

    def nearest_enemy_step(self) -> None:
        """One step of SMAC's heuristic: each agent attacks the nearest enemy, until that one is dead."""
        self.reward[:] = 0
        n_agents = self.spec.n_agents
        for slot in np.flatnonzero(~self.done).tolist():
            units = self.units[slot]
            x, y, alive, targets = units["x"], units["y"], units["hp"] > 0, units["target"]
            for agent in np.flatnonzero(alive[:n_agents]).tolist():
                if targets[agent] == NOBODY or not alive[targets[agent]]:
                    gaps = np.where(alive, (x - x[agent]) ** 2 + (y - y[agent]) ** 2, np.inf)[n_agents:]
                    self.order_attack(slot, agent, n_agents + int(gaps.argmin()))
            self.advance(slot, LOOPS_PER_STEP)
            self.close_step(slot)

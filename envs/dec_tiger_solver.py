"""Dec-Tiger's optimal joint policy, by branch and bound over one decision rule per step.

Histories that tell an agent the same are merged without loss, and the bound lets the agents share their
observations one step late (Oliehoek et al. 2013, GMAA* with clustering and Q_BG).
"""

import functools
import itertools
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aerial.envs.dec_tiger import ACTION_NAMES, HEARING, HORIZON, LISTEN, REWARDS
from aerial.envs.errors import UserError

MAX_HORIZON = 10
MAX_CLASSIC_HORIZON = 5  # At 6, the last step's rules no longer fit in memory.

_SIDE_LETTERS = "LR"
_TOLERANCE = 1e-9

type Groups = list[list[str]]
"""One agent's histories, such as "LRL", in groups that tell it the same."""
type Policy = dict[str, int]
"""One agent's action after each history that can occur."""


@dataclass(frozen=True)
class Solution:
    horizon: int
    classic: bool
    value: float
    policies: tuple[Policy, Policy]

    def describe(self) -> str:
        """The policy in words. The last line ends with the value."""
        ending = "resets the tiger (classic)" if self.classic else "ends the episode (as in the paper)"
        lines = [
            f"Dec-Tiger, horizon {self.horizon}: opening a door {ending}.",
            "A history such as LLR is what an agent has heard so far: left, left, right.",
        ]
        first, second = self.policies
        agents = {"Both agents": first} if first == second else {"Agent 1": first, "Agent 2": second}
        for name, policy in agents.items():
            lines += ["", f"{name}:", *_describe_policy(policy)]
        return "\n".join([*lines, "", f"Optimal expected return: {self.value:.6f}"])


def _describe_policy(policy: Policy) -> Iterator[str]:
    for step, histories in itertools.groupby(sorted(policy, key=lambda h: (len(h), h)), len):
        by_action: dict[int, list[str]] = {}
        for history in histories:
            by_action.setdefault(policy[history], []).append(history)
        *named, last = sorted(by_action)
        clauses = [f"{ACTION_NAMES[action]} if it heard {', '.join(by_action[action])}" for action in named]
        clauses.append(("otherwise " if named else "") + ACTION_NAMES[last])
        yield textwrap.fill(f"  step {step + 1}: {'; '.join(clauses)}", 100, subsequent_indent=" " * 10)


@functools.cache
def _dynamics(classic: bool) -> NDArray[np.float64]:
    """[side, action 1, action 2, next side, heard 1, heard 2]: zero where the episode ends."""
    chance = np.full((2, 3, 3, 2, 2, 2), 1 / 8 if classic else 0.0)
    chance[:, LISTEN, LISTEN] = np.einsum("sn,sx,sy->snxy", np.eye(2), HEARING, HEARING)
    return chance


@functools.cache
def _rules(n_groups: int) -> NDArray[np.int64]:
    """Every way to give each group an action."""
    return np.array(list(itertools.product(range(3), repeat=n_groups)))


def _payoff_by_rule(payoff: NDArray[np.float64]) -> NDArray[np.float64]:
    """[group 1, group 2, action 1, action 2] -> [agent 1's rule, group 2, action 2]."""
    return payoff[np.arange(len(payoff)), :, _rules(len(payoff))].sum(axis=1)


def _upper_bounds(joint: NDArray[np.float64], steps: int, classic: bool) -> NDArray[np.float64]:
    """[side, group 1, group 2] -> at most what each pair of groups adds under each joint action."""
    bounds = np.zeros((*joint.shape[1:], 3, 3))
    for (first, second), chance in np.ndenumerate(joint.sum(axis=0)):
        if chance:
            belief_left = round(float(joint[0, first, second] / chance), 13)
            bounds[first, second] = chance * _shared_values(belief_left, steps, classic)
    return bounds


@functools.cache
def _shared_values(belief_left: float, steps: int, classic: bool) -> NDArray[np.float64]:
    """Each joint action's value if the agents always knew all but the partner's latest observation."""
    belief = np.array([belief_left, 1 - belief_left])
    values = np.tensordot(belief, REWARDS, 1)
    if steps > 1:
        successors = np.tensordot(belief, _dynamics(classic), 1)
        for actions in np.ndindex(3, 3):
            payoff = _payoff_by_rule(_upper_bounds(successors[actions], steps - 1, classic))
            values[actions] += payoff.max(axis=2).sum(axis=1).max()
    return values


def _merged(joint: NDArray[np.float64], groups: Groups) -> tuple[NDArray[np.float64], Groups]:
    """Join agent 1's groups that give one belief about the tiger and the partner; drop impossible ones."""
    alike: dict[bytes, list[int]] = {}
    for group, chance in enumerate(joint.sum(axis=(0, 2))):
        if chance:
            alike.setdefault((joint[:, group] / chance).round(12).tobytes(), []).append(group)
    return (
        np.stack([joint[:, members].sum(axis=1) for members in alike.values()], axis=1),
        [[history for group in members for history in groups[group]] for members in alike.values()],
    )


class _Search:
    def __init__(self, classic: bool) -> None:
        self.classic = classic
        self.best_value = -np.inf
        self.best_policies: tuple[Policy, Policy] = ({}, {})

    def explore(
        self,
        joint: NDArray[np.float64],
        groups: tuple[Groups, Groups],
        policies: tuple[Policy, Policy],
        earned: float,
        steps: int,
    ) -> None:
        """Try every completion of `policies` that might beat the best. `joint`: [side, group 1, group 2]."""
        joint, first_groups = _merged(joint, groups[0])
        joint, second_groups = _merged(joint.transpose(0, 2, 1), groups[1])
        joint, groups = joint.transpose(0, 2, 1), (first_groups, second_groups)
        for first, second in self._promising_rules(joint, earned, steps):
            chosen = (_with_rule(policies[0], groups[0], first), _with_rule(policies[1], groups[1], second))
            value = earned + float((joint * REWARDS[:, first[:, None], second]).sum())
            moves = _dynamics(self.classic)[:, first[:, None], second]
            after = np.einsum("sij,sijnxy->nixjy", joint, moves).reshape(2, 2 * len(first), 2 * len(second))
            if steps > 1 and after.any():
                self.explore(after, (_split(groups[0]), _split(groups[1])), chosen, value, steps - 1)
            else:
                self.best_value, self.best_policies = value, chosen

    def _promising_rules(
        self, joint: NDArray[np.float64], earned: float, steps: int
    ) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        payoff = _payoff_by_rule(_upper_bounds(joint, steps, self.classic))
        n_first, n_second = joint.shape[1:]
        for first in self._while_promising(earned + payoff.max(axis=2).sum(axis=1)):
            # At the last step the bound is exact, so only the best reply matters.
            replies = _rules(n_second) if steps > 1 else payoff[first].argmax(axis=1)[None]
            bounds = earned + payoff[first][np.arange(n_second), replies].sum(axis=1)
            for second in self._while_promising(bounds):
                yield _rules(n_first)[first], replies[second]

    def _while_promising(self, bounds: NDArray[np.float64]) -> Iterator[int]:
        # Lazy, as the best value rises while the caller explores.
        return itertools.takewhile(
            lambda index: bounds[index] > self.best_value + _TOLERANCE, np.argsort(-bounds, kind="stable")
        )


def _with_rule(policy: Policy, groups: Groups, rule: NDArray[np.int64]) -> Policy:
    return policy | {
        history: int(action) for group, action in zip(groups, rule, strict=True) for history in group
    }


def _split(groups: Groups) -> Groups:
    return [[history + heard for history in group] for group in groups for heard in _SIDE_LETTERS]


def solve(horizon: int = HORIZON, classic: bool = False) -> Solution:
    """Opening a door ends the episode, as in the paper, or with `classic` resets the tiger."""
    if not 1 <= horizon <= (MAX_CLASSIC_HORIZON if classic else MAX_HORIZON):
        raise UserError(
            f"the exact solver takes a horizon from 1 to {MAX_HORIZON} "
            f"({MAX_CLASSIC_HORIZON} for the classic problem), not {horizon}"
        )
    search = _Search(classic)
    # The observation before the first step is a private coin toss, which cannot help.
    search.explore(np.full((2, 1, 1), 0.5), ([[""]], [[""]]), ({}, {}), 0.0, horizon)
    return Solution(horizon, classic, search.best_value, search.best_policies)

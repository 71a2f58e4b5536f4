"""Copies stored episodes into a batch's time-ordered rows."""

import numpy as np
from numpy.typing import NDArray

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.agent_step import write_input
from aerial.algorithms.kernels.choice import Actions, Masks
from aerial.algorithms.kernels.layout import Sizes
from aerial.algorithms.kernels.matmul import prefetch
from aerial.envs.jit import jit


@jit("Tuple((i8[::1], i8[::1], i8[::1], f4[::1], f4[::1]))(i8[:], i8[:], i8[:])")
def row_order(rows: Sizes, stored: Sizes, lengths: Sizes) -> tuple[np.ndarray, ...]:
    """The fields of `RowOrder`, from each episode's rows in the batch, stored rows and real steps."""
    total, share = rows.sum(), np.float32(1 / lengths.sum())
    steps, ranks, next_row = np.empty(total, np.int64), np.empty(total, np.int64), np.arange(total)
    continues, shares = np.zeros(total, np.float32), np.zeros(total, np.float32)
    row, size = 0, len(rows)
    for step in range(rows[0]):
        while rows[size - 1] <= step:
            size -= 1
        for rank in range(size):
            steps[row], ranks[row] = step, rank
            if step + 1 < stored[rank]:
                next_row[row], continues[row] = row + size, 1
            if step < lengths[rank]:
                shares[row] = share
            row += 1
    return steps, ranks, next_row, continues, shares


@jit("void(f4[:, ::1], i8, i8[::1], f4[:, :, ::1], f4[:, ::1], boolean[:, ::1], i8[:, ::1], f4[::1])")
def place_episode(
    steps: Floats,
    rank: int,
    first_rows: NDArray[np.int64],
    inputs: Floats,
    state: Floats,
    available: Masks,
    actions: Actions,
    rewards: Floats,
) -> None:
    """A row of `steps` is the observations, state, masks, actions and reward of one step, in that order."""
    agents = actions.shape[1]
    obs_size = inputs.shape[2] - available.shape[1] // agents - agents
    state_at = agents * obs_size
    available_at = state_at + state.shape[1]
    actions_at = available_at + available.shape[1]
    if steps.shape[1] != actions_at + agents + 1:
        raise ValueError("the stored episodes were recorded for another environment or context")
    for step in range(len(steps)):
        row = first_rows[step] + rank
        if step + 2 < len(steps):
            prefetch(steps[step + 2 : step + 3])
            prefetch(inputs[first_rows[step + 2] + rank])
        for agent in range(agents):
            last_action = int(steps[step - 1, actions_at + agent]) if step else -1
            obs = steps[step, agent * obs_size : (agent + 1) * obs_size]
            write_input(obs, last_action, agent, agents, inputs[row, agent])
            actions[row, agent] = steps[step, actions_at + agent]
        stored_state, stored_masks = steps[step, state_at:], steps[step, available_at:]
        for index in range(state.shape[1]):
            state[row, index] = stored_state[index]
        for index in range(available.shape[1]):
            available[row, index] = stored_masks[index] != 0
        rewards[row] = steps[step, -1]

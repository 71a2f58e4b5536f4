"""One step of the stock network without torch, whose call overhead would exceed the arithmetic."""

import numpy as np

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.choice import Actions
from aerial.algorithms.kernels.gru import Arrays, gru_step
from aerial.algorithms.kernels.matmul import product, scratch
from aerial.envs.jit import jit


@jit("void(f4[::1], i8, i8, i8, f4[::1])", forceinline=True)
def write_input(obs: Floats, last_action: int, agent: int, agents: int, row: Floats) -> None:
    """The observation, the previous action one-hot (-1 for none) and the agent's id one-hot."""
    for index in range(len(obs)):
        row[index] = obs[index]
    for index in range(np.uint64(len(obs)), np.uint64(len(row))):
        row[index] = 0
    if last_action >= 0:
        row[len(obs) + last_action] = 1
    row[len(row) - agents + agent] = 1


@jit("void(f4[:, ::1], i8[::1], i8, f4[:, ::1])", forceinline=True)
def write_inputs(obs: Floats, last_actions: Actions, agents: int, inputs: Floats) -> None:
    for row in range(len(inputs)):
        write_input(obs[row], last_actions[row], row % agents, agents, inputs[row])


@jit("void(f4[:, ::1], i8[::1], i8, UniTuple(f4[:, :, ::1], 8), f4[:, ::1], f4[:, ::1])")
def agent_step(
    obs: Floats, last_actions: Actions, agents: int, weights: Arrays, memory: Floats, outputs: Floats
) -> None:
    """Advance `memory` and fill `outputs`, one row for each agent of each episode."""
    count, width = memory.shape
    inputs, embedded = scratch(count, weights[0].shape[1]), scratch(count, width)
    write_inputs(obs, last_actions, agents, inputs)
    product(inputs, weights[0][0], weights[1][0], embedded, True)
    gru_step(embedded, memory, weights[2:6], scratch(2 * count, 3 * width), memory[:0], memory, memory[:0])
    product(memory, weights[6][0], weights[7][0], outputs, False)

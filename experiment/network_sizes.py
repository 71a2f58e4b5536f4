"""The layers that a run trains, from its settings alone. They size its time and memory without torch."""

from itertools import pairwise
from typing import NamedTuple

from .. import envs
from ..envs.interface import input_size
from .settings import RunSettings, reads


class Layer(NamedTuple):
    weights: int
    multiply_adds: int
    """For one step of the whole team, forward."""
    outputs: int
    """For the same."""


def _mlp(*widths: int, copies: int = 1, uses: int = 1) -> list[Layer]:
    """`copies` networks side by side, each applied `uses` times a step."""
    return [Layer(copies * a * b, copies * uses * a * b, copies * uses * b) for a, b in pairwise(widths)]


def agent_layers(run: RunSettings) -> list[Layer]:
    spec, width = envs.env_spec(run.env), run.agent_width
    gru = _mlp(width, 3 * width, copies=2, uses=spec.n_agents)
    return _mlp(input_size(spec), width, spec.n_actions, uses=spec.n_agents) + gru


def _has(run: RunSettings, setting: str) -> bool:
    return reads(run.algorithm, run.env, setting)


def _context(run: RunSettings) -> tuple[int, list[Layer]]:
    """The size of what the mixer sees at each step, and the layers that make it."""
    spec, width, heads = envs.env_spec(run.env), run.attention_width, run.attention_heads
    agents = spec.n_agents
    if _has(run, "attention_heads"):
        projections = _mlp(run.agent_width, width, width, copies=3 * heads, uses=agents)
        shares = Layer(0, 2 * heads * agents**2 * width, heads * agents**2)
        return width, [*projections, shares, *_mlp(width, width, uses=agents), *_mlp(*[width] * 4)]
    if run.algorithm == "aerial_no_attention":
        return agents * run.agent_width, []
    if run.algorithm == "aerial_raw_history":  # Each step's inputs have their own weights.
        step, units = agents * input_size(spec), 2 * (run.hypernet_width + run.mixing_width)
        return spec.state_size + step, [Layer(spec.episode_limit * step * units, 0, 0)]
    return spec.state_size, []


def layers(run: RunSettings) -> list[Layer]:
    """An algorithm is taken to have the networks whose settings it reads."""
    spec = envs.env_spec(run.env)
    agents, state, hyper = spec.n_agents, spec.state_size, run.hypernet_width
    context, found = _context(run)
    found += agent_layers(run)
    if _has(run, "mixing_width"):
        width = run.mixing_width
        for widths in [(hyper, agents * width), (hyper, width), (width,), (width, 1)]:
            found += _mlp(context, *widths)
    if _has(run, "qplex_kernels"):
        found += _mlp(context, hyper, agents, copies=2)
        for inputs in (context, context, context + agents * spec.n_actions):
            found += _mlp(inputs, hyper, hyper, agents, copies=run.qplex_kernels)
    if _has(run, "central_width"):
        width = run.central_width
        found += agent_layers(run) + _mlp(state + agents, width, width, width, 1) + _mlp(state, width, 1)
    if _has(run, "critic_width"):
        width = run.critic_width
        found += _mlp(state, width) + _mlp(input_size(spec), width, width, 1, uses=agents)
    return found


def total(found: list[Layer]) -> Layer:
    return Layer(*map(sum, zip(*found, strict=True)))

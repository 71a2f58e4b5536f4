"""The least time that an update's arithmetic takes, worked out from the paper's layer shapes."""

from collections.abc import Sequence
from itertools import pairwise

from aerial.envs import env_spec
from aerial.envs.interface import EnvSpec, input_size
from aerial.experiment.settings import RunSettings
from benchmarks.core import Core


def _mlp(*widths: int, on_data: bool = True, target: bool = True) -> int:
    """Multiply-adds a row: forward, both gradients and the target's forward. Data needs no gradient."""
    return sum(a * b for a, b in pairwise(widths)) * (3 + target) - on_data * widths[0] * widths[1]


def _agent(settings: RunSettings, spec: EnvSpec, target: bool = True) -> int:
    width = settings.agent_width
    gru = 2 * _mlp(width, 3 * width, on_data=False, target=target)
    return spec.n_agents * (_mlp(input_size(spec), width, spec.n_actions, target=target) + gru)


def _qmix(settings: RunSettings, spec: EnvSpec, context: int, **passes: bool) -> int:
    hyper, width = settings.hypernet_width, settings.mixing_width
    networks = [(hyper, spec.n_agents * width), (hyper, width), (width,), (width, 1)]
    return sum(_mlp(context, *widths, **passes) for widths in networks)


def _qplex(settings: RunSettings, spec: EnvSpec, context: int, **passes: bool) -> int:
    hyper, agents = settings.hypernet_width, spec.n_agents
    gates = [(context, 1), (context, agents), (context + agents * spec.n_actions, agents)]
    kernel = sum(_mlp(inputs, hyper, hyper, outputs, **passes) for inputs, outputs in gates)
    return 2 * _mlp(context, hyper, agents, **passes) + settings.qplex_kernels * kernel


def _recurrence(settings: RunSettings, spec: EnvSpec) -> int:
    width, agents = settings.attention_width, spec.n_agents
    head = 3 * _mlp(settings.agent_width, width, width, on_data=False) + 2 * _mlp(
        width, agents, on_data=False
    )
    after = _mlp(width, width, width, on_data=False)
    return agents * (settings.attention_heads * head + after) + after


def multiply_adds_per_step(settings: RunSettings, spec: EnvSpec) -> int:
    agent, state, agents = _agent(settings, spec), spec.state_size, spec.n_agents
    with_recurrence = agent + _recurrence(settings, spec)
    match settings.algorithm:
        case "qmix":
            return agent + _qmix(settings, spec, state)
        case "qplex":
            return agent + _qplex(settings, spec, state)
        case "aerial":
            return with_recurrence + _qmix(settings, spec, settings.attention_width, on_data=False)
        case "aerial_qplex":
            return with_recurrence + _qplex(settings, spec, settings.attention_width, on_data=False)
        case "aerial_no_attention":
            return agent + _qmix(settings, spec, agents * settings.agent_width)
        case "aerial_raw_history":  # as a running sum, which adds one step's inputs at each step
            return agent + _qmix(settings, spec, state + agents * input_size(spec))
        case "cw_qmix" | "ow_qmix":  # only the central networks have a target pass
            width = settings.central_width
            central = agent + _mlp(state + agents, width, width, width, 1) + _mlp(state, width, 1)
            return central + _agent(settings, spec, target=False) + _qmix(settings, spec, state, target=False)
        case "mappo":
            critic = _mlp(
                state + input_size(spec), settings.critic_width, settings.critic_width, 1, target=False
            )
            return settings.ppo_epochs * (_agent(settings, spec, target=False) + agents * critic)
    raise ValueError(f"no floor is worked out for {settings.algorithm}")


def floor_seconds(settings: RunSettings, lengths: Sequence[int], core: Core) -> float:
    spec = env_spec(settings.env)
    seconds = sum(lengths) * multiply_adds_per_step(settings, spec) / core.multiply_adds_per_second
    if settings.algorithm == "aerial_raw_history":
        # RMSprop reads three floats and writes two for each weight that the longest episode reaches.
        outputs = 2 * (settings.hypernet_width + settings.mixing_width)
        seconds += 5 * 4 * max(lengths) * spec.n_agents * input_size(spec) * outputs / core.bytes_per_second
    return seconds

"""What a run costs in time, memory and disk: arithmetic on its sizes, scaled by this machine's speed."""

import functools
from typing import NamedTuple

from .. import envs
from . import machine_speed
from .network_sizes import Layer, agent_layers, layers, total
from .settings import DEC_TIGER, RunSettings, reads

START_SECONDS = 5
BASE_BYTES = 650e6
"""Python, torch and the compiled kernels."""
GPU_BASE_BYTES = 1.5e9
"""A process's CUDA context and libraries, in the GPU's memory, as measured on an H200."""

# The shortest and longest episode of a batch, typical of training on the real game.
EPISODE_STEPS = {
    "5m_vs_6m": (20, 32),
    "3s5z": (40, 64),
    "10m_vs_11m": (22, 36),
    "2c_vs_64zg": (30, 70),
    "3s_vs_5z": (60, 180),
    "3s5z_vs_3s6z": (36, 60),
    DEC_TIGER: (1, 4),
}
_DEC_TIGER_MEAN_STEPS = 1.3
"""Over the published runs, most of which learn to open a door at once."""

# Fitted to whole runs on one Zen 5 core. They weigh the parts, and a measurement sets the scale.
_SECONDS_PER_LAYER = 9e-5
_SECONDS_PER_WEIGHT = 3.7e-10
_SECONDS_PER_MULTIPLY_ADD = 3.2e-11
"""Of the forward pass, with the three passes that go with it."""
_SECONDS_PER_OUTPUT = 4.6e-10
_SECONDS_PER_PLAYED_STEP = 2.3e-5
_SECONDS_PER_OBSERVED_VALUE = 2.2e-8

_STATELESS = ("aerial", "aerial_no_attention", "aerial_qplex")
_FLOAT_BYTES = 4
_SAVED_COPIES = 3
"""Of each weight: itself, its target and the optimiser's state."""
_LOG_BYTES_PER_EVALUATION = 600
_GPU_SPARE = 1.25


class Memory(NamedTuple):
    """Bytes."""

    replay: float
    networks: float
    update: float


@functools.lru_cache(maxsize=1024)
def _summed_layers(run: RunSettings) -> tuple[Layer, int]:
    found = layers(run)
    return total(found), len(found)


def _networks(run: RunSettings) -> tuple[Layer, int]:
    """The sum of its layers, and their number. A plan has many seeds and few shapes."""
    return _summed_layers(run.model_copy(update={"seed": 0}))


def _value_based(run: RunSettings) -> bool:
    return reads(run.algorithm, run.env, "replay_episodes")


def _folded_attention(run: RunSettings) -> int:
    """The weights that each update makes by multiplying the attention's neighbouring layers together."""
    attends = reads(run.algorithm, run.env, "attention_heads")
    return 2 * run.attention_heads * run.attention_width**2 if attends else 0


def reference_seconds_per_step(run: RunSettings, length: float) -> float:
    """With episodes of `length` steps, on the core that the constants were fitted to."""
    spec, (networks, count) = envs.env_spec(run.env), _networks(run)
    # For each episode played. MAPPO has no target's pass.
    updates = 1 if _value_based(run) else run.ppo_epochs / run.ppo_episodes
    episodes = run.batch_episodes if _value_based(run) else 0.75 * run.ppo_epochs
    update = count * _SECONDS_PER_LAYER + networks.weights * _SECONDS_PER_WEIGHT
    update += _folded_attention(run) * run.attention_width * _SECONDS_PER_MULTIPLY_ADD
    row = networks.multiply_adds * _SECONDS_PER_MULTIPLY_ADD + networks.outputs * _SECONDS_PER_OUTPUT
    play = _SECONDS_PER_PLAYED_STEP + spec.n_agents * spec.obs_size * _SECONDS_PER_OBSERVED_VALUE
    tested = 0 if run.env == DEC_TIGER else run.test_episodes * length / run.test_interval_steps
    return (updates * update + episodes * (length + 1) * row) / length + play * (1 + tested)


def _mean_steps(env: str) -> float:
    if env == DEC_TIGER:
        return _DEC_TIGER_MEAN_STEPS
    return sum(EPISODE_STEPS[env]) / 2 if env in EPISODE_STEPS else 0.4 * envs.env_spec(env).episode_limit


def seconds_per_step(run: RunSettings) -> float:
    """On one core, with the simulator. It uses the measurements that are kept, and makes none."""
    slowdown = machine_speed.slowdown(machine_speed.probe_of(run)) or 1
    return slowdown * reference_seconds_per_step(run, _mean_steps(run.env))


def seconds(run: RunSettings) -> float:
    return START_SECONDS + run.steps * seconds_per_step(run)


def _episode_steps(run: RunSettings, stretch: float) -> float:
    limit = envs.env_spec(run.env).episode_limit
    usual = max(EPISODE_STEPS[run.env]) if run.env in EPISODE_STEPS else limit / 2
    return usual + stretch * (limit - usual)


def _replay_bytes(run: RunSettings, stretch: float) -> float:
    spec, length = envs.env_spec(run.env), _episode_steps(run, stretch)
    episodes = min(run.replay_episodes if _value_based(run) else run.ppo_episodes, run.steps / length + 1)
    state = 0 if run.algorithm in _STATELESS else spec.state_size
    # Each agent's observation, mask and action, then the state and the reward.
    floats = spec.n_agents * (spec.obs_size + spec.n_actions + 1) + state + 1
    return episodes * length * floats * _FLOAT_BYTES


def memory(run: RunSettings, stretch: float = 0) -> Memory:
    """`stretch` moves the episodes' length from the usual (0) to the limit (1)."""
    spec, networks = envs.env_spec(run.env), _networks(run)[0]
    rows = (run.batch_episodes if _value_based(run) else run.ppo_episodes) * _episode_steps(run, stretch)
    # Each weight and each output has a gradient, and so has each folded weight.
    weights = (_SAVED_COPIES + 1) * networks.weights + 3 * _folded_attention(run)
    batch = rows * 2 * (networks.outputs + spec.n_agents * spec.obs_size)
    return Memory(_replay_bytes(run, stretch), weights * _FLOAT_BYTES, batch * _FLOAT_BYTES)


def memory_bytes(run: RunSettings, stretch: float = 0) -> float:
    return BASE_BYTES + sum(memory(run, stretch))


def gpu_bytes(run: RunSettings, stretch: float = 0) -> float:
    """The replay's ring has rows to spare, and captured updates keep their memory beside the plain one's."""
    parts = memory(run, stretch)
    return GPU_BASE_BYTES + _GPU_SPARE * parts.replay + parts.networks + 2 * parts.update


def checkpoint_bytes(run: RunSettings) -> float:
    return _replay_bytes(run, 0) + _SAVED_COPIES * _FLOAT_BYTES * _networks(run)[0].weights


def finished_bytes(run: RunSettings) -> float:
    """The policy and the logs, which are all that a finished run keeps."""
    evaluations = run.steps / run.test_interval_steps + 2
    return _FLOAT_BYTES * total(agent_layers(run)).weights + evaluations * _LOG_BYTES_PER_EVALUATION

"""What a run costs in time, memory and disk. Times come from `make benchmark`; the rest is arithmetic."""

import csv
import functools
import math
import statistics
from importlib import resources

from aerial import envs
from aerial.envs.interface import input_size
from aerial.experiment.settings import DEC_TIGER, RunSettings, reads

START_SECONDS = 5
BASE_BYTES = 650e6
"""Python, torch and the compiled kernels."""
GPU_BASE_BYTES = 700e6
"""A process's CUDA context and libraries, in the GPU's memory."""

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
_STATELESS = ("aerial", "aerial_no_attention", "aerial_qplex")
_FLOAT_BYTES = 4
_UPDATE_BYTES_PER_AGENT_STEP = 3000
_LOG_BYTES_PER_EVALUATION = 600
_MIXER_BYTES = 1e6
_GPU_SPARE = 1.25


@functools.cache
def _measured() -> dict[str, dict[str, float]]:
    """Seconds per million steps, by environment and algorithm."""
    table: dict[str, dict[str, float]] = {}
    text = (resources.files("aerial.experiment") / "measured_costs.csv").read_text()
    for row in csv.DictReader(text.splitlines()):
        table.setdefault(row["env"], {})[row["algorithm"]] = float(row["seconds_per_million_steps"])
    return table


def is_measured(algorithm: str, env: str) -> bool:
    return algorithm in _measured().get(env, {})


def _agent_weights(env: str, width: int) -> int:
    spec = envs.env_spec(env)
    return width * (input_size(spec) + 6 * width + spec.n_actions)


def _size(env: str) -> int:
    """Multiply-adds of all the agents for one step."""
    return envs.env_spec(env).n_agents * _agent_weights(env, 64)


@functools.cache
def _seconds_per_step(algorithm: str, env: str) -> float:
    """Measured, or scaled from the measured map nearest in size. A new algorithm counts as the median."""
    if env not in _measured():
        maps = _measured().keys() - {DEC_TIGER}
        nearest = min(sorted(maps), key=lambda name: abs(math.log(_size(name) / _size(env))))
        return _seconds_per_step(algorithm, nearest) * _size(env) / _size(nearest)
    known = _measured()[env]
    return known.get(algorithm, statistics.median(known.values())) / 1e6


def seconds_per_step(run: RunSettings) -> float:
    """On one core, with the simulator. Updates are nearly all of it, so it scales with their size."""
    batch = run.batch_episodes / 32
    width = _agent_weights(run.env, run.agent_width) / _agent_weights(run.env, 64)
    return _seconds_per_step(run.algorithm, run.env) * max(1, batch * width)


def seconds(run: RunSettings) -> float:
    return START_SECONDS + run.steps * seconds_per_step(run)


def _episode_steps(run: RunSettings, stretch: float) -> float:
    limit = envs.env_spec(run.env).episode_limit
    usual = max(EPISODE_STEPS[run.env]) if run.env in EPISODE_STEPS else limit / 2
    return usual + stretch * (limit - usual)


def _value_based(run: RunSettings) -> bool:
    return reads(run.algorithm, run.env, "replay_episodes")


def _replay_bytes(run: RunSettings, stretch: float) -> float:
    spec, length = envs.env_spec(run.env), _episode_steps(run, stretch)
    episodes = min(run.replay_episodes if _value_based(run) else run.ppo_episodes, run.steps / length + 1)
    state = 0 if run.algorithm in _STATELESS else spec.state_size
    # Each agent's observation, mask and action, then the state and the reward.
    floats = spec.n_agents * (spec.obs_size + spec.n_actions + 1) + state + 1
    return episodes * length * floats * _FLOAT_BYTES


def _update_bytes(run: RunSettings, stretch: float) -> float:
    """One batch's activations and gradients. QPLEX and Weighted QMIX have more networks."""
    rows = (run.batch_episodes if _value_based(run) else run.ppo_episodes) * _episode_steps(run, stretch)
    heavy = any(reads(run.algorithm, run.env, name) for name in ("qplex_kernels", "central_width"))
    agents, each = envs.env_spec(run.env).n_agents, _UPDATE_BYTES_PER_AGENT_STEP * (3 if heavy else 1)
    if reads(run.algorithm, run.env, "attention_heads"):
        each += _FLOAT_BYTES * run.attention_heads * (5 * run.attention_width + agents)
    return rows * agents * each


def _history_bytes(run: RunSettings) -> int:
    """Raw history's first layer, its target, its gradient and the optimiser's state."""
    if run.algorithm != "aerial_raw_history":
        return 0
    spec = envs.env_spec(run.env)
    units = 2 * run.hypernet_width + 2 * run.mixing_width
    return 4 * _FLOAT_BYTES * units * (spec.episode_limit + 1) * spec.n_agents * input_size(spec)


def checkpoint_bytes(run: RunSettings, stretch: float = 0) -> float:
    """`stretch` moves the episodes' length from the usual (0) to the limit (1)."""
    return _replay_bytes(run, stretch) + _history_bytes(run) + _MIXER_BYTES


def memory_bytes(run: RunSettings, stretch: float = 0) -> float:
    return BASE_BYTES + checkpoint_bytes(run, stretch) + _update_bytes(run, stretch)


def gpu_bytes(run: RunSettings, stretch: float = 0) -> float:
    """The replay's ring has rows to spare, and captured updates keep their memory beside the plain one's."""
    return GPU_BASE_BYTES + _GPU_SPARE * checkpoint_bytes(run, stretch) + 2 * _update_bytes(run, stretch)


def finished_bytes(run: RunSettings) -> float:
    """The policy and the logs, which are all that a finished run keeps."""
    evaluations = run.steps / run.test_interval_steps + 2
    return _FLOAT_BYTES * _agent_weights(run.env, run.agent_width) + evaluations * _LOG_BYTES_PER_EVALUATION

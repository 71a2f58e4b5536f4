"""The result-affecting settings of one run. Every default is the paper's."""

import functools
import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from aerial import envs
from aerial.envs.catalogue import BACKENDS, DEC_TIGER
from aerial.envs.errors import UserError, known_name
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.registry_check import check_entry

# What places a run in the grid. Every other setting has one value in the paper.
COORDINATES = ("algorithm", "env", "backend", "phi", "k", "seed")


def _setting(default: Any, description: str, group: str | None = None, **bounds: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"group": group}, **bounds)


class RunSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    algorithm: str = Field(description="A name from the algorithm registry")
    env: str = Field(description="`dec_tiger` or a SMAC map")
    backend: Literal["sim", "sc2", "unrecorded"] = _setting("sim", "The simulator or the real game", "smac")
    phi: float = _setting(0.0, "Chance that an agent's observation is negated", "smac", ge=0, lt=1)
    k: int = _setting(0, "Random steps before an episode starts", "smac", ge=0)
    seed: int = _setting(0, "Seeds the weights, the episodes and exploration", ge=0, lt=2**32)
    steps: int = _setting(
        2_000_000, "Training budget in environment steps (Dec-Tiger: 200,000)", ge=1, le=10**9
    )

    test_interval_steps: int = _setting(10_000, "Steps between evaluations", ge=1)
    test_episodes: int = _setting(32, "Greedy episodes in each evaluation", "smac", ge=1, le=100_000)
    final_test_episodes: int = _setting(400, "Greedy episodes in the last one", "smac", ge=1, le=100_000)

    gamma: float = _setting(0.99, "Discount (Dec-Tiger: 1)", ge=0, le=1)
    bootstrap_horizon: bool = _setting(
        False, "Bootstrap past Dec-Tiger's last step, as the authors' code does", "dec_tiger"
    )
    learning_rate: float = _setting(5e-4, "RMSprop's step size", gt=0)
    rmsprop_alpha: float = _setting(0.99, "RMSprop's smoothing", gt=0, lt=1)
    rmsprop_eps: float = _setting(1e-5, "Added to RMSprop's denominator", gt=0)
    max_gradient_norm: float = _setting(10.0, "The gradient is clipped to this global norm", gt=0)
    agent_width: int = _setting(64, "Units of the agent's input layer and GRU", ge=1, le=4096)

    batch_episodes: int = _setting(32, "Episodes in each update", "value", ge=1, le=10_000)
    replay_episodes: int = _setting(5000, "Episodes kept for replay", "value", ge=1, le=1_000_000)
    target_interval_episodes: int = _setting(200, "Episodes between copies to the targets", "value", ge=1)
    epsilon_start: float = _setting(1.0, "Exploration rate at step 0", "value", ge=0, le=1)
    epsilon_end: float = _setting(0.05, "Exploration rate after annealing", "value", ge=0, le=1)
    epsilon_anneal_steps: int = _setting(50_000, "Steps over which epsilon falls", "value", ge=1)
    hypernet_width: int = _setting(64, "Hidden units of the mixer's weight networks", "value", ge=1, le=4096)

    mixing_width: int = _setting(32, "Hidden units of QMIX's mixing network", "qmix", ge=1, le=4096)
    qplex_kernels: int = _setting(10, "Kernels that make QPLEX's lambda", "qplex", ge=1, le=256)
    attention_heads: int = _setting(4, "Heads of AERIAL's attention", "attention", ge=1, le=64)
    attention_width: int = _setting(
        64, "Units of each layer in AERIAL's recurrence", "attention", ge=1, le=4096
    )
    central_width: int = _setting(256, "Hidden units of the central mixer", "weighted", ge=1, le=4096)
    low_weight: float = _setting(0.75, "Weighted QMIX's weight on the other errors", "weighted", gt=0, le=1)

    ppo_episodes: int = _setting(8, "Fresh episodes in each MAPPO update", "ppo", ge=1, le=10_000)
    ppo_epochs: int = _setting(5, "Passes over them", "ppo", ge=1, le=1000)
    ppo_clip: float = _setting(0.1, "Clip on the probability ratio and on the value's change", "ppo", gt=0)
    gae_lambda: float = _setting(1.0, "Lambda of generalised advantage estimation", "ppo", ge=0, le=1)
    entropy_weight: float = _setting(0.01, "Weight of the entropy bonus", "ppo", ge=0)
    critic_width: int = _setting(128, "Hidden units of MAPPO's critic", "ppo", ge=1, le=4096)


_FIELDS = RunSettings.model_fields
_GROUPS = {name: dict(field.json_schema_extra or {}).get("group") for name, field in _FIELDS.items()}  # type: ignore[arg-type]
_DEFAULTS = {name: field.default for name, field in _FIELDS.items() if not field.is_required()}
_DEC_TIGER_DEFAULTS = _DEFAULTS | {"steps": 200_000, "gamma": 1.0}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}

# Settings whose default never changes, as a test ensures. Leave yours out for as long as its default may.
_SETTLED = {
    *COORDINATES, "steps", "test_interval_steps", "test_episodes", "final_test_episodes", "gamma",
    "bootstrap_horizon", "learning_rate", "rmsprop_alpha", "rmsprop_eps", "max_gradient_norm", "agent_width",
    "batch_episodes", "replay_episodes", "target_interval_episodes", "epsilon_start", "epsilon_end",
    "epsilon_anneal_steps", "hypernet_width", "mixing_width", "qplex_kernels", "attention_heads",
    "attention_width", "central_width", "low_weight", "ppo_episodes", "ppo_epochs", "ppo_clip", "gae_lambda",
    "entropy_weight", "critic_width",
}  # fmt: skip
UNSETTLED = set(_FIELDS) - _SETTLED


def paper_defaults(env: str) -> Mapping[str, Any]:
    return _DEC_TIGER_DEFAULTS if env == DEC_TIGER else _DEFAULTS


def departures(settings: RunSettings) -> dict[str, Any]:
    """The settings, coordinates aside, whose values are not the paper's."""
    values = vars(settings)
    return {
        name: values[name]
        for name, default in paper_defaults(settings.env).items()
        if values[name] != default and name not in COORDINATES
    }


def reads(algorithm: str, env: str, name: str) -> bool:
    """Whether the setting `name` can change a run of `algorithm` on `env`."""
    env_group = DEC_TIGER if env == DEC_TIGER else "smac"
    return _GROUPS[name] in (None, env_group, *ALGORITHMS[algorithm].groups.split())


def unsettled_values(settings: RunSettings) -> dict[str, Any]:
    """The settings in `UNSETTLED` that this run reads."""
    return {
        name: getattr(settings, name)
        for name in UNSETTLED
        if settings.algorithm in ALGORITHMS and reads(settings.algorithm, settings.env, name)
    }


def settled_defaults(algorithm: str) -> dict[str, list[Any]]:
    """The defaults that an algorithm's runs take for the paper's, on SMAC and on Dec-Tiger."""
    return {
        name: [_DEFAULTS[name], _DEC_TIGER_DEFAULTS[name]]
        for name in _SETTLED.difference(COORDINATES)
        if reads(algorithm, DEC_TIGER, name) or _GROUPS[name] == "smac"
    }


def unclaimed_defaults() -> dict[str, Any]:
    """The defaults of added settings whose group no algorithm names, although its code may read them."""
    claimed = {
        None,
        "smac",
        DEC_TIGER,
        *(group for each in ALGORITHMS.values() for group in each.groups.split()),
    }
    return {name: _DEFAULTS[name] for name in UNSETTLED if _GROUPS[name] not in claimed}


def _valid_values(name: str) -> str:
    field = _FIELDS[name]
    if name == "backend":
        return " or ".join(BACKENDS)
    if field.annotation is bool:
        return "true or false"
    bounds = [
        f"{words} {getattr(bound, key):,}"
        for key, words in _BOUNDS.items()
        for bound in field.metadata
        if hasattr(bound, key)
    ]
    return f"{'a whole number' if field.annotation is int else 'a number'}, {' and '.join(bounds)}"


def describe_settings() -> str:
    """Each setting with its default, its meaning, its range and the runs that read it."""
    lines = []
    for name, default in _DEFAULTS.items():
        group = _GROUPS[name]
        readers = [entry.name for entry in ALGORITHMS.values() if group in entry.groups.split()]
        only = (
            f" Only for {', '.join(readers) or ('SMAC maps' if group == 'smac' else group)}." if group else ""
        )
        lines.append(f"{name}: {json.dumps(default)}")
        lines.append(f"    {_FIELDS[name].description}. Takes {_valid_values(name)}.{only}")
    return "\n".join(lines)


@functools.cache
def _adapter(name: str) -> TypeAdapter[Any]:
    field = _FIELDS[name]
    bounded: Any = Annotated[field.annotation, field]
    return TypeAdapter(bounded, config=ConfigDict(allow_inf_nan=False))


def parse_value(name: str, typed: Any) -> Any:
    """The one canonical value of the setting `name` that `typed` means."""
    if name == "algorithm":
        by_label = {entry.label.lower(): entry.name for entry in ALGORITHMS.values()}
        algorithm = by_label.get(str(typed).lower()) or known_name(typed, ALGORITHMS, "algorithm")
        check_entry(ALGORITHMS[algorithm], {str(group) for group in _GROUPS.values() if group})
        return algorithm
    if name == "env":
        return known_name(typed, envs.ENV_NAMES, "environment")
    if name == "backend":
        return known_name(typed, BACKENDS, "backend")
    if _FIELDS[name].annotation is int and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}([.,]\d{3})*", str(typed)):
        raise UserError(f"{name}: write {typed!r} without dots or commas, which may also mark decimals")
    try:
        if _FIELDS[name].annotation is bool:
            return _adapter(name).validate_python(typed)
        # Through float, so that a budget can be typed as 2e6. Adding 0 turns -0.0 into 0.0.
        return _adapter(name).validate_python(float(str(typed)) + 0)
    except ValueError:
        raise UserError(f"{name} must be {_valid_values(name)}, not {typed!r}") from None


def complete(values: Mapping[str, Any]) -> RunSettings:
    """A run from parsed values. Settings that it does not read keep their defaults."""
    algorithm, env = values["algorithm"], values["env"]
    read = {name: value for name, value in values.items() if reads(algorithm, env, name)}
    settings = RunSettings(**{**paper_defaults(env), **read})
    envs.check_messiness(env, settings.phi, settings.k)
    if settings.replay_episodes < settings.batch_episodes:
        raise UserError(
            f"replay_episodes ({settings.replay_episodes}) must be at least "
            f"batch_episodes ({settings.batch_episodes}), or no update is ever made"
        )
    return settings


def resolve(typed: Mapping[str, Any]) -> RunSettings:
    """A run from settings as a user types them. One that cannot affect this run is an error."""
    values: dict[str, Any] = {}
    for key, value in typed.items():
        name = known_name(key, _FIELDS, "setting")
        if name in values:
            raise UserError(f"{name} is given twice")
        values[name] = parse_value(name, value)
    for name in ("algorithm", "env"):
        if name not in values:
            raise UserError(f"a run needs an {name}")
    settings = complete(values)
    for name, value in values.items():
        if getattr(settings, name) != value:
            raise UserError(f"{name} has no effect on {settings.algorithm} on {settings.env}")
    return settings

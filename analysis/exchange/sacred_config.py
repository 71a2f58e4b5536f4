"""A PyMARL-family config as a run's settings, plus every departure that has no setting here."""

import json
import re
from dataclasses import dataclass
from typing import Any

from aerial.analysis.exchange import sacred_keys as keys
from aerial.analysis.exchange.sacred_files import CONFIG, as_number, unwrap
from aerial.envs.errors import UserError, known_name
from aerial.envs.maps import MAP_NAMES
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.settings import DEC_TIGER, RunSettings, complete, parse_value, reads

# The authors' budget on SMAC is the paper's 2,000,000 steps and 32 more.
_AUTHORS_BUDGET, _PAPER_BUDGET = 2_000_032, 2_000_000


@dataclass(frozen=True)
class Translation:
    origin: str
    settings: RunSettings
    foreign_settings: dict[str, str]
    game_version: str | None
    test_episodes: int
    """Kept apart because Dec-Tiger, which this suite evaluates exactly, has no such setting."""


def translate(nested: dict[str, Any]) -> Translation:
    # Each step takes the keys that it understands out of `config`. What remains is foreign.
    config = _flatten(nested)
    origin = _origin(config)
    values = _take_environment(config)
    values["algorithm"] = _take_algorithm(config)
    _refuse_replays(config)
    for key, name in (("seed", "seed"), ("t_max", "steps"), ("test_interval", "test_interval_steps")):
        values[name] = _take(config, key, name)
    if values["steps"] == _AUTHORS_BUDGET:
        values["steps"] = _PAPER_BUDGET
    config["test_nepisode"] = test_episodes = _take_test_episodes(config)
    _take_usual_name(config, values)
    values |= _take_hyperparameters(config, values["algorithm"], values["env"])
    game_version = config.pop("env_args.game_version", None)
    paper = keys.PAPER_MAPPO if values["algorithm"] == "mappo" else keys.PAPER
    foreign = {
        _text(key): _spelling(value)
        for key, value in sorted(config.items())
        if not keys.BOOKKEEPING.fullmatch(key)
        and (key not in paper or _spelling(value) != _spelling(paper[key]))
    }
    return Translation(
        origin, complete(values), foreign, _text(game_version) if game_version else None, test_episodes
    )


def _flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, wrapped in nested.items():
        value = unwrap(wrapped)
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _spelling(value: Any) -> str:
    """One spelling for each value, so that 1.0 and 1, or "7" and 7, do not set two runs apart."""
    value = as_number(value)
    return _text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value, sort_keys=True)


def _origin(config: dict[str, Any]) -> str:
    """Sacred calls all of them `pymarl`, so each code base is known by the keys that it added."""
    if {"use_rnn", "target_update_interval_or_tau"} & config.keys():
        return "epymarl"
    if "run" in config or config.get("learner") == "nq_learner":
        return "pymarl2"
    if {"gated", "training_iters"} <= config.keys():
        return "messy_smac"
    return "pymarl"


def _take(config: dict[str, Any], key: str, name: str, default: Any = None) -> Any:
    value = config.pop(key, default)
    if value is None:
        raise UserError(f"{CONFIG} has no {key}")
    try:
        return parse_value(name, value)
    except UserError as error:
        raise UserError(f"{key} in {CONFIG}: {error}") from None


def _take_environment(config: dict[str, Any]) -> dict[str, Any]:
    env, map_name = config.pop("env", None), config.pop("env_args.map_name", None)
    if env is None:
        raise UserError(f"{CONFIG} has no env, so it is not a PyMARL config")
    if env == DEC_TIGER:
        truncates = _take(config, "env_args.truncate_episodes", "bootstrap_horizon", True)
        return {"env": DEC_TIGER, "bootstrap_horizon": truncates}
    if env not in ("sc2", "messy_sc2"):
        raise UserError(f"the environment {env!r} is not SMAC, MessySMAC or Dec-Tiger")
    try:
        values = {"env": known_name(map_name, MAP_NAMES, "map"), "backend": "sc2"}
    except UserError:
        raise UserError(f"the map {map_name!r} is not one of this suite's {len(MAP_NAMES)}") from None
    if env == "messy_sc2":
        # The defaults are those of the authors' wrapper.
        values["phi"] = _take(config, "env_args.failure_obs_prob", "phi", 0.15)
        values["k"] = _take(config, "env_args.randomize_initial_state", "k", 10)
    return values


def _take_algorithm(config: dict[str, Any]) -> str:
    for algorithm, signature in keys.ALGORITHM_SIGNATURES:
        if signature.items() <= config.items():
            for key in signature:
                del config[key]
            if signature["learner"] == "q_learner":
                config.setdefault("hypernet_layers", 1)  # PyMARL before the key existed.
            elif signature["learner"] == "mappo_learner":
                config.setdefault("entropy_coef", 0)  # The authors' MAPPO has no entropy bonus.
            return algorithm
    # A method that a user has registered is known only by its name.
    name = _text(config.get("name"))
    if name in ALGORITHMS.keys() - dict(keys.ALGORITHM_SIGNATURES).keys():
        return name
    code = ", ".join(
        f"{key} {config[key]!r}"
        for key in ("learner", "mixer", "state_history", "critic_type")
        if key in config
    )
    raise UserError(f"the algorithm {name!r} ({code or 'no learner'}) is not one of this suite's")


def _refuse_replays(config: dict[str, Any]) -> None:
    if not config.get("checkpoint_path"):
        return
    if config.get("evaluate") or config.get("save_replay"):
        raise UserError("it replays a saved model and does not train")
    # A run that goes on from a model starts with an empty buffer. Where the model lay does not matter.
    config["checkpoint_path"] = "set"


def _take_test_episodes(config: dict[str, Any]) -> int:
    """PyMARL tests in whole rounds of its parallel environments."""
    asked = _take(config, "test_nepisode", "test_episodes")
    parallel = _take(dict(config), "batch_size_run", "batch_episodes", 1)
    return max(1, asked // parallel) * parallel


def _take_usual_name(config: dict[str, Any], values: dict[str, Any]) -> None:
    """Any other name stays, less its map and seed: it may be the only trace of a change to the code."""
    algorithm = values["algorithm"]
    name = _text(config.pop("name", algorithm)).lower()
    seed = rf"(?<![a-z0-9])(seed|run|s)[_=-]?\d+(?![a-z0-9])|(?<=[_-]){values['seed']}$"
    name = re.sub(seed, "SEED", name.replace(values["env"], "MAP"))
    if name not in (algorithm, keys.AUTHORS_NAMES.get(algorithm)):
        config["name"] = name


def _take_hyperparameters(config: dict[str, Any], algorithm: str, env: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, names in keys.SETTINGS.items():
        read = [name for name in names if reads(algorithm, env, name)]
        if key not in config or not read:
            continue
        try:
            values |= {name: parse_value(name, config[key]) for name in read}
        except UserError:
            continue  # It stays foreign, as a soft update's tau in place of an interval does.
        del config[key]
    return values

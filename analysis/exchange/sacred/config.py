"""A PyMARL-family config as a run's settings, plus every departure that has no setting here."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ....envs.catalogue import UNRECORDED, check_messiness
from ....envs.errors import UserError, known_name
from ....envs.maps import MAP_NAMES
from ....experiment.run_folder import RunRecord
from ....experiment.settings import DEC_TIGER, RunSettings, complete, parse_value, reads
from . import keys
from .algorithm import take_method, take_name_if_rebuilt
from .backend import Backend, game_release
from .files import CONFIG, as_number, as_text, unwrap
from .incidental import is_incidental, names_an_input

# The authors' budget on SMAC is the paper's 2,000,000 steps and 32 more.
_AUTHORS_BUDGET, _PAPER_BUDGET = 2_000_032, 2_000_000


@dataclass(frozen=True)
class Translation:
    origin: str
    settings: RunSettings
    foreign_settings: dict[str, str]
    backend: Backend
    test_episodes: int
    """Kept apart because Dec-Tiger, which this suite evaluates exactly, has no such setting."""


def translate(nested: dict[str, Any], run: dict[str, Any]) -> Translation:
    # Each step takes the keys that it understands out of `config`. What remains is foreign.
    config = flatten(nested)
    origin = _origin(config, run)
    values = _take_environment(config)
    _refuse_replays(config)
    for key, name in (("seed", "seed"), ("t_max", "steps"), ("test_interval", "test_interval_steps")):
        values[name] = _take(config, key, name)
    if values["steps"] == _AUTHORS_BUDGET:
        values["steps"] = _PAPER_BUDGET
    config["test_nepisode"] = test_episodes = _take_test_episodes(config)
    method = take_method(config, values["env"], values["seed"])
    values |= _take_hyperparameters(config, method.like, values["env"])
    settings = complete(values | {"algorithm": method.like}).model_copy(update={"algorithm": method.name})
    backend = _take_backend(config)
    foreign = _departures(config, origin, method.like, values["seed"])
    return Translation(origin, settings, foreign, backend, test_episodes)


def _departures(config: dict[str, Any], origin: str, algorithm: str, seed: int) -> dict[str, str]:
    if origin == "epymarl":  # Its learners build Adam, and no key says so.
        config = {"optimizer": "adam"} | config
    elif origin == "pymarl2" and algorithm in keys.PYMARL2_ADAM_ONLY:
        config = config | {"optimizer": "adam"}
    paper = keys.PAPER_MAPPO if algorithm == "mappo" else keys.PAPER
    return {
        key: "set" if names_an_input(key, value) else _spelling(value)
        for key, value in sorted(config.items())
        if not is_incidental(key, value, seed)
        and (key not in paper or _spelling(value) != _spelling(paper[key]))
    }


def as_read_today(record: RunRecord) -> tuple[str, RunSettings, dict[str, str]]:
    """A stored run's origin, settings and departures, freed of how the release that stored it read them."""
    settings = record.settings
    config: dict[str, Any] = {key: _unspelt(text) for key, text in record.foreign_settings.items()}
    config.pop(keys.BACKEND, None)
    if settings.env != DEC_TIGER:
        with suppress(UserError):
            settings = settings.model_copy(update=_take_messiness(config, settings.phi, settings.k))
    settings = settings.model_copy(update={"algorithm": take_name_if_rebuilt(config, settings.algorithm)})
    # Earlier releases took all runs with wqmix's keys for the authors'.
    origin = "wqmix" if record.origin == "messy_smac" else record.origin
    like = config.get(keys.BASED_ON, settings.algorithm)
    return origin, settings, _departures(config, origin, like, settings.seed)


def _unspelt(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def with_messiness(settings: RunSettings, phi: str, k: str) -> RunSettings:
    values = {"phi": parse_value("phi", phi), "k": parse_value("k", k)}
    check_messiness(settings.env, **values)
    return settings.model_copy(update=values)


def flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, wrapped in nested.items():
        value = unwrap(wrapped)
        flat |= (
            flatten(value, f"{prefix}{as_text(key)}.")
            if isinstance(value, dict)
            else {prefix + as_text(key): value}
        )
    return flat


def _spelling(value: Any) -> str:
    """One spelling for each value, so that 1.0 and 1, or "7" and 7, do not set two runs apart."""
    value = as_number(value)
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _origin(config: dict[str, Any], run: dict[str, Any]) -> str:
    """Sacred calls all of them `pymarl`, so each code base is known by the keys that it added."""
    if {"use_rnn", "target_update_interval_or_tau"} & config.keys():
        return "epymarl"
    if "run" in config or config.get("learner") == "nq_learner":
        return "pymarl2"
    if {"gated", "training_iters"} <= config.keys():
        return "messy_smac" if _shows_the_authors_code(config, run) else "wqmix"
    return "pymarl"


def _shows_the_authors_code(config: dict[str, Any], run: dict[str, Any]) -> bool:
    """It is a fork of oxwhirl/wqmix that adds no key to every run."""
    experiment = run.get("experiment")
    places = [experiment.get(key) for key in ("base_dir", "repositories")] if type(experiment) is dict else []
    return (
        config.get("env") in ("messy_sc2", DEC_TIGER)
        or config.get("learner") in ("history_q_learner", "mappo_learner")
        or as_number(config.get("t_max")) == _AUTHORS_BUDGET
        or "messy_smac" in str(places)
    )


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
        map_name = known_name(map_name, MAP_NAMES, "map")
    except UserError:
        raise UserError(f"the map {map_name!r} is not one of this suite's {len(MAP_NAMES)}") from None
    # The authors' wrapper has these defaults. `make_smac`, which alone takes the other keys, has none.
    ours = config.keys() & {keys.BACKEND, "env_args.phi", "env_args.k"}
    phi, k = (0.15, 10) if env == "messy_sc2" and not ours else (0.0, 0)
    return {"env": map_name, "backend": UNRECORDED, **_take_messiness(config, phi, k)}


def _take_messiness(config: dict[str, Any], phi: float, k: int) -> dict[str, Any]:
    values = {}
    for name, default in (("phi", phi), ("k", k)):
        given = [_take(config, key, name) for key in keys.MESSINESS[name] if key in config]
        values[name] = given[0] if given else default
    return values


def _take_backend(config: dict[str, Any]) -> Backend:
    """Only the game takes a version: `make_smac` refuses one."""
    version = config.pop("env_args.game_version", None)
    backend = Backend("sc2", game_release(as_text(version))) if version else Backend()
    if config.get(keys.BACKEND) is None:
        config.pop(keys.BACKEND, None)
        return backend
    return Backend(_take(config, keys.BACKEND, "backend")).filled_from(backend)


def _refuse_replays(config: dict[str, Any]) -> None:
    if config.get("checkpoint_path") and (config.get("evaluate") or config.get("save_replay")):
        raise UserError("it replays a saved model and does not train")


def _take_test_episodes(config: dict[str, Any]) -> int:
    """PyMARL tests in whole rounds of its parallel environments."""
    asked = _take(config, "test_nepisode", "test_episodes")
    parallel = _take(dict(config), "batch_size_run", "batch_episodes", 1)
    return max(1, asked // parallel) * parallel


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

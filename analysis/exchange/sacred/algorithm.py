"""Which algorithm a PyMARL-family config trains: one of this suite's, or another under its own name."""

import re
from dataclasses import dataclass
from typing import Any

from ....experiment.registry import ALGORITHMS
from . import keys
from .files import as_text

_LONGEST_NAME = 60
_PAPERS = dict(keys.ALGORITHM_SIGNATURES).keys()


@dataclass(frozen=True)
class Method:
    name: str
    like: str
    """The registered algorithm whose settings its hyperparameters are read as."""


def take_method(config: dict[str, Any], env: str, seed: int) -> Method:
    """Takes the keys that the result stands for out of `config`."""
    if name := config.pop("name", None):
        config["name"] = _without_map_and_seed(as_text(name).lower(), env, seed)
    if algorithm := _take_signature(config):
        # Any other name stays: it may be the only trace of a change to the code.
        if config.get("name") in (algorithm, keys.AUTHORS_NAMES.get(algorithm)):
            config.pop("name", None)
        return Method(take_name_if_rebuilt(config, algorithm), algorithm)
    name = _take_own_name(config)
    if name in ALGORITHMS:
        return Method(name, name)
    return Method(name, "mappo" if config.keys() & {"eps_clip", "ppo_clip_param"} else "qmix")


def take_name_if_rebuilt(config: dict[str, Any], algorithm: str) -> str:
    """A method with a network and a name of its own is not the paper's, whose learner it may use."""
    own_network = any(config.get(key, stock[0]) not in stock for key, stock in keys.STOCK_NETWORKS.items())
    name = _identifier(config.get("name", ""))
    if algorithm not in _PAPERS or not own_network or not name or algorithm in name:
        return algorithm
    config[keys.BASED_ON] = algorithm
    return _take_own_name(config)


def _without_map_and_seed(name: str, env: str, seed: int) -> str:
    numbering = rf"(?<![a-z0-9])(seed|run|s)[_=-]?\d+(?![a-z0-9])|(?<=[_-]){seed}$"
    return re.sub(numbering, "SEED", name.replace(env.lower(), "MAP"))


def _take_signature(config: dict[str, Any]) -> str | None:
    for algorithm, signature in keys.ALGORITHM_SIGNATURES:
        if signature.items() <= config.items():
            for key in signature:
                del config[key]
            if signature["learner"] == "q_learner":
                config.setdefault("hypernet_layers", 1)  # PyMARL before the key existed.
            elif signature["learner"] == "mappo_learner":
                config.setdefault("entropy_coef", 0)  # The authors' MAPPO has no entropy bonus.
            return algorithm
    return None


def _identifier(text: Any) -> str:
    """Letters, digits and `_` alone, as an algorithm's name is part of paths."""
    return "_".join(re.findall("[a-z0-9]+", as_text(text)))[:_LONGEST_NAME]


def _take_own_name(config: dict[str, Any]) -> str:
    spelt = as_text(config.get("name", ""))
    name = _identifier(spelt)
    # Where the identifier loses something, `name` stays, so that vdn and vdn+ are not pooled.
    if name == "_".join(re.sub("MAP|SEED|[_-]", " ", spelt).split()):
        config.pop("name", None)
    name = name or _identifier(config.get("learner") or "") or "unnamed"
    return f"{name}_variant" if name in _PAPERS else name

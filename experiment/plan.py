"""From a config to the runs of each of its experiments, all validated before any starts."""

import difflib
import re
import unicodedata
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Any

from aerial.envs.errors import UserError, known_name, plain_name
from aerial.experiment import grid
from aerial.experiment.config_file import read_config
from aerial.experiment.grid import GRID_KEYS, MAX_RUNS, Grid
from aerial.experiment.settings import DEC_TIGER, RunSettings

BUILT_IN = ("quick", "paper")
RUNS_FOLDER = "runs"
PLAIN_SMAC = "smac"
_LISTS = {"algorithm": "algorithms", "env": "maps", "seed": "seeds"}


@dataclass(frozen=True)
class Plan:
    name: str
    experiments: dict[str, list[RunSettings]]

    @cached_property
    def runs(self) -> list[RunSettings]:
        """Each run once, however many experiments need it."""
        return list(dict.fromkeys(run for runs in self.experiments.values() for run in runs))


@dataclass
class _Experiment:
    shared: Grid = field(default_factory=dict)
    parts: list[Grid] = field(default_factory=lambda: [{}])
    optional: bool = False

    def grids(self) -> list[Grid]:
        return [self.shared | part for part in self.parts]


@contextmanager
def _inside(place: object) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def _built_in(name: str) -> Path:
    return Path(str(resources.files("aerial.config") / f"{known_name(name, BUILT_IN, 'config')}.yaml"))


def config_path(config: str | Path) -> Path:
    """The file that `quick`, `paper` or a path stands for."""
    if Path(config).is_file():
        return Path(config)
    if Path(config).suffix or len(Path(config).parts) > 1:
        raise UserError(f"there is no config file {config}")
    for file in (f"{config}.yaml", f"{config}.yml"):
        if str(config).lower() not in BUILT_IN and Path(file).is_file():
            raise UserError(f"unknown config {str(config)!r}: did you mean {file!r}?")
    return _built_in(str(config))


def _file_wide(shared: Grid, name: str, experiment: _Experiment) -> Grid:
    """What a file's top-level keys say about one experiment: Dec-Tiger has no map, and SMAC no noise."""
    if experiment.shared.get("env") == [DEC_TIGER]:
        return {key: values for key, values in shared.items() if key != "env"}
    return {key: values for key, values in shared.items() if name != PLAIN_SMAC or key not in ("phi", "k")}


def _update(experiment: _Experiment, block: Any) -> list[Grid]:
    """Lays an experiment's own block over it, and returns the grids that the block holds."""
    block = grid.with_known_keys(block or {}, (*GRID_KEYS, "parts", "optional"))
    own = grid.parse_grid(block)
    experiment.shared |= own
    experiment.optional = _flag(block.get("optional", "false"))
    if "parts" not in block:
        return [own]
    if not isinstance(block["parts"], list):
        raise UserError("parts must be a list")
    experiment.parts = [grid.parse_grid(grid.with_known_keys(part, GRID_KEYS)) for part in block["parts"]]
    return [own, *experiment.parts]


def _flag(typed: Any) -> bool:
    return known_name(typed, ("true", "false"), "value of optional") == "true"


def _experiment_name(typed: str, inherited: list[str]) -> str:
    """An inherited experiment's name, or a new one. A near miss would add thousands of runs unnoticed."""
    name = plain_name(typed)
    if name not in inherited and (near := difflib.get_close_matches(name, inherited, n=1, cutoff=0.85)):
        raise UserError(f"did you mean {near[0]!r}? A new experiment needs a name less like it")
    return name


def _read(path: Path) -> tuple[dict[str, Any], dict[str, _Experiment], dict[str | None, list[Grid]]]:
    """A file's top-level keys, its experiments, and what it asks of each (of all, under `None`)."""
    top = grid.with_known_keys(read_config(path), ("extends", "name", "only", "experiments", *GRID_KEYS))
    experiments: dict[str, _Experiment] = {}
    if "extends" in top:
        experiments = _read(_built_in(grid.single("extends", top["extends"]).removesuffix(".yaml")))[1]
    elif "experiments" not in top:
        raise UserError("say what it changes: add `extends: paper` or `extends: quick`")
    if "env" in top:
        raise UserError("env belongs inside an experiment; at the top, use maps or only")
    shared = grid.parse_grid(top)
    asked: dict[str | None, list[Grid]] = {None: [shared]}
    for name, experiment in experiments.items():
        experiment.shared |= _file_wide(shared, name, experiment)
    if not isinstance(blocks := top.get("experiments", {}), dict):
        raise UserError("experiments must hold `name:` blocks; to choose among experiments, use only")
    inherited = list(experiments)
    for typed, block in blocks.items():
        with _inside(f"experiment {typed!r}"):
            name = _experiment_name(typed, inherited)
            if name in asked:
                raise UserError("it is given twice")
            if name not in experiments:
                experiments[name] = _Experiment(_file_wide(shared, name, _Experiment()))
            asked[name] = _update(experiments[name], block)
    return top, experiments, asked


def _chosen(
    top: dict[str, Any], experiments: dict[str, _Experiment], with_block: Container[str | None]
) -> list[str]:
    usual = [name for name, experiment in experiments.items() if not experiment.optional]
    if "only" not in top:
        return usual
    chosen = [known_name(name, experiments, "experiment") for name in grid.names("only", top["only"])]
    for name in usual:
        if "extends" in top and name in with_block and name not in chosen:
            raise UserError(
                f"only leaves out your experiment {name!r}, so its block has no effect: "
                "add it to only, or give it `optional: true`"
            )
    return chosen


def _check_effect(asked: list[Grid], runs: list[RunSettings]) -> None:
    """Refuses a value that reaches no run, as the user would take the results for its effect."""
    reached: dict[str, set[Any]] = {}
    for own in asked:
        for name, values in own.items():
            if name not in reached:
                reached[name] = {getattr(run, name) for run in runs}
            # A part may narrow these lists.
            enough = any if name in _LISTS else all
            if not enough(value in reached[name] for value in values):
                raise UserError(f"{_LISTS.get(name, name)} has no effect on any of its runs")


def _plan_name(typed: str) -> str:
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", typed)).lstrip(".-")
    if name.lower() in ("", RUNS_FOLDER):
        raise UserError(f"{typed!r} cannot name a folder of results: set another with `name:`")
    return name


def load_plan(config: str | Path) -> Plan:
    """The plan of `quick`, `paper` or a YAML file."""
    path = config_path(config)
    with _inside(path):
        top, experiments, asked = _read(path)
        grids = {name: experiments[name].grids() for name in _chosen(top, experiments, asked)}
        size = sum(grid.count_runs(part) for parts in grids.values() for part in parts)
        if not 0 < size <= MAX_RUNS:
            raise UserError(f"its experiments list {size:,} runs; a config takes 1 to {MAX_RUNS:,}")
        runs = {}
        for name, parts in grids.items():
            with _inside(f"experiment {name!r}"):
                runs[name] = list(dict.fromkeys(run for part in parts for run in grid.expand(part)))
                if name == PLAIN_SMAC and any(run.phi or run.k for run in runs[name]):
                    raise UserError("smac is plain SMAC: set phi and k in messy_smac, or in one of your own")
                _check_effect(asked.get(name, []), runs[name])
        plan = Plan(_plan_name(grid.single("name", top.get("name", path.stem))), runs)
        _check_effect(asked[None], plan.runs)
        return plan

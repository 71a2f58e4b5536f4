"""Run folders as tidy tables."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..envs import backend_version
from ..envs.errors import UserError
from ..experiment.identity import is_current
from ..experiment.plan import Plan, load_plan
from ..experiment.run_folder import EVALUATION_COLUMNS, OWN_ORIGIN
from ..experiment.settings import COORDINATES, DEC_TIGER, departures
from .selection import FINISHED, SOURCE, Run, select_runs
from .versions import is_simulated, with_messy_edit

_SETTINGS = ["algorithm", "env", "backend", "phi", "k", "steps", "departures"]
_CODE = [*SOURCE, "algorithm_edit"]
CELL = [*_SETTINGS, *_CODE]
"""Runs are pooled only when they agree in all of these, and so differ in nothing but the seed."""
FINALS = ["win_rate", "return", "length", "episodes"]

_NAMED_IN_ERRORS = 3


@dataclass(frozen=True)
class Collection:
    runs: pd.DataFrame
    """A row for each run, planned or found. Only finished runs have `FINALS`."""
    evaluations: pd.DataFrame
    """A row for each evaluation, in order of `run` (a row number of `runs`) and step."""
    experiments: dict[str, list[int]]
    """The runs of each of the config's experiments. Empty without a config."""
    config: str
    """The config's name, or nothing."""
    unreadable: list[str]
    left_out: int = 0
    """Run folders that the config does not ask for, or that a later version of the same run replaces."""

    @property
    def distinct(self) -> pd.DataFrame:
        """`runs` without those that repeat another's settings and seed."""
        return self.runs[self.runs["state"] != "duplicate"]

    @property
    def unfinished(self) -> pd.DataFrame:
        """What went wrong comes before what has yet to happen."""
        runs = self.runs[self.runs["state"] != FINISHED]
        return runs.sort_values("state", key=lambda state: state == "missing", kind="stable")

    @property
    def progress(self) -> str:
        done = f"{(self.runs['state'] == FINISHED).sum():,} of {len(self.distinct):,}"
        if not self.config:
            return f"{done} runs finished; the plan is unknown"
        others = f"; the config leaves out {self.left_out:,} other run{'s' * (self.left_out > 1)}"
        return f"{done} planned runs finished{others if self.left_out else ''}"


def run_name(run: Any) -> str:
    """A row of `Collection.runs` by its folder or, if it has none yet, by its coordinates."""
    mess = f", phi {run.phi:g}, K {run.k}" if run.phi or run.k else ""
    return run.path or f"{run.algorithm} on {run.env}{mess}, seed {run.seed}"


def _row(run: Run, runs_dir: Path) -> dict[str, Any]:
    record, settings = run.record, run.settings
    changed = departures(settings) | (record.foreign_settings if record else {})
    changed.pop("steps", None)
    last = {name: column[-1] for name, column in (run.log or {}).items() if len(column)}
    return {
        "path": run.folder.relative_to(runs_dir).as_posix() if run.folder else "",
        "state": run.state,
        "error": run.error,
        **{name: getattr(settings, name) for name in (*COORDINATES, "steps")},
        "departures": json.dumps(changed, sort_keys=True),
        **{name: getattr(record, name, None) for name in _CODE},
        **{name: last.get(name, np.nan) if run.state == FINISHED else np.nan for name in FINALS},
        **{name: last.get(name, np.nan) for name in ("step", "seconds")},
        "current": is_current(record) if record else True,
        "restarts": record.restarts if record else 0,
        "code_version": record.code_version if record else "",
        "machine": json.dumps(record.machine if record else {}, sort_keys=True),
    }


def _runs_table(runs: list[Run], runs_dir: Path) -> pd.DataFrame:
    table = pd.DataFrame([_row(run, runs_dir) for run in runs]).rename_axis("run")
    # A missing run joins the cell of its fellow seeds, which then counts it as planned.
    for alike, shared in ((_SETTINGS, _CODE), (["backend", "env"], SOURCE)):
        table[shared] = table[shared].fillna(table.groupby(alike)[shared].transform("first"))
    unbegun = is_simulated(table) & table["backend_version"].isna()
    table.loc[unbegun, "backend_version"] = table["env"][unbegun].map(lambda env: backend_version(env, "sim"))
    by_backend = table.groupby([table["backend"], table["env"] == DEC_TIGER])
    table[SOURCE] = table[SOURCE].fillna(by_backend[SOURCE].transform("first"))
    unknown = dict.fromkeys(_CODE, "") | {"origin": OWN_ORIGIN, "learner_version": 0}
    table = table.fillna(unknown).astype({name: type(value) for name, value in unknown.items()})
    table = with_messy_edit(table)
    return table.assign(cell=table.groupby(CELL, sort=False).ngroup())


def _evaluations_table(runs: list[Run]) -> pd.DataFrame:
    logs = [run.log for run in runs if run.log]
    lengths = [len(run.log["step"]) if run.log else 0 for run in runs]
    columns = {name: np.concatenate([[], *(log[name] for log in logs)]) for name in EVALUATION_COLUMNS}
    columns["step"] = columns["step"].astype(np.int64)
    return pd.DataFrame({"run": np.repeat(np.arange(len(runs)), lengths), **columns}, copy=False)


def _experiments(runs: list[Run], plan: Plan) -> dict[str, list[int]]:
    wanted = {name: set(settings) for name, settings in plan.experiments.items()}
    return {name: [row for row, run in enumerate(runs) if run.settings in wanted[name]] for name in wanted}


def _require_complete(collection: Collection) -> None:
    unfinished = collection.unfinished
    if unfinished.empty and (collection.config or not collection.unreadable):
        return
    problems = collection.unreadable + [
        f"{run_name(run)} ({run.state}{': ' if run.error else ''}{run.error})"
        for run in unfinished.itertuples()
    ]
    more = f"; and {len(problems) - _NAMED_IN_ERRORS:,} more" if len(problems) > _NAMED_IN_ERRORS else ""
    named = " ".join("; ".join(problems[:_NAMED_IN_ERRORS]).split())
    remedy = "To leave these out, add --partial (in Python, partial=True)"
    raise UserError(f"{collection.progress}. Not usable: {named}{more}. {remedy}")


def collect_runs(runs_dir: str | Path, config: str | Path | None = None, partial: bool = False) -> Collection:
    """The runs below `runs_dir`.

    `config` (default: a `config.yaml` in `runs_dir`) selects runs and tells which are missing; without
    one, all runs count. A run that is not finished is an error, unless `partial`.
    """
    runs_dir = Path(runs_dir)
    if config is None and (runs_dir / "config.yaml").is_file():
        config = runs_dir / "config.yaml"
    plan = None if config is None else load_plan(config)
    runs, unreadable, left_out = select_runs(runs_dir, plan)
    if not runs:
        raise UserError(
            f"there is no usable run below {runs_dir}" + "".join(f": {why}" for why in unreadable[:1])
        )
    collection = Collection(
        _runs_table(runs, runs_dir),
        _evaluations_table(runs),
        _experiments(runs, plan) if plan else {},
        plan.name if plan else "",
        unreadable,
        left_out,
    )
    if not partial:
        _require_complete(collection)
    return collection


def load_evaluations(
    runs_dir: str | Path, config: str | Path | None = None, partial: bool = False
) -> pd.DataFrame:
    """A row for each evaluation of each finished run, with the run's settings. Average within a `cell`."""
    collection = collect_runs(runs_dir, config, partial)
    finished = collection.runs.loc[collection.runs["state"] == FINISHED, ["cell", *CELL, "seed"]]
    return finished.reset_index().merge(collection.evaluations, on="run")

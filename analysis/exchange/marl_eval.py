"""`aerial export`: finished runs in marl-eval's layout, environment > task > algorithm > run > step.

marl-eval stacks each of its environments into one array, so all of an environment's tasks must have
the same algorithms, numbers of runs and steps.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aerial.analysis.collection import SOURCE, collect_runs
from aerial.analysis.evaluations import Floats, interpolate
from aerial.analysis.selection import FINISHED
from aerial.analysis.versions import under_newest_version
from aerial.envs.errors import UserError
from aerial.experiment.outputs import check_replaceable
from aerial.experiment.run_folder import write_atomically
from aerial.experiment.settings import DEC_TIGER, paper_defaults

_METRICS = ("win_rate", "return")
_SIGNATURE = rb'\{"(dec_tiger|smac_|messy_smac_)[^"]*":\{".*"run_1": \{"step_1": '


def export_marl_eval(runs_dir: Path, out_file: Path) -> list[str]:
    """Write the file, and return lines that say what it holds and what was left out."""
    if Path(out_file).is_dir():
        raise UserError(f"{out_file} is a folder: name the JSON file to write")
    check_replaceable(Path(out_file), _SIGNATURE, "an export")
    collection = collect_runs(runs_dir, partial=True)
    finished = collection.runs[collection.runs["state"] == FINISHED]
    if finished.empty:
        raise UserError(f"there is no finished run below {runs_dir}")
    # [evaluations, step and then each metric] for each run.
    ends = collection.evaluations["run"].searchsorted(collection.runs.index[1:])
    logs = np.split(collection.evaluations[["step", *_METRICS]].to_numpy(float), ends)
    notes = [f"{collection.progress}. Only finished runs are exported.", *collection.unreadable]
    with write_atomically(Path(out_file)) as file:
        # One environment at a time, as the paper's whole grid is over a million entries.
        for number, (name, runs) in enumerate(_environments(finished)):
            kept = _equal_numbers_of_seeds(runs)
            entry = f"{',' if number else '{'}{json.dumps(name)}:{json.dumps(_tasks(name, kept, logs))}\n"
            file.write(entry.encode())
            notes.append(_summary(name, kept, len(runs)))
        file.write(b"}\n")
    return [*notes, f"Wrote {out_file}"]


def _environments(finished: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each environment's runs, with a `method` column: the algorithm's name in the file."""
    named = finished.assign(environment=[_environment_name(run) for run in finished.itertuples()])
    for name, runs in named.groupby("environment"):
        runs = runs.assign(method=runs["cell"].map(_method_names(runs.drop_duplicates("cell"))))
        methods = runs.groupby("env")["method"].agg(lambda names: "\n".join(sorted(set(names))))
        parts = [part for _, part in runs.groupby(runs["env"].map(methods))]
        for part in parts:
            maps = sorted(set(part["env"]))
            yield (str(name) if len(parts) == 1 else "_".join([str(name), *maps])), part


def _environment_name(run: Any) -> str:
    if run.env == DEC_TIGER:
        name = DEC_TIGER
    elif run.phi or run.k:
        name = f"messy_smac_{run.backend}_phi{run.phi}_k{run.k}"
    else:
        name = f"smac_{run.backend}"
    return name if run.steps == paper_defaults(run.env)["steps"] else f"{name}_{run.steps}_steps"


def _method_names(cells: pd.DataFrame) -> dict[int, str]:
    """Each cell's algorithm, and whatever sets the cell apart from the others."""
    cells = under_newest_version(cells, cells)
    sources = [name for name in SOURCE if cells[name].nunique() > 1]
    names = {}
    for algorithm, group in cells.groupby("algorithm"):
        settings = [json.loads(departures).items() for departures in group["departures"]]
        for cell, own in zip(group.to_dict("records"), settings, strict=True):
            marks = [(name, cell[name]) for name in sources]
            marks += [item for item in own if not all(item in other for other in settings)]
            text = " ".join(f"{name}={value}" for name, value in marks)
            # marl-eval splits names at commas.
            names[cell["cell"]] = f"{algorithm} ({text.replace(',', ';')})" if text else str(algorithm)
    return names


def _equal_numbers_of_seeds(runs: pd.DataFrame) -> pd.DataFrame:
    """The lowest seeds of each cell: a choice that does not look at the results."""
    cells = runs.sort_values(["env", "method", "seed"]).groupby("cell")
    return cells.head(int(cells.size().min()))


def _shared_steps(name: str, logged: list[Floats]) -> Floats:
    """The logged steps if all runs agree, or else even ones: marl-eval draws them evenly spaced."""
    if all(np.array_equal(steps, logged[0]) for steps in logged):
        return logged[0]
    first, last = max(steps[0] for steps in logged), min(steps[-1] for steps in logged)
    if first > last:
        raise UserError(
            f"the runs of {name} share no step: one starts at {first:,.0f}, one ends at {last:,.0f}"
        )
    return np.unique(np.linspace(first, last, max(map(len, logged))).round())


def _tasks(name: str, runs: pd.DataFrame, logs: list[Floats]) -> dict[str, Any]:
    own_logs = [logs[run] for run in runs.index]
    steps = _shared_steps(name, [log[:, 0] for log in own_logs])
    incomplete = np.isnan(np.concatenate(own_logs)).any(axis=0)
    columns = {metric: column for column, metric in enumerate(_METRICS, 1) if not incomplete[column]}
    tasks: dict[str, Any] = {}
    for env, method, log in zip(runs["env"], runs["method"], own_logs, strict=True):
        seeds = tasks.setdefault(env, {}).setdefault(method, {})
        # marl-eval looks each run up under the first algorithm's names, so these cannot be seeds.
        seeds[f"run_{len(seeds) + 1}"] = _entries(steps, log, columns)
    return tasks


def _entries(steps: Floats, log: Floats, columns: dict[str, int]) -> dict[str, Any]:
    entries: dict[str, Any] = {
        f"step_{number}": {"step_count": int(step)} for number, step in enumerate(steps.tolist(), 1)
    }
    for metric, column in columns.items():
        values = interpolate(steps, log[:, 0], log[:, column]).tolist()
        for entry, value in zip(entries.values(), values, strict=True):
            entry[metric] = [value]
    return entries | {"absolute_metrics": {metric: [log[-1, column]] for metric, column in columns.items()}}


def _summary(name: str, kept: pd.DataFrame, finished: int) -> str:
    seeds = len(kept) // kept["cell"].nunique()
    line = f"{name}: {kept['env'].nunique()} × {kept['method'].nunique()} × {seeds} (tasks, algorithms, runs)"
    if finished > len(kept):
        line += f"; {finished - len(kept):,} with higher seeds are left out, as marl-eval needs equal numbers"
    return line

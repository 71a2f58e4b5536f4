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

from ...envs.errors import UserError
from ...experiment.outputs import check_replaceable
from ...experiment.registry import ALGORITHMS
from ...experiment.run_folder import write_atomically
from ...experiment.settings import DEC_TIGER, paper_defaults
from ..collection import SOURCE, collect_runs
from ..evaluations import Floats, interpolate
from ..selection import FINISHED
from ..versions import under_newest_version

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
            notes.append(_summary(name, kept, len(runs), max(logs[run][0, 0] for run in kept.index)))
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
        code = ["algorithm_edit"] if group["algorithm_edit"].nunique() > 1 or algorithm in ALGORITHMS else []
        for cell, own in zip(group.to_dict("records"), settings, strict=True):
            marks = [(name, cell[name]) for name in (*sources, *code) if cell[name] != ""]
            marks += [item for item in own if not all(item in other for other in settings)]
            text = " ".join(f"{name}={value}" for name, value in marks)
            # marl-eval splits names at commas.
            names[cell["cell"]] = f"{algorithm} ({text.replace(',', ';')})" if text else str(algorithm)
    return names


def _equal_numbers_of_seeds(runs: pd.DataFrame) -> pd.DataFrame:
    """The lowest seeds of each cell: a choice that does not look at the results."""
    cells = runs.sort_values(["env", "method", "seed"]).groupby("cell")
    return cells.head(int(cells.size().min()))


def _even_steps(name: str, logged: list[Floats]) -> Floats:
    """0 and the multiples of one interval, as marl-eval draws entry i at i times the interval."""
    first, last = int(max(steps[0] for steps in logged)), int(min(steps[-1] for steps in logged))
    if first > last:
        raise UserError(f"the runs of {name} share no step: one starts at {first:,}, one ends at {last:,}")
    most = max(1, last // max(first, 1))  # Every run has begun by the end of the first interval.
    wanted = min(most, max(1, max(map(len, logged)) - 1))
    exact = (count for count in range(wanted, min(most, 2 * wanted) + 1) if last % count == 0)
    count = next(exact, wanted)
    return np.arange(count + 1.0) * (last // count)


def _tasks(name: str, runs: pd.DataFrame, logs: list[Floats]) -> dict[str, Any]:
    own_logs = [logs[run] for run in runs.index]
    steps = _even_steps(name, [log[:, 0] for log in own_logs])
    incomplete = np.isnan(np.concatenate(own_logs)).any(axis=0)
    columns = {metric: column for column, metric in enumerate(_METRICS, 1) if not incomplete[column]}
    tasks: dict[str, Any] = {}
    for env, method, log in zip(runs["env"], runs["method"], own_logs, strict=True):
        seeds = tasks.setdefault(env, {}).setdefault(method, {})
        # marl-eval looks each run up under the first algorithm's names, so these cannot be seeds.
        seeds[f"run_{len(seeds) + 1}"] = _entries(steps, log, columns)
    return tasks


def _entries(steps: Floats, log: Floats, columns: dict[str, int]) -> dict[str, Any]:
    # marl-eval takes the interval to be the mean rise of step_count from 0, which a count of 0 would lower.
    entries: dict[str, Any] = {
        f"step_{number}": {"step_count": int(step)} if number > 1 else {}
        for number, step in enumerate(steps.tolist(), 1)
    }
    from_first_evaluation = np.concatenate([log[:1, 0], steps[1:]])
    for metric, column in columns.items():
        values = interpolate(from_first_evaluation, log[:, 0], log[:, column]).tolist()
        for entry, value in zip(entries.values(), values, strict=True):
            entry[metric] = [value]
    return entries | {"absolute_metrics": {metric: [log[-1, column]] for metric, column in columns.items()}}


def _summary(name: str, kept: pd.DataFrame, finished: int, latest_start: float) -> str:
    seeds = len(kept) // kept["cell"].nunique()
    line = f"{name}: {kept['env'].nunique()} × {kept['method'].nunique()} × {seeds} (tasks, algorithms, runs)"
    if finished > len(kept):
        line += f"; {finished - len(kept):,} with higher seeds are left out, as marl-eval needs equal numbers"
    if latest_start:
        line += f"; first evaluations, made by step {latest_start:,.0f}, are drawn at 0"
    return line

"""A Sacred run's test results and how the run ended."""

import math
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from ....envs.errors import UserError
from ....envs.log_stamp import stamps_among
from ....experiment.settings import RunSettings
from ...selection import metric_of
from .files import INFO, METRICS, RUN, as_number, read_object

# Each column of evaluations.csv that PyMARL logs, with its series and its possible range.
_COLUMNS = {
    "win_rate": ("test_battle_won_mean", 0.0, 1.0),
    "return": ("test_return_mean", -math.inf, math.inf),
    "length": ("test_ep_length_mean", 0.0, math.inf),
}
_LOSSES = ("loss", "loss_td", "critic_loss", "pg_loss")
_PROGRESS = ("episode", "return_mean", *_LOSSES)

# PyMARL exits without telling Sacred, which loses up to 10 s of log and leaves the status RUNNING.
_SECONDS_LOST_AT_EXIT = 10
_SHARE_OF_BUDGET_LOST_AT_EXIT = 0.01


@dataclass(frozen=True)
class Log:
    """info.json or metrics.json: two layouts of the same series."""

    file: str
    content: dict[str, Any]
    _parsed: dict[str, dict[int, Any]] = field(default_factory=dict)

    def series(self, key: str) -> dict[int, Any]:
        """Values by step; empty if the run did not log `key`."""
        if key not in self._parsed:
            self._parsed[key] = self._parse(key)
        return self._parsed[key]

    def _parse(self, key: str) -> dict[int, Any]:
        values = self.content.get(key)
        if values is None:
            return {}
        steps = self.content.get(f"{key}_T")
        if isinstance(values, dict):
            steps, values = values.get("steps"), values.get("values")
        # The step is appended first, so a file saved at that moment has one step too many.
        if not (isinstance(steps, list) and isinstance(values, list) and len(steps) - len(values) in (0, 1)):
            raise UserError(f"{key} in {self.file} does not have one step for each value")
        series: dict[int, Any] = {}
        previous = -1
        for step, value in zip(map(as_number, steps), values, strict=False):
            if not _is_finite(step) or step != int(step) or step <= previous:
                raise UserError(
                    f"the steps of {key} in {self.file} are not rising whole numbers: {step!r:.40}"
                )
            previous = int(step)
            series[previous] = as_number(value)
        return series


def _is_finite(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def read_log(folder: Path, env: str) -> Log:
    """The file with more tests in it. EPyMARL writes both, and a kill can leave either empty."""
    key = _COLUMNS[metric_of(env)][0]
    logs, problems = [], []
    for file in (METRICS, INFO):
        try:
            log = Log(file, read_object(folder / file))
            if not log.series(key):
                raise UserError(f"{file} has no {key}")
            logs.append(log)
        except UserError as problem:
            problems.append(str(problem))
    if not logs:
        raise UserError(f"no test results: {'; '.join(reversed(problems))}")
    return max(logs, key=lambda log: len(log.series(key)))


def evaluation_rows(log: Log, env: str) -> list[dict[str, float]]:
    """One row for each test, at the step that was logged."""
    score = metric_of(env)
    rows: dict[int, dict[str, float]] = {
        step: {"step": step, "env_steps": step} for step in log.series(_COLUMNS[score][0])
    }
    for column, (key, low, high) in _COLUMNS.items():
        for step, value in log.series(key).items():
            where = f"{key} in {log.file} at step {step:,}"
            if isinstance(value, dict):
                if column == score:
                    raise UserError(f"{where} is a pickled object, which is never loaded")
            elif not _is_finite(value):
                raise UserError(f"{where} is {value!r:.40}, not a finite number")
            elif not low <= value <= high:
                raise UserError(f"{where} is {value}, outside {low:g} to {high:g}")
            elif step in rows:
                rows[step][column] = float(value)
    return list(rows.values())


def read_stamp(log: Log) -> dict[str, str] | None:
    """The backend, version, phi and k that this suite's environment left in the log."""
    stamps = stamps_among(log.content)
    if len(stamps) > 1:
        raise UserError(f"{log.file} names more than one environment: {stamps[0]} and {stamps[1]}")
    if stamps and not stamps[0].keys() >= {"backend", "version", "phi", "k"}:
        raise UserError(f"{log.file} names its environment only in part: {stamps[0]}")
    return stamps[0] if stamps else None


def read_run(folder: Path) -> dict[str, Any]:
    """Sacred's own record. The results do not depend on it, so a run may lack it."""
    with suppress(UserError):
        return read_object(folder / RUN)
    return {}


def ending(
    log: Log, run: dict[str, Any], settings: RunSettings
) -> tuple[Literal["finished", "stopped", "failed"], str | None]:
    """The run's state and the cause of it. A run is finished when its log lacks nothing that was due."""
    for key in _LOSSES:
        for step, loss in log.series(key).items():
            if isinstance(loss, float) and not math.isfinite(loss):
                return "failed", f"it diverged: {key} is {loss} at step {step:,}"
    status, budget = run.get("status"), settings.steps
    tests = list(log.series(_COLUMNS[metric_of(settings.env)][0]))
    training = _training_steps(log)
    reached = max(steps[-1] for steps in (tests, *training))
    slack = _SHARE_OF_BUDGET_LOST_AT_EXIT * budget
    if status == "RUNNING" and budget - tests[-1] <= slack:
        return "finished", None
    # A run that says that it broke off gets no benefit of the doubt for the steps after its last entry.
    if status not in ("FAILED", "INTERRUPTED", "TIMEOUT"):
        gaps = [max(b - a for a, b in pairwise(steps)) for steps in training]
        slack = max(slack, min(gaps, default=budget) + _steps_lost_at_exit(run, reached))
    every_test = len(tests) > 1 and budget - tests[-1] < settings.test_interval_steps
    if every_test and (status == "COMPLETED" or budget - reached <= slack):
        return "finished", None
    return ("failed" if status == "FAILED" else "stopped"), f"its log ends at step {reached:,} of {budget:,}"


def _training_steps(log: Log) -> list[list[int]]:
    """When the run logged its progress, which it mostly does more often than it tests."""
    found = []
    for key in _PROGRESS:
        with suppress(UserError):
            found.append(list(log.series(key)))
    return [steps for steps in found if len(steps) > 1]


def _steps_lost_at_exit(run: dict[str, Any], reached: int) -> float:
    with suppress(KeyError, TypeError, ValueError):
        lasted = datetime.fromisoformat(run["heartbeat"]) - datetime.fromisoformat(run["start_time"])
        return reached * _SECONDS_LOST_AT_EXIT / max(lasted.total_seconds(), _SECONDS_LOST_AT_EXIT)
    return 0

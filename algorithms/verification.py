"""Checks a stored run against what this code computes."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from ..envs.catalogue import ENV_NAMES
from ..envs.errors import UserError
from ..experiment.identity import differences, new_record
from ..experiment.registry import ALGORITHMS, ROUNDING_VERSION
from ..experiment.run_folder import EVALUATIONS, OWN_ORIGIN, POLICY, RECORD, RunRecord, read_record
from .evaluation import make_env
from .fingerprints import LOGS, Row, fingerprint, logged_rows
from .logbook import as_logged
from .loop import SCORES, Diverged, scheduled_test
from .machine import describe_machine, tune_process
from .policy_file import load_policy
from .portability import is_portable_machine
from .run import Stopped, train

_LIBRARIES = ("torch", "numpy", "numba")


@dataclass
class Findings:
    """One sentence for each check that held, that failed, or that could not be made."""

    agreeing: list[str] = field(default_factory=list)
    differing: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)


class _Enough(Exception):
    """Training has come as far as was asked, or to a difference."""


def obstacle(record: RunRecord) -> str | None:
    """Why this code, on this machine, can repeat none of the run."""
    run, here = record.settings, describe_machine("cpu")["processor"]
    if record.origin != OWN_ORIGIN:
        return f"it was imported from {record.origin}"
    if run.backend != "sim":
        return "it was played in StarCraft II, which does not repeat"
    if record.state != "finished":
        return f"it is not finished ({record.state})"
    if not record.rounding:
        return "release 0.2.2 or older trained it, or it was resumed by a release that rounds otherwise"
    if record.rounding != ROUNDING_VERSION:
        return f"it has rounding {record.rounding}, not {ROUNDING_VERSION}: use release {record.code_version}"
    if run.algorithm not in ALGORITHMS or run.env not in ENV_NAMES:
        return f"this code lacks {run.env if run.algorithm in ALGORITHMS else run.algorithm}"
    if changed := differences(record, new_record(run, record.machine.get("device", "cpu"))):
        return f"other code trained it, with {changed}"
    for machine, causes in record.machine_bound.items():
        if machine != here and not machine.startswith("cuda"):
            return f"it repeats only on {machine}, not on {here}, as it used {', '.join(causes)}"
    if here not in record.machine_bound and not is_portable_machine():
        return "that takes Linux on an x86-64 processor with AVX2 and FMA"
    return None


def verify_run(folder: Path, steps: int | None) -> Findings:
    """For a run without an `obstacle`. Trains its first `steps` steps again, or all of them."""
    record, findings = read_record(folder), Findings()
    tune_process()
    for check in (_compare_fingerprints, _replay, _train_again):
        try:
            check(folder, record, steps, findings)
        except UserError as error:  # A file that does not open.
            findings.differing.append(str(error))
    findings.differing = list(dict.fromkeys(findings.differing))
    here = describe_machine("cpu")
    if findings.differing:
        findings.differing += [
            f"a possible cause: it was trained with {name} {record.machine.get(name)}, not {here[name]}"
            for name in _LIBRARIES
            if record.machine.get(name) != here[name]
        ]
    return findings


def _compare_fingerprints(folder: Path, record: RunRecord, _: int | None, findings: Findings) -> None:
    for name in (*LOGS, POLICY) if (folder / POLICY).exists() else LOGS:
        if fingerprint(folder / name) != record.fingerprints.get(name):
            findings.differing.append(f"{name} does not hold the numbers that {RECORD} has a hash of")


def _cell(value: float | None) -> str:
    return "empty" if value is None else f"{value:.10g}"


def _mismatches(stored: Row, computed: Row) -> Iterator[str]:
    for column, value in computed.items():
        if _cell(stored.get(column)) != _cell(value):
            yield f"{column} {_cell(stored.get(column))}, not {_cell(value)}"


def _replay(folder: Path, record: RunRecord, _: int | None, findings: Findings) -> None:
    if not (folder / POLICY).exists():
        findings.unchecked.append(f"the final evaluation: there is no {POLICY}")
        return
    run, agent = record.settings, load_policy(folder)
    with closing(make_env(run, run.test_episodes)) as env:
        outcome = scheduled_test(agent, run, env, run.steps)
    replayed: Row = {"step": run.steps} | dict(zip(SCORES, map(as_logged, outcome), strict=True))
    last = (logged_rows(folder / EVALUATIONS) or [{}])[-1]
    if wrong := list(_mismatches(last, replayed)):
        findings.differing.append(f"the last row of {EVALUATIONS} is not the policy's: {'; '.join(wrong)}")
    else:
        findings.agreeing.append("the final evaluation")


def _first_difference(stored: dict[str, list[Row]], again: Path, to_the_end: bool) -> str | None:
    for name in LOGS:
        computed = logged_rows(again / name)
        pairs = zip_longest(stored[name] if to_the_end else stored[name][: len(computed)], computed)
        for line, (theirs, ours) in enumerate(pairs, 2):
            if ours is None:
                return f"{name} goes on to line {line}, where training has ended"
            if theirs is None:
                return f"{name} lacks the row of step {_cell(ours['step'])}"
            if wrong := list(_mismatches(theirs, ours)):
                return f"{name}, line {line} (step {_cell(ours['step'])}), has {'; '.join(wrong)}"
    return None


def _train_again(folder: Path, record: RunRecord, steps: int | None, findings: Findings) -> None:
    run = record.settings
    if steps == 0:
        return
    if gpus := [machine for machine in record.machine_bound if machine.startswith("cuda")]:
        findings.unchecked.append(f"its training: it ran on {gpus[0]}")
        return
    stored, interval = {name: logged_rows(folder / name) for name in LOGS}, run.test_interval_steps
    # Only logged steps can be compared.
    last_step = run.steps if steps is None else min(run.steps, -(-steps // interval) * interval)
    compared = 0
    with tempfile.TemporaryDirectory(prefix="aerial-verify-") as temporary:
        again = Path(temporary)

        def compare_new_rows(env_steps: int) -> None:
            nonlocal compared
            if env_steps >= compared * interval and len(rows := logged_rows(again / EVALUATIONS)) > compared:
                compared = len(rows)
                if (compared - 1) * interval >= last_step or _first_difference(stored, again, False):
                    raise _Enough

        try:
            with suppress(_Enough, Diverged):
                train(run, again, checkpoint_seconds=float("inf"), on_progress=compare_new_rows)
        except Stopped:
            raise KeyboardInterrupt from None
        repeated = read_record(again)
        whole = repeated.state == "finished"
        if difference := _first_difference(stored, again, whole):
            findings.differing.append(difference)
        elif not whole and (compared - 1) * interval < last_step:
            findings.differing.append(f"trained again, {repeated.error}")
        elif whole and repeated.fingerprints[POLICY] != record.fingerprints.get(POLICY):
            findings.differing.append("training ends with other weights")
        else:
            findings.agreeing.append("all of its training" if whole else f"its first {last_step:,} steps")

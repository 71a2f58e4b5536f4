"""`aerial run --budget`: gives Snakemake one batch of runs after another, then writes the report."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ...analysis.budget.planner import Position
from ...analysis.claims import INCONCLUSIVE
from ...envs.errors import UserError
from ...experiment.plan import RUNS_FOLDER
from ...experiment.run_folder import write_atomically
from ..launching.endings import explain_stop
from ..launching.launch import TARGETS, USAGE_ERROR, Prepared, Slurm, prepare, wait_for_others
from ..status import Status
from ..sweep import TRAINED, report_of
from .ledger import LEDGER, Ledger
from .overview import claims_table, entries
from .standing import Budget, Standing, hours_text

_NO_REPORT = "train_all"
_DRY_RUN = {"-n", "--dry-run", "--dryrun"}
_SLURM_JOBS = 500
"""As in the Slurm profile."""
_SLURM_OVERHEAD_SECONDS = 15
"""Each of its jobs starts Snakemake twice, which took 6 s on an idle node and 13 s on a crowded one."""
_LEAST_LEASE_SECONDS, _USUAL_LEASE_SECONDS = 10, 60


class _Spender:
    def __init__(self, standing: Standing, prepared: Prepared, cores: int | None, slurm: bool) -> None:
        self.standing, self.prepared = standing, prepared
        self.at_once = cores or (_SLURM_JOBS if slurm else os.process_cpu_count() or 1)
        self.overhead_seconds = _SLURM_OVERHEAD_SECONDS if slurm else 0
        self.failed: set[int] = set()
        self.pace = 1.0
        self.batch_file = standing.ledger.path.with_name("batch.txt")

    def status(self) -> Status:
        return Status(self.standing.plan, self.standing.out)

    def _lease_seconds(self, batch: list[int]) -> float:
        """Long enough for a checkpoint and to spare the ledger. All together, a tenth of the budget."""
        jobs = min(self.at_once, len(batch))
        share = self.standing.budget.hours * 3600 / (10 * jobs)
        return max(_LEAST_LEASE_SECONDS, min(max(_USUAL_LEASE_SECONDS, jobs), share))

    def _rest_of_batch(self, position: Position) -> list[int]:
        """It comes before any new choice, which so does not depend on where the last call was stopped."""
        begun = set(
            self.batch_file.read_text(errors="replace").splitlines() if self.batch_file.exists() else []
        )
        useful = np.unique(np.concatenate([one.runs for one in self.standing.planner.design.claims])).tolist()
        return [
            place
            for place in useful
            if self.standing.names[place] in begun and position.unended[place] and place not in self.failed
        ]

    def next_batch(self) -> list[int]:
        standing = self.standing
        if wait_for_others(status := self.status()):
            status = self.status()
        position, self.pace = standing.position(self.failed), standing.pace(status)
        batch = (
            self._rest_of_batch(position)
            or position.next_runs(standing.seconds_left() / self.pace, self.at_once).tolist()
        )
        for run in (standing.plan.runs[place] for place in batch):
            if status.statuses[run].state == "done":  # Its job would end at once, and be paid for again.
                raise UserError(
                    f"{status.folders[run]} is finished, but no verdict counts it: move its copies away"
                )
        left = standing.seconds_left() - self.overhead_seconds
        return batch if batch and left >= self._lease_seconds(batch) else []

    def train(self, batch: list[int]) -> int | None:
        """An exit status, if the command ends here."""
        standing, names = self.standing, [self.standing.names[place] for place in batch]
        with standing.ledger.editing() as account:
            account.lease_seconds, account.overhead_seconds = (
                self._lease_seconds(batch),
                self.overhead_seconds,
            )
            with write_atomically(self.batch_file) as file:
                file.write("".join(f"{name}\n" for name in names).encode())
        markers = [TRAINED.format(run=name) for name in names]
        for marker in markers:
            (standing.out / marker).unlink(missing_ok=True)
        estimate = hours_text(self.pace * standing.planner.seconds[batch].sum())
        print(f"{standing.spent_text()}. Next: {len(batch):,} runs, about {estimate} h.", file=sys.stderr)
        snakemake = self.prepared.snakemake(*markers)
        ending = snakemake.run(standing.plan.name)
        if snakemake.interrupted:
            print(f"{standing.spent_text()}.\n{explain_stop(self.status())}", file=sys.stderr)
            return 1
        if snakemake.unknown_target:
            raise UserError(f"--budget chooses the runs itself: leave out {snakemake.unknown_target!r}")
        if ending == USAGE_ERROR or not snakemake.made_targets:
            return min(abs(ending), 1)
        made = [(standing.out / marker).exists() for marker in markers]
        self.failed |= {place for place, ended in zip(batch, made, strict=True) if not ended}
        if not ending and standing.ledger.read().spent_seconds == account.spent_seconds:
            raise UserError("Snakemake has trained nothing: check the arguments after `--`")
        return None

    def conclude(self, report: bool) -> int:
        standing, status = self.standing, self.status()
        position, pace = standing.position(), standing.pace(status)
        print(claims_table(entries(standing, position, pace)))
        failed = [place for place in sorted(self.failed) if position.unended[place]]
        if all(position.verdict(goal) != INCONCLUSIVE for goal in standing.planner.goals):
            way_on = "Every claim is settled."
        elif not (routes := position.routes()):
            way_on = "The open claims need more seeds than the config has."
        elif failed:
            way_on = "The same command tries the failed runs again."
        else:
            least = hours_text(pace * min(standing.planner.seconds[route.step].sum() for route in routes))
            way_on = f"The next runs need about {least} h: a higher --budget goes on from here."
        print(f"\n{standing.spent_text()}. {way_on}")
        if report:
            from ...paper_figures.report import write_report

            runs_dir, folder = standing.out / RUNS_FOLDER, standing.out / report_of(standing.plan)
            runs_dir.mkdir(exist_ok=True)
            write_report(runs_dir, folder, standing.config, partial=True)
            print(f"Report: {folder / 'index.html'}")
        if failed:
            lines = [*status.failures(), f"The claims that need {len(failed):,} failed runs could not go on."]
            print("\n".join(lines), file=sys.stderr)
        return 1 if failed else 0


@contextmanager
def _in_charge(ledger: Ledger, hours: float) -> Iterator[None]:
    """The jobs of this block draw on the ledger. A second command would change their budget under them."""
    try:
        lock = FileLock(ledger.path.with_name("command.lock")).acquire(timeout=0)
    except Timeout:
        raise UserError(f"another `aerial run` is spending {ledger.path}: stop it, or wait for it") from None
    with lock:
        with ledger.editing() as account:  # At once, as jobs of a killed command may still be drawing on it.
            account.budget_seconds = hours * 3600
        os.environ[LEDGER] = str(ledger.path.absolute())
        try:
            yield
        finally:
            del os.environ[LEDGER]


def spend(
    config: str,
    budget: Budget,
    out: Path,
    cores: int | None,
    slurm: Slurm | None,
    device: str,
    extra: Sequence[str],
) -> int:
    """Returns the exit status."""
    budget.checked_claims()
    passed_on = [word for word in extra if word != _NO_REPORT]
    if targets := [word for word in passed_on if word in TARGETS]:
        raise UserError(
            f"--budget chooses the runs itself: leave out {targets[0]!r}. {_NO_REPORT} skips the report"
        )
    if _DRY_RUN & set(extra):
        raise UserError("a budget's runs depend on their results: `aerial plan --budget` is its dry run")
    prepared = prepare(config, out, cores, slurm, device, passed_on)
    standing = Standing(prepared.plan, prepared.config, out, budget)
    spender = _Spender(standing, prepared, cores, bool(slurm))
    with _in_charge(standing.ledger, budget.hours):
        while batch := spender.next_batch():
            if (ending := spender.train(batch)) is not None:
                return ending
        return spender.conclude(report=_NO_REPORT not in extra)

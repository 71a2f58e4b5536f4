"""A budgeted run with two real jobs, for a workstation or for Slurm."""

import os
import signal

import pandas as pd

from aerial.experiment.plan import load_plan
from aerial.experiment.run_folder import find_runs, read_record
from aerial.workflow.budget.ledger import Ledger
from tests.workflow.support import aerial, plant, started, wait_for

CONFIG = """
extends: paper
only: [dec_tiger]
algorithms: [aerial, qmix]
seeds: 9
steps: 300
test_interval_steps: 150
batch_episodes: 4
"""


def killed_and_started_again(folder, *options):
    """AERIAL's planted runs are optimal, so any seven of QMIX settle the usual run. Five exist."""
    (folder / "mine.yaml").write_text(CONFIG)
    out = folder / "results"
    for run in load_plan(folder / "mine.yaml").runs:
        if run.algorithm == "aerial" or run.seed < 5:
            log = plant(out, run) / "evaluations.csv"
            log.write_text(log.read_text().replace(",-8,", ",7.4," if run.algorithm == "aerial" else ",-8,"))
    command, ledger = (
        ("run", "mine.yaml", "--budget=1", "--claim=dec_tiger_aerial_first", *options),
        Ledger(out / "mine/budget/spent.json"),
    )

    def trained():
        return [log for log in out.rglob("train.log") if "Finished" in log.read_text()]

    with started(folder, *command) as workflow:
        wait_for(trained, workflow)
        os.killpg(workflow.pid, signal.SIGKILL)
    before = ledger.read().spent_seconds
    said = aerial(folder, *command)

    records = [read_record(run) for run in find_runs(out / "runs/dec_tiger/qmix")]
    assert [(record.settings.seed, record.state) for record in records] == [(n, "finished") for n in range(7)]
    claim = pd.read_csv(out / "mine/report/claims.csv", index_col="claim").loc["dec_tiger_aerial_first"]
    assert (claim["usual_run"], claim["verdict"], claim["n"]) == ("supported", "inconclusive", 7)
    assert "The open claims need more seeds" in said
    training = sum(pd.read_csv(log.with_name("evaluations.csv"))["seconds"].max() for log in trained())
    assert before > 0 and training < ledger.read().spent_seconds < 3600
    return before, ledger.read().spent_seconds

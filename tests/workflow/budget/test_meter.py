import subprocess
import sys
import time

import psutil
import pytest

from aerial.envs.errors import UserError
from aerial.workflow.budget import meter
from aerial.workflow.budget.ledger import Ledger
from tests.workflow.support import PATIENCE_SECONDS, wait_for

POLITE = "trap 'echo saved > checkpoint; exit 1' TERM; touch begun; while :; do sleep 0.05; done"
STUBBORN = "trap '' TERM; touch begun; exec sleep 600"


def ledger_with(folder, budget, lease):
    with (ledger := Ledger(folder / "spent.json")).editing() as account:
        account.budget_seconds, account.lease_seconds = budget, lease
    return ledger


def metered(ledger, script):
    command = [sys.executable, "-m", meter.__name__, ledger.path, "sh", "-c", script]
    return subprocess.Popen(command, cwd=ledger.path.parent)


def test_a_failed_job_keeps_its_status_and_pays_for_just_its_time(tmp_path):
    ledger, start = ledger_with(tmp_path, 1000, 100), time.monotonic()
    assert metered(ledger, "sleep 0.3; exit 7").wait(PATIENCE_SECONDS) == 7
    assert 0.3 <= ledger.read().spent_seconds <= time.monotonic() - start


def test_jobs_that_would_never_end_share_the_budget_and_stop_within_it(tmp_path):
    ledger = ledger_with(tmp_path, 7, 3)
    jobs = [metered(ledger, script) for script in (POLITE, STUBBORN)]
    assert [job.wait(PATIENCE_SECONDS) for job in jobs] == [0, 0]
    assert (tmp_path / "checkpoint").exists()
    assert 3 < ledger.read().spent_seconds <= 7


def test_no_job_starts_that_cannot_be_paid_for(tmp_path):
    ledger = ledger_with(tmp_path, 5, 60)
    assert metered(ledger, POLITE).wait(PATIENCE_SECONDS) == 0
    assert not (tmp_path / "begun").exists() and ledger.read().spent_seconds < 5


def test_a_killed_meter_has_paid_ahead_and_takes_its_job_along(tmp_path):
    ledger = ledger_with(tmp_path, 1000, 100)
    process = metered(ledger, STUBBORN)
    wait_for((tmp_path / "begun").exists, process)
    (job,) = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    for _ in range(600):
        if not psutil.wait_procs([job], 0.1)[1] or job.status() == psutil.STATUS_ZOMBIE:
            break
    else:
        pytest.fail("the job lives on")
    assert ledger.read().spent_seconds >= 100


def test_a_signal_reaches_the_job(tmp_path):
    process = metered(ledger_with(tmp_path, 1000, 100), POLITE)
    wait_for((tmp_path / "begun").exists, process)
    process.terminate()
    assert process.wait(PATIENCE_SECONDS) == 1 and (tmp_path / "checkpoint").exists()


def test_a_damaged_ledger_is_not_taken_for_an_empty_one(tmp_path):
    (tmp_path / "spent.json").write_text('{"budget_seconds": 3')
    with pytest.raises(UserError, match=r"spent\.json is damaged"):
        Ledger(tmp_path / "spent.json").draw(1)

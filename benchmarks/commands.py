"""Each `aerial` command on a small and a large input, start-up included: `python -m benchmarks.commands`.

Name some commands after that to time only those.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

import numpy as np

PUBLISHED = Path(__file__).parents[1] / "published"
LARGE_IMPORT = 960

# What each case is, and its arguments. They run in this order, in one folder.
CASES = [
    ("start-up alone", "--version"),
    ("all settings", "settings"),
    ("horizon 4", "solve"),
    ("classic, horizon 5", "solve --classic --horizon 5"),
    ("`quick`", "plan quick"),
    ("`paper`", "plan paper"),
    ("`paper`, with a budget of 250 hours", "plan paper --budget 250"),
    ("QMIX on 3m, 1 step", "train --algorithm qmix --env 3m --steps 1 --out small"),
    ("AERIAL on 3s5z, 5,000 steps", "train --algorithm aerial --env 3s5z --steps 5000 --out large"),
    ("3m, 32 episodes", "evaluate small --episodes 32"),
    ("3s5z, 4,000 episodes", "evaluate large --episodes 4000"),
    ("the run on 3m", "verify small"),
    ("the run on 3s5z, all of it", "verify large --steps all"),
    ("2 runs of 300 steps, and their report", "run tiny.yaml --cores 1"),
    ("the same, with nothing to do", "run tiny.yaml --cores 1"),
    ("a dry run of `paper`", "run paper --out dry -- -n"),
    ("2 runs", "status tiny.yaml"),
    ("`paper`, not begun", "status paper"),
    ("1 log of 200 tests", "import sacred/0 --out one"),
    (f"{LARGE_IMPORT} such logs", "import sacred --out many"),
    ("1 run", "export one --out one.json"),
    (f"{LARGE_IMPORT} runs", "export many --out many.json"),
    ("1 run", "report one --out report_one"),
    ("`published`", f"report {shlex.quote(str(PUBLISHED))} --out report_published"),
    (f"{LARGE_IMPORT} runs", "report many --out report_many"),
]
# The cases of these commands read what the others write.
NEEDS = {"evaluate": "train", "verify": "train", "status": "run", "export": "import", "report": "import"}
# These do what only a first use does: compile kernels, and measure the machine.
WARM_UP = {
    "plan": "plan quick",
    "train": "train --algorithm aerial --env 3m --steps 1500 --out warm",
    "evaluate": "evaluate warm --episodes 1",
    "run": "train --algorithm qmix --env dec_tiger --steps 300 --out warm_tiger",
}
TINY = {"algorithms": ["qmix"], "seeds": 2, "experiments": {"dec_tiger": {"env": "dec_tiger", "steps": 300}}}


def write_inputs(folder: Path) -> None:
    """A config, and made-up Sacred logs of 8 methods on 6 maps."""
    (folder / "tiny.yaml").write_text(json.dumps(TINY))
    rng, steps = np.random.default_rng(0), list(range(50, 2_000_000, 10_000))
    maps = ["3s5z", "10m_vs_11m", "2c_vs_64zg", "3s_vs_5z", "5m_vs_6m", "3s5z_vs_3s6z"]
    for seed in range(LARGE_IMPORT):
        config = {
            "name": f"method{seed // 6 % 8}", "learner": "q_learner", "seed": seed,
            "env": "sc2", "env_args": {"map_name": maps[seed % 6], "game_version": "4.10"},
            "t_max": 2_000_000, "test_interval": 10_000, "test_nepisode": 32,
        }  # fmt: skip
        series = ["test_battle_won_mean", "test_return_mean", "test_ep_length_mean", "return_mean", "loss"]
        log = {key: rng.random(len(steps)).tolist() for key in series} | {f"{key}_T": steps for key in series}
        run = folder / "sacred" / str(seed)
        run.mkdir(parents=True)
        for name, content in {"config": config, "info": log, "run": {"status": "COMPLETED"}}.items():
            (run / f"{name}.json").write_text(json.dumps(content))


def measure(arguments: str, folder: Path) -> tuple[float, float]:
    """Processor seconds of the command and its jobs, and the peak megabytes of the largest of them."""
    command = [str(Path(sys.executable).with_name("aerial")), *shlex.split(arguments)]
    with tempfile.TemporaryFile("w+") as printed:
        process = subprocess.Popen(command, cwd=folder, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            printed.seek(0)
            raise SystemExit(f"aerial {arguments} failed:\n{printed.read()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main(only: Collection[str] = ()) -> None:
    wanted = {*only, *(NEEDS[name] for name in only if name in NEEDS)} or {
        case.split()[0] for _, case in CASES
    }
    print("\n| Command | Input | Seconds | Peak MB |\n|---|---|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        for name, arguments in WARM_UP.items():
            if name in wanted:
                measure(arguments, folder)
        for what, arguments in CASES:
            if (name := arguments.split()[0]) in wanted:
                seconds, megabytes = measure(arguments, folder)
                print(f"| `{name}` | {what} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

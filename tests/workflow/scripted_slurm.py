"""Slurm's commands for tests. A job trains nothing: it only ends, as `cluster.json` beside the command says.

The keys of that file: `refusal` is what `sbatch` says, always or while `limit` jobs are queued. `endings` are
the states in which the first jobs end, or None for one that drops out; the rest complete. `outages` is the
number of calls that `squeue` fails at first. `output` goes into each job's output. `steps` are those that
each job's run has logged by its end.
"""

import fcntl
import json
import re
import sys
from pathlib import Path


def value_of(option):
    return sys.argv[sys.argv.index(option) + 1]


def sbatch(cluster):
    jobs = cluster.setdefault("jobs", [])
    cluster.setdefault("calls", []).append(sys.argv[1:])
    if "refusal" in cluster and sum(not job["seen"] for job in jobs) >= cluster.get("limit", 0):
        sys.exit(cluster["refusal"])
    endings = cluster.get("endings", [])
    run = re.search(r"train:run=([\w./-]+)", sys.argv[-1])[1]
    state = endings[len(jobs)] if len(jobs) < len(endings) else "COMPLETED"
    jobs.append({"run": run, "state": state, "seen": False})
    Path(value_of("--output").replace("%j", str(len(jobs)))).write_text(cluster.get("output", ""))
    if steps := cluster.get("steps"):
        Path("runs", run).mkdir(parents=True, exist_ok=True)
        Path("runs", run, "evaluations.csv").write_text(f"env_steps,seconds\n{steps[len(jobs) - 1]},1\n")
    if state in ("COMPLETED", "FORGOTTEN", "PENDING|JobHeldAdmin"):
        marker = Path(".workflow/trained", run)
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    print(len(jobs))


def squeue(cluster):
    cluster["outages"] = cluster.get("outages", 0) - 1
    if cluster["outages"] >= 0:
        sys.exit("slurm_load_jobs error: Socket timed out on send/recv operation")
    for number, job in enumerate(cluster.get("jobs", []), 1):
        job["seen"] = True
        if job["state"] not in (None, "FORGOTTEN"):
            print(f"{number}|{job['state']}")
        if job["state"] == "PENDING|JobHeldAdmin":
            job["state"] = "COMPLETED"


def scancel(cluster):
    cluster.setdefault("cancelled", []).append(sys.argv[1:])


def main():
    command = Path(sys.argv[0])
    with command.with_name("cluster.json").open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        cluster = json.load(file)
        try:
            {"sbatch": sbatch, "squeue": squeue, "scancel": scancel}[command.name](cluster)
        finally:
            file.seek(0)
            file.truncate()
            json.dump(cluster, file)


if __name__ == "__main__":
    main()

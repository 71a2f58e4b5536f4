"""Short runs of every algorithm, whose results `digests.json` holds.

`python -m tests.algorithms.digests` writes that file, and `--check` compares with it.
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

from aerial.algorithms.run import train
from aerial.envs.versions import released_version
from aerial.experiment.registry import ALGORITHMS, LEARNER_VERSION, ROUNDING_VERSION
from aerial.experiment.run_folder import read_record
from tests.algorithms.runs import tiny

FILE = Path(__file__).with_name("digests.json")
ADVICE = (
    "Training gives other bits than tests/algorithms/digests.json holds. If that is meant, raise a version "
    "in experiment/registry.py: LEARNER_VERSION if the mathematics changed, ROUNDING_VERSION if only the "
    "rounding did (or else the environment's version). Then run `python -m tests.algorithms.digests`."
)
BUILT_IN = [
    name
    for name, entry in ALGORITHMS.items()
    if entry.builder.split(":")[0].split(".")[-1] in ("value_algorithms", "mappo")
]
# Widths that fill no vector evenly, and batches of several blocks.
_ODD = {
    "aerial": {"agent_width": 70, "attention_width": 83, "mixing_width": 21, "batch_episodes": 6},
    "qplex": {"hypernet_width": 37, "qplex_kernels": 3},
    "mappo": {"agent_width": 9, "critic_width": 45, "ppo_episodes": 10, "gae_lambda": 0.9},
}
CASES = {f"{name} {env}": (name, env, {}) for name in BUILT_IN for env in ("dec_tiger", "3m")}
CASES |= {f"{name} 10m_vs_11m": (name, "10m_vs_11m", changes) for name, changes in _ODD.items()}


def versions(case):
    return f"{LEARNER_VERSION} {ROUNDING_VERSION} {released_version(CASES[case][1], 'sim')}"


def run_case(case):
    """Its digest, and what binds it to this machine."""
    algorithm, env, changes = CASES[case]
    with tempfile.TemporaryDirectory() as folder:
        train(tiny(algorithm, env, **changes), Path(folder))
        record = read_record(Path(folder))
    return hashlib.sha256(json.dumps(record.fingerprints).encode()).hexdigest()[:16], record.machine_bound


def stored():
    return json.loads(FILE.read_text())


if __name__ == "__main__":
    old = stored()
    new = {case: {"versions": versions(case), "digest": run_case(case)[0]} for case in CASES}
    changed = [case for case in CASES if case in old and old[case]["digest"] != new[case]["digest"]]
    if "--check" in sys.argv:
        print(f"{sum(old.get(case) == new[case] for case in CASES)} of {len(CASES)} digests match")
    if refused := [
        case for case in changed if "--check" in sys.argv or old[case]["versions"] == versions(case)
    ]:
        sys.exit(f"{', '.join(refused)}: {ADVICE}")
    if "--check" not in sys.argv:
        FILE.write_text(json.dumps(new, indent=1) + "\n")

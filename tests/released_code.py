"""The hashes of all code and data that can change a result. `make record-code` checks them in."""

import json

from aerial.envs.catalogue import BACKENDS, ENV_NAMES
from aerial.envs.edits import RELEASED
from aerial.envs.versions import backend_hashes
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.training_code import algorithm_hashes, shared_hashes


def present_hashes():
    parts = [shared_hashes(on_gpu=True), *(algorithm_hashes(name, on_gpu=True) for name in ALGORITHMS)]
    for env in ENV_NAMES:
        for backend in BACKENDS:
            parts += backend_hashes(env, backend, messy=True).values()
    return {name: value for hashes in parts for name, value in hashes.items()}


def record(path):
    path.write_text(json.dumps(present_hashes(), indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    from aerial.algorithms.portability import is_portable_machine

    if not is_portable_machine():
        raise SystemExit("the digests of training were skipped: record on Linux with AVX2 and FMA")
    record(RELEASED)

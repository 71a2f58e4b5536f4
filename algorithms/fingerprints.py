"""A run's results as numbers, without its timings and whatever a file's format adds."""

import csv
import hashlib
from pathlib import Path

from ..envs.errors import UserError
from ..experiment.run_folder import EVALUATIONS, POLICY, TRAINING_METRICS
from .storage import archive

LOGS = (EVALUATIONS, TRAINING_METRICS)
_TIMINGS = ("seconds", "steps_per_second")

type Row = dict[str, float | None]


def logged_rows(path: Path) -> list[Row]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return [
            {name: float(cell) if cell else None for name, cell in row.items() if name not in _TIMINGS}
            for row in csv.DictReader(lines)
        ]
    except FileNotFoundError:
        raise UserError(f"{path.name} is missing") from None
    except ValueError, TypeError, csv.Error:
        raise UserError(f"{path.name} is not a table of numbers") from None


def fingerprint(path: Path) -> str:
    """Of a log or a policy."""
    digest = hashlib.sha256()
    if path.name == POLICY:
        with archive(path, "restore it") as arrays:
            for name in sorted(arrays):
                if not name.startswith("network/"):  # Notes on the network, made with torch's own kernels.
                    digest.update(f"{name} {arrays[name].shape}".encode() + arrays[name].tobytes())
    else:
        digest.update(repr([sorted(row.items()) for row in logged_rows(path)]).encode())
    return digest.hexdigest()[:32]


def fingerprints(folder: Path) -> dict[str, str]:
    return {name: fingerprint(folder / name) for name in (*LOGS, POLICY)}

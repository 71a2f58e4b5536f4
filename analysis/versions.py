"""Runs of simulator versions that play their map alike."""

import pandas as pd

from aerial.envs.maps import SIMULATOR_VERSION, first_alike
from aerial.experiment.identity import version_order
from aerial.experiment.settings import DEC_TIGER


def is_simulated(rows: pd.DataFrame) -> pd.Series:
    return (rows["backend"] == "sim") & (rows["env"] != DEC_TIGER)


def _plays_alike(rows: pd.DataFrame, version: str) -> pd.Series:
    return is_simulated(rows) & (
        rows["backend_version"] == [first_alike(env, version) for env in rows["env"]]
    )


def _versions(rows: pd.DataFrame) -> list[str]:
    """The simulator's, newest first."""
    return sorted(set(rows["backend_version"][is_simulated(rows)]), key=version_order, reverse=True)


def under_newest_version(rows: pd.DataFrame, finished: pd.DataFrame) -> pd.DataFrame:
    """`rows` under their newest simulator version, wherever it plays the map as their own does.

    A version that has no `finished` row yet is passed over if it would outdate the newest that have.
    """
    leading = finished[is_simulated(finished) & finished["backend_version"].isin(_versions(finished)[:1])]
    for version in _versions(rows):
        if _plays_alike(leading, version).all():
            return rows.assign(
                backend_version=rows["backend_version"].mask(_plays_alike(rows, version), version)
            )
    return rows


def under_shown_version(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` under this release's version if it plays all their maps alike, so that captions agree."""
    present = str(SIMULATOR_VERSION)
    alike = _plays_alike(rows, present)
    if alike.sum() < is_simulated(rows).sum():
        return under_newest_version(rows, rows)
    return rows.assign(backend_version=rows["backend_version"].mask(alike, present))

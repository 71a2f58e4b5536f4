"""Runs whose environments differ in version, but in nothing that those runs read."""

import pandas as pd

from ..envs.maps import SIMULATOR_VERSION, first_alike
from ..envs.versions import MAP, MESSY, join_version, split_version
from ..experiment.identity import version_order
from ..experiment.settings import DEC_TIGER


def is_simulated(rows: pd.DataFrame) -> pd.Series:
    return (rows["backend"] == "sim") & (rows["env"] != DEC_TIGER)


def _numbers(rows: pd.DataFrame) -> pd.Series:
    return rows["backend_version"].map(lambda version: split_version(version)[0])


def _edits(rows: pd.DataFrame, part: str) -> pd.Series:
    return rows["backend_version"].map(lambda version: split_version(version)[1].get(part, ""))


def _rewritten(rows: pd.DataFrame, where: pd.Series, number: str = "", **edited: str) -> pd.DataFrame:
    def rewrite(version: str) -> str:
        own_number, own_edits = split_version(version)
        return join_version(number or own_number, own_edits | edited)

    versions = rows["backend_version"]
    return rows.assign(backend_version=versions.mask(where, versions.map(rewrite)))


def _plays_alike(rows: pd.DataFrame, number: str) -> pd.Series:
    return is_simulated(rows) & (_numbers(rows) == [first_alike(env, number) for env in rows["env"]])


def superseded(rows: pd.DataFrame) -> list[str]:
    """The rows' simulator versions that play their map otherwise than this release does."""
    numbers = set(_numbers(rows)[is_simulated(rows) & ~_plays_alike(rows, str(SIMULATOR_VERSION))])
    return sorted(number for number in numbers if number.isdigit())


def _newest_first(rows: pd.DataFrame) -> list[str]:
    return sorted(set(_numbers(rows)[is_simulated(rows)]), key=version_order, reverse=True)


def _under_newest_number(rows: pd.DataFrame, finished: pd.DataFrame) -> pd.DataFrame:
    leading = finished[is_simulated(finished) & _numbers(finished).isin(_newest_first(finished)[:1])]
    for number in _newest_first(rows):
        if _plays_alike(leading, number).all():
            return _rewritten(rows, _plays_alike(rows, number), number)
    return rows


def under_newest_version(rows: pd.DataFrame, finished: pd.DataFrame) -> pd.DataFrame:
    """`rows` under their newest simulator version, wherever it plays the map as their own does.

    A version that has no `finished` row yet is passed over if it would outdate the newest that have.
    A user's map stands beside the others, unless the rows hold it in two forms.
    """
    of_map = _edits(rows, MAP)
    in_one_form = of_map.groupby([rows["backend"], rows["env"]]).transform("nunique") == 1
    return _rewritten(_under_newest_number(rows, finished), in_one_form & (of_map != ""), "", **{MAP: ""})


def with_messy_edit(rows: pd.DataFrame) -> pd.DataFrame:
    """Plain battles read none of MessySMAC's code, so they belong in a sweep with those of its one edit."""
    is_messy = (rows["phi"] > 0) | (rows["k"] > 0)
    for backend, found in _edits(rows, MESSY)[is_messy].groupby(rows["backend"]):
        if found.nunique() == 1 and found.iloc[0]:
            plain = ~is_messy & (rows["backend"] == backend) & (rows["env"] != DEC_TIGER)
            rows = _rewritten(rows, plain, "", **{MESSY: found.iloc[0]})
    return rows

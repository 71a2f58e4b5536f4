"""The page's account of the runs: how many, under which settings, by which code and at what cost."""

import json

import pandas as pd

from ...analysis import paper, scope
from ...analysis.cells import algorithm_label
from ...analysis.collection import SOURCE, Collection, run_name
from ...analysis.experiments import members
from ...analysis.selection import FINISHED, OWN_ORIGIN
from ...analysis.variants import value_text
from ...envs.catalogue import BACKEND_LABELS
from ...experiment.settings import DEC_TIGER, paper_defaults
from ..tables import Table

MAX_ROWS = 200
_MAX_NAMES = 6


def _capped(header: list[str], rows: list[list[str]], text_columns: int) -> Table:
    more = [[f"and {len(rows) - MAX_ROWS:,} more, all in runs.csv", *[""] * (len(header) - 1)]]
    return Table(header, rows[:MAX_ROWS] + more * (len(rows) > MAX_ROWS), text_columns=text_columns)


def _some(names: pd.Series, plural: str) -> str:
    return scope.listed(names) if names.nunique() <= _MAX_NAMES else f"{names.nunique()} {plural}"


def progress(collection: Collection) -> Table:
    runs = collection.runs
    groups = collection.experiments or {
        name: list(rows) for name, rows in members(collection).items() if len(rows)
    }
    states = sorted(set(runs["state"]) - {FINISHED})
    rows = []
    for name, own in [
        *((name, runs.loc[chosen]) for name, chosen in groups.items()),
        ("All, each run once", runs),
    ]:
        counts = [
            (own["state"] != "duplicate").sum(),
            *((own["state"] == state).sum() for state in (FINISHED, *states)),
        ]
        hours = f"{own['seconds'].sum() / 3600:,.2f}" if own["seconds"].count() else "–"
        rows.append([name, *(f"{count:,}" for count in counts), f"{own['step'].sum():,.0f}", hours])
    counted = ["Planned" if collection.config else "Found", "Finished", *map(str.capitalize, states)]
    return Table(["Experiment", *counted, "Steps trained", "Core-hours"], rows)


def left_out(collection: Collection) -> Table:
    rows = [["", "unreadable", error] for error in collection.unreadable]
    rows += [[run_name(run), str(run.state), str(run.error)] for run in collection.unfinished.itertuples()]
    return _capped(["Run", "State", "Cause"], rows, text_columns=3)


def departures(collection: Collection) -> Table:
    found = []
    runs = collection.distinct
    cells = runs.assign(runs=runs.groupby("cell")["seed"].transform("size")).drop_duplicates("cell")
    tried = {"env": (DEC_TIGER, *paper.MAPS), "phi": paper.swept("phi"), "k": paper.swept("k")}
    for cell in cells.to_dict("records"):
        usual = {**paper_defaults(cell["env"]), "backend": "sc2", "seeds": paper.SEEDS}
        usual |= dict.fromkeys(tried, "not tried")
        if cell["env"] == DEC_TIGER:
            usual |= {"backend": cell["backend"], "seeds": paper.DEC_TIGER_SEEDS}
        own = {"backend": cell["backend"], "steps": cell["steps"], "seeds": cell["runs"]}
        own |= json.loads(cell["departures"]) | {
            name: cell[name] for name, values in tried.items() if cell[name] not in values
        }
        found += [
            cell | {"setting": name, "value": value_text(value), "paper": value_text(usual.get(name, "–"))}
            for name, value in own.items()
            if value != usual.get(name)
        ]
    key_columns = ["setting", "value", "paper"]
    groups = pd.DataFrame(found, columns=[*key_columns, "env", "algorithm", "runs"]).groupby(key_columns)
    rows = [
        [
            *map(str, key),
            _some(cells["env"], "maps"),
            _some(cells["algorithm"].map(algorithm_label), "algorithms"),
            f"{cells['runs'].sum():,}",
        ]
        for key, cells in groups
    ]
    return _capped(
        ["Setting", "Here", "In the paper", "Environments", "Algorithms", "Runs"], rows, text_columns=5
    )


def versions(collection: Collection) -> Table:
    runs = collection.runs[collection.runs["path"] != ""]
    rows = []
    for _, own in runs.groupby([runs["env"] == DEC_TIGER, "backend", *SOURCE, "current", "machine"]):
        run = own.iloc[0]
        backend = "Dec-Tiger" if run["env"] == DEC_TIGER else BACKEND_LABELS[run["backend"]]
        learner = f", learner {run['learner_version']}" if run["origin"] == OWN_ORIGIN else ""
        learner += f", training code edited ({run['training_edit']})" if run["training_edit"] else ""
        note = "" if run["current"] else " (this release would train them differently)"
        machine = ", ".join(f"{name} {value}" for name, value in json.loads(run["machine"]).items())
        trainer = [f"{run['origin']}{learner}{note}", _some(own["code_version"], "versions")]
        rows.append(
            [
                f"{backend} {run['backend_version']}",
                *trainer,
                machine,
                f"{len(own):,}",
                f"{own['restarts'].sum():,}",
            ]
        )
    return _capped(
        ["Backend", "Trained by", "Code", "Machine", "Runs", "Game restarts"], rows, text_columns=4
    )

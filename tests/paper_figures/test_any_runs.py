"""Whatever mix of runs a folder holds, the report's numbers keep their meaning."""

import random
import re

import numpy as np
import pytest

from aerial.analysis.collection import collect_runs
from aerial.analysis.scores import score_runs
from aerial.paper_figures import sweep_figure, table1
from aerial.paper_figures.page import beside_paper, diagnostics, paper_charts, verdict_summary
from tests.analysis.synthetic import write_run

ODDITIES = [
    {"backend": "sc2"},
    {"origin": "pymarl", "learner_version": 0},
    {"steps": 500},
    {"gamma": 0.5},
    {"state": "failed"},
    {"state": "running"},
    {"state": "failed", "error": "it diverged"},
    {"backend": "unrecorded", "origin": "pymarl"},
    {"algorithm_edit": "0123abcd"},
]


def write_random_runs(root, seed):
    rng = random.Random(seed)
    for run in range(rng.choice([1, 5, 40, 120])):
        env = rng.choice(["dec_tiger", "3s5z", "3s5z", "3m"])
        phi, k = (0, 0) if env == "dec_tiger" else rng.choice([(0, 0), (0.15, 10), (0.1, 10), (0.15, 0)])
        fields = {"algorithm": rng.choice(["aerial", "qmix", "mine"]), "env": env, "phi": phi, "k": k}
        fields |= rng.choice(ODDITIES) if rng.random() < 0.4 else {}
        write_run(root, rng.choice([0, 0, 1, rng.random()]), seed=run, **fields)


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_runs(tmp_path, seed):
    write_random_runs(tmp_path, seed)
    collection = collect_runs(tmp_path, partial=True)
    scores = score_runs(collection)
    assert set(scores.seeds["run"]) == set(collection.runs.index)
    finished = collection.runs[collection.runs["state"] == "finished"]
    assert set(scores.seeds.dropna(subset="score")["run"]) == set(finished.index)
    for table in (scores.cells, scores.curves, scores.robustness, scores.aggregates):
        assert not (
            (table["ci_low"] > table["mean"] + 1e-9) | (table["ci_high"] < table["mean"] - 1e-9)
        ).any()
    main = scores.cells[scores.cells["main"]]
    assert not main.duplicated(["experiment", "backend", "env", "phi", "k", "algorithm"]).any()
    assert (
        main.groupby(["experiment", "backend", "env", "phi", "k"])[["steps", "origin"]].nunique() == 1
    ).all(axis=None)
    for along in ("phi", "k"):
        for _, rows in (
            sweep_figure.points_along(scores, along)
            .dropna(subset="maps_best")
            .groupby(["backend", "group", "phi", "k"])
        ):
            assert np.isclose(rows["maps_best"].sum(), rows["maps"].max())
    shown = table1.table(scores.cells_of("smac"))
    assert sum(entry != "–" for row in shown.rows for entry in row[1:]) == len(scores.cells_of("smac"))
    for claim in verdict_summary.claim_rows(scores):
        assert "nan" not in claim["mean"] + claim["wording"] + claim["reason"]
    charts = [
        paper_charts.dec_tiger(scores),
        paper_charts.messy_smac(scores),
        paper_charts.sweep(scores, "k"),
    ]
    others = [
        beside_paper.differences(scores),
        *diagnostics.aggregates(scores),
        *diagnostics.each_seed(collection, scores),
    ]
    assert not re.search(r"\bnan\b", str(charts + others))

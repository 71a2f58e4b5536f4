"""Run folders with chosen scores, written without training.

`python -m tests.analysis.synthetic CONFIG RUNS_DIR` makes up a whole plan, to time or view a large report.
"""

import sys
import zlib
from pathlib import Path

import numpy as np

from aerial.analysis.collection import collect_runs
from aerial.analysis.paper import paper_values
from aerial.analysis.scores import score_runs
from aerial.envs import ENV_NAMES, backend_version
from aerial.experiment.identity import run_path
from aerial.experiment.plan import load_plan
from aerial.experiment.run_folder import EVALUATION_COLUMNS, EVALUATIONS, RECORD, RunRecord
from aerial.experiment.settings import DEC_TIGER, RunSettings, paper_defaults

SETTING_NAMES = set(RunSettings.model_fields)


def write_run(root, final=0.5, *, curve=None, length=4.0, place=None, **fields):
    """`fields` are settings or fields of the record; `curve` is (step, score) pairs."""
    chosen = {"algorithm": "qmix", "env": "3s5z"} | {
        name: fields.pop(name) for name in SETTING_NAMES & set(fields)
    }
    settings = RunSettings(**{**paper_defaults(chosen["env"]), **chosen})
    record = {
        "state": "finished",
        "backend_version": backend_version(settings.env, "sim") if settings.env in ENV_NAMES else "1",
        "learner_version": 1,
        "code_version": "0.1.0",
    } | fields
    folder = root / (place or f"{len(list(root.glob('*'))):04d}")
    folder.mkdir(parents=True)
    (folder / RECORD).write_text(RunRecord(settings=settings, **record).model_dump_json())
    rows = []
    for step, score in curve or [(0, 0), (settings.steps, final)]:
        episodes = settings.final_test_episodes if step == settings.steps else settings.test_episodes
        outcome = (
            f"0,,{score},{length}" if settings.env == DEC_TIGER else f"{episodes},{score},{20 * score:.4f},30"
        )
        rows.append(f"{step},{step},0,0,{step / 1000},{outcome}")
    (folder / EVALUATIONS).write_text("\n".join([",".join(EVALUATION_COLUMNS), *rows]) + "\n")
    return folder


def write_seeds(root, finals, **fields):
    return [write_run(root, final, seed=seed, **fields) for seed, final in enumerate(finals)]


def write_plan(root, runs):
    """Noisy curves that end near the paper's values, at the paths that the workflow uses."""
    plain = paper_values("table1").set_index(["map", "algorithm"])["mean"].to_dict()
    messy = paper_values("figure4").groupby(["map", "algorithm"])["mean_win_rate"].last().to_dict()
    for settings in runs:
        rng = np.random.default_rng(zlib.crc32(repr(settings).encode()))
        steps = np.append(np.arange(0, settings.steps, settings.test_interval_steps), settings.steps)
        rise = 1 / (1 + np.exp(-9 * (steps / settings.steps - rng.uniform(0.2, 0.5))))
        length = 4.0
        if settings.env == DEC_TIGER:
            odds = {"aerial": [0.1, 0.15, 0.75], "aerial_no_attention": [0.1, 0.8, 0.1]}.get(
                settings.algorithm, [1, 0, 0]
            )
            final, length = [(-15, 1), (-8, 4), (5.19, 3.2)][rng.choice(3, p=odds)]
            scores = np.where(rise > 0.5, final, rng.choice([-46, -15, -15, -15, -8], len(steps)))
        else:
            easy, hard = (means.get((settings.env, settings.algorithm), 0.7) for means in (plain, messy))
            mean = easy + (hard - easy) * (settings.phi / 0.15 + settings.k / 10) / 2
            episodes = np.append(np.full(len(steps) - 1, 32), 400)
            scores = rng.binomial(episodes, (rise * mean * rng.normal(1, 0.12)).clip(0, 1)) / episodes
        curve = list(zip(steps.tolist(), scores.tolist(), strict=True))
        write_run(root, curve=curve, length=length, place=run_path(settings), **vars(settings))


def scores_of(root):
    return score_runs(collect_runs(root, partial=True))


if __name__ == "__main__":
    write_plan(Path(sys.argv[2]), load_plan(sys.argv[1]).runs)

"""Intervals and verdicts on simulated seeds. `python -m tests.analysis.calibration` prints the study."""

from dataclasses import replace

import numpy as np

from aerial.analysis import aggregates
from aerial.analysis.betting import WEALTH, log_wealth
from aerial.analysis.cells import score_cells, seed_scores
from aerial.analysis.claims import judge_claims, paper_claims
from aerial.analysis.collection import collect_runs
from aerial.analysis.intervals import bootstrap_estimate, resample, t_half_width
from aerial.analysis.paper import paper_values
from aerial.analysis.robustness import normalised_win_rates

SEED_COUNTS = (5, 10, 20)
STATISTICS = (
    "normalised win rate",
    "interquartile mean",
    "probability of improvement",
    "performance profile",
)


def normal(rng, mean, size):
    return rng.normal(mean, 0.1, size)


def skewed(rng, mean, size):
    """Win rates that crowd against 0 or 1; the standard deviation is 0.15 at a mean of 0.5."""
    return rng.beta(10 * mean, 10 * (1 - mean), size)


def split(rng, mean, size):
    """A seed either learns or does not."""
    return rng.binomial(400, np.where(rng.random(size) < (mean - 0.02) / 0.96, 0.98, 0.02)) / 400


def t_coverage(draw, seeds, trials, mean=0.7):
    scores = draw(np.random.default_rng(0), mean, (trials, seeds))
    return np.mean(abs(scores.mean(axis=1) - mean) <= t_half_width(scores.std(axis=1, ddof=1), seeds))


def _true_means():
    """[map, point]: the paper's SMAC win rates, scaled by its 32 normalised ones."""
    best = paper_values("table1").groupby("map", sort=False)["mean"].max().to_numpy()
    drawn = (
        paper_values("figure5_6")
        .query("figure == '5a' or (figure == '6a' and setting != 10)")["value"]
        .to_numpy()
    )
    return np.outer(best, drawn)


def _across_maps(own, rival):
    half = len(aggregates.THRESHOLDS) // 2
    return (
        aggregates.interquartile_mean(own),
        aggregates.probability_of_improvement(own, rival),
        aggregates.performance_profile(own)[:, half],
    )


def bootstrap_coverage(seeds, maps, trials):
    """For each of `STATISTICS`: the coverage of our interval, and of the percentile interval."""
    rng, means = np.random.default_rng(0), _true_means()[:maps]
    true_rates = (means / means.max(axis=1, keepdims=True)).mean(axis=0)
    pair = means[:, 0], means[:, 5]  # AERIAL with and without attention, at phi = 0.
    truths = [true_rates, *_across_maps(*([skewed(rng, mean, (1, 200_000)) for mean in own] for own in pair))]
    covered = np.zeros((len(STATISTICS), 2))
    for _ in range(trials):
        scores = [[skewed(rng, mean, seeds) for mean in row] for row in means]
        draws = [[resample(row[point], rng) for row in scores] for point in (0, 5)]
        statistics = [normalised_win_rates(scores, rng), *_across_maps(*draws)]
        for place, (statistic, truth) in enumerate(zip(statistics, truths, strict=True)):
            ours = bootstrap_estimate(statistic, seeds, maps, counts_runs=place >= 2)
            intervals = (ours["ci_low"], ours["ci_high"]), np.quantile(statistic[1:], [0.025, 0.975], axis=0)
            covered[place] += [np.mean((low <= truth) & (truth <= high)) for low, high in intervals]
    return covered / trials


def steady(rng, mean, size):
    """Only the noise of 400 test episodes."""
    return rng.binomial(400, mean, size) / 400


def failing(rng, mean, size):
    """One seed in twelve wins nothing."""
    return steady(rng, np.where(rng.random(size) < 1 / 12, 0, mean * 12 / 11), size)


NULLS = {
    "steady": (steady, steady, [0.7], 0),
    "skewed": (skewed, skewed, [0.7], 0),
    "two-humped": (split, split, [0.7], 0),
    "saturated": (steady, steady, [0.998], 0),
    "3 in 10 fail, against steady": (split, steady, [0.7], 0),
    "1 in 12 fails, 0.05 behind": (failing, steady, [0.9], 0.05),
    "two-humped on six maps": (split, split, [0.1, 0.3, 0.5, 0.5, 0.7, 0.9], 0),
}
"""How each side's seeds are drawn, the first's mean on each map, and how far the second is ahead."""


def ever_settled(rounds):
    """How often each direction is settled at any look, where [trial, round, map] from 0 to 1 has mean 1/2."""
    return [_ever_rich(scores, 0.5) for scores in (rounds, 1 - rounds)]


def _ever_rich(rounds, mean):
    looks = range(1, rounds.shape[1] + 1)
    wealth = [log_wealth(rounds[:, :look].reshape(len(rounds), -1), mean) for look in looks]
    return np.mean(np.max(wealth, axis=0) >= np.log(WEALTH))


def false_verdicts(case, seeds, trials):
    """For and against a claim on the mean that is exactly on its bound, with a look after every seed."""
    first, second, means, margin = NULLS[case]
    rng, size = np.random.default_rng(0), (trials, seeds, len(means))
    scores = (1 + first(rng, np.array(means), size) - second(rng, np.array(means) + margin, size)) / 2
    return _ever_rich(scores, (1 - margin) / 2), _ever_rich(1 - scores, (1 + margin) / 2)


def false_usual_verdicts(draw, means, seeds, trials):
    """The same for the usual run, where both sides are drawn alike."""
    rng, size = np.random.default_rng(0), (trials, seeds, len(means))
    return ever_settled(
        (1 + np.sign(draw(rng, np.array(means), size) - draw(rng, np.array(means), size))) / 2
    )


def planned(folder, config):
    """The config's runs as if finished, to be given scores by `verdicts`."""
    (folder / "config.yaml").write_text(config)
    collection = collect_runs(folder, partial=True)
    return replace(collection, runs=collection.runs.assign(state="finished", episodes=400.0))


def judged_plan(collection, win_rates, claims=None):
    scored = {"win_rate": win_rates, "return": 20 * win_rates - 15, "length": 2.0}
    collection = replace(collection, runs=collection.runs.assign(**scored))
    seeds = seed_scores(collection)
    return judge_claims(seeds, score_cells(collection, seeds), claims)


def verdicts(collection, win_rates):
    """On the claims that scores alone decide."""
    claims = [claim for claim in paper_claims() if claim.test != "learns"]
    return judged_plan(collection, win_rates, claims).claims.set_index("claim")


def _print_row(*entries):
    print(
        "|",
        " | ".join(entry if isinstance(entry, str) else f"{entry:.1%}" for entry in entries),
        "|",
        flush=True,
    )


def main():
    _print_row("Student t coverage", *map(str, SEED_COUNTS))
    for draw in (normal, skewed, split):
        _print_row(draw.__name__, *(t_coverage(draw, seeds, 20_000) for seeds in SEED_COUNTS))
    for maps in (6, 1):
        _print_row(f"Bootstrap coverage, {maps} maps: ours (percentile)", *map(str, SEED_COUNTS))
        coverage = np.stack([bootstrap_coverage(seeds, maps, 300) for seeds in SEED_COUNTS], axis=1)
        for name, row in zip(STATISTICS, coverage, strict=True):
            _print_row(name, *(f"{ours:.0%} ({usual:.0%})" for ours, usual in row))
    _print_row("False verdicts in 50 looks", "mean: for", "against", "usual run: for", "against")
    for case, (first, second, means, _) in NULLS.items():
        usual = false_usual_verdicts(first, means, 50, 4000) if first is second else ()
        _print_row(case, *false_verdicts(case, 50, 4000), *usual)


if __name__ == "__main__":
    main()

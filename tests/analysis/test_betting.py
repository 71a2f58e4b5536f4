"""The method behind verdicts, and the intervals of the tables, on numbers whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from aerial.analysis.betting import STAKES, WEALTH, intervals, log_wealth
from aerial.analysis.claims.evidence import weigh, weigh_usual_run
from tests.analysis import calibration

TRIALS = 2000
ALLOWED = stats.binom.ppf(0.999, TRIALS, 0.025) / TRIALS


def test_wealth_on_worked_numbers():
    """Two wins and a loss at even odds, and a score that equals the mean."""
    assert np.exp(log_wealth([1, 1, 0, 0.5], 0.5)) == pytest.approx(np.mean((1 + STAKES) ** 2 * (1 - STAKES)))


def test_the_exact_chance_of_ever_settling_a_fair_coin_is_under_one_in_forty():
    chances, settled = np.ones(1), 0
    for tosses in range(1, 301):
        chances, wins = np.convolve(chances, [0.5, 0.5]), np.arange(tosses + 1)
        counts = np.column_stack([wins, tosses - wins])
        rich = log_wealth([1, 0], np.full(tosses + 1, 0.5), counts) >= np.log(WEALTH)
        settled += chances[rich].sum()
        chances[rich] = 0
    assert 0.01 < settled <= 0.025


@pytest.mark.parametrize("case", calibration.NULLS)
def test_a_look_after_every_seed_gives_few_false_verdicts_on_the_mean(case):
    assert max(calibration.false_verdicts(case, 20, TRIALS)) <= ALLOWED


@pytest.mark.parametrize("draw", [calibration.steady, calibration.split, calibration.failing])
def test_and_few_on_the_usual_run(draw):
    assert max(calibration.false_usual_verdicts(draw, [0.7, 0.9], 20, TRIALS)) <= ALLOWED


def test_maps_that_favour_opposite_sides_give_few_false_verdicts_on_their_average():
    wins = np.random.default_rng(0).random((TRIALS, 20, 3)) < [0.95, 0.45, 0.1]
    assert max(calibration.ever_settled(wins.astype(float))) <= ALLOWED


def test_one_of_seven_equal_rivals_seldom_contradicts_a_claim_that_is_looked_at_after_every_seed():
    own, *rivals = np.random.default_rng(0).random((8, TRIALS, 20))
    losses = (np.array(rivals) > own).cumsum(axis=-1).max(axis=0)
    fewest = [
        next(
            (lost for lost in range(seeds + 1) if verdict_after(lost, seeds - lost) == "contradicted"), np.inf
        )
        for seeds in range(1, 21)
    ]
    assert 0 < (losses >= fewest).any(axis=1).mean() <= 0.025


def verdict_after(lost, won):
    return weigh_usual_run(np.repeat([-1.0, 1.0], [lost, won])[:, None], 0, among=7).verdict


@pytest.mark.parametrize("seed", range(40))
def test_a_verdict_its_interval_and_its_p_values_agree(seed):
    rng = np.random.default_rng(seed)
    rounds = rng.normal(rng.uniform(-0.5, 0.5), 0.3, (rng.integers(1, 30), rng.integers(1, 4))).clip(-1, 1)
    bound, above, among = rng.choice([0, -0.05]), bool(seed % 2), rng.integers(1, 8)
    usual = weigh_usual_run(rounds, bound, above, among)
    for found, mark, up in ((weigh(rounds, (-1, 1), bound, above, among), bound, above), (usual, 0.5, True)):
        higher, lower = found.ci_low[-1] > mark, found.ci_high[-1] < mark
        decided = found.verdict == "supported", found.verdict == "contradicted"
        assert decided == ((higher, lower) if up else (lower, higher))
        assert decided == (found.p_for <= 0.025, found.p_against * among <= 0.025)
        assert (found.ci_low <= found.effect).all() and (found.effect <= found.ci_high).all()


def test_each_look_is_what_the_seeds_so_far_give():
    rounds = np.random.default_rng(0).random((9, 2))
    together = np.array(intervals(rounds, [3, 9]))
    assert together[:, :1] == pytest.approx(np.array(intervals(rounds[:3], [3])))
    assert np.exp(log_wealth(rounds.ravel(), together[0, 1])) == pytest.approx(WEALTH, rel=1e-4)


def test_seeds_that_agree_are_no_certainty():
    """Five at 1/400 against five at 0."""
    rounds = np.full((5, 1), 1 / 400)
    mean, usual = weigh(rounds, (-1, 1), 0), weigh_usual_run(rounds, 0)
    assert mean.verdict == usual.verdict == "inconclusive" and mean.ci_low[-1] < -0.5 < 0.5 < mean.ci_high[-1]


def test_one_lost_battle_does_not_make_a_saturated_tie_competitive():
    tie = np.zeros((20, 1))
    for rounds in (tie, np.vstack([tie[1:], [-1 / 400]])):
        assert weigh(rounds, (-1, 1), -0.05).verdict == "inconclusive"
        assert weigh_usual_run(rounds, -0.05).verdict == "supported"


@pytest.mark.parametrize("seeds", calibration.SEED_COUNTS)
def test_t_intervals_cover_the_truth(seeds):
    assert calibration.t_coverage(calibration.normal, seeds, 10_000) == pytest.approx(0.95, abs=0.007)


@pytest.mark.slow
def test_the_widened_bootstrap_covers_where_the_percentile_one_does_not():
    ours, percentile = calibration.bootstrap_coverage(seeds=5, maps=1, trials=100).T
    assert ours.min() >= 0.9 > percentile[0]

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aerial.analysis import aggregates
from aerial.analysis.intervals import resample
from tests.analysis.synthetic import scores_of, write_run, write_seeds

MESSY = {"phi": 0.15, "k": 10}


def test_seeds_logged_at_different_steps_are_interpolated(tmp_path):
    write_run(tmp_path, steps=20, curve=[(0, 0), (10, 1), (20, 1)], **MESSY)
    write_run(tmp_path, steps=20, curve=[(0, 0), (20, 1)], seed=1, **MESSY)
    assert scores_of(tmp_path).curves.set_index("step")["mean"].to_dict() == {0: 0, 10: 0.75, 20: 1}


def test_curves_are_never_extrapolated(tmp_path):
    write_run(tmp_path, origin="pymarl", curve=[(5, 0), (30, 1)], **MESSY)
    write_run(tmp_path, origin="pymarl", curve=[(0, 0), (20, 1)], seed=1, **MESSY)
    assert scores_of(tmp_path).curves["step"].tolist() == [5, 20]


@pytest.mark.parametrize("episodes", [32, 10_000])
def test_the_interval_is_over_seeds_not_episodes(tmp_path, episodes):
    write_seeds(tmp_path, [0.2, 0.4, 0.6, 0.8, 1.0], final_test_episodes=episodes)
    (cell,) = scores_of(tmp_path).cells.itertuples()
    assert (cell.mean, cell.half_width) == pytest.approx((0.6, 0.393), abs=5e-4)


def test_under_five_seeds_have_a_range_and_no_interval(tmp_path):
    write_seeds(tmp_path, [0.4, 0.2, 0.9, 0.5], **MESSY)
    write_seeds(tmp_path, [0.4, 0.2, 0.9, 0.5], phi=0.1, k=10)
    scores = scores_of(tmp_path)
    for table in (scores.cells, scores.curves):
        assert table[["lowest", "highest"]].iloc[-1].tolist() == [0.2, 0.9]
    for table in (scores.cells, scores.curves, scores.robustness, scores.aggregates):
        assert len(table) and table[["ci_low", "ci_high"]].isna().all(axis=None)


def test_the_band_stops_at_the_possible_range(tmp_path):
    write_seeds(tmp_path, [1, 1, 1, 1, 0], **MESSY)
    write_seeds(tmp_path, [7.4, 7.4, 7.4, 7.4, -15], env="dec_tiger")
    ends = scores_of(tmp_path).curves.groupby("experiment").last()
    assert ends.loc["messy_smac", ["ci_low", "ci_high"]].tolist() == pytest.approx([0.2447, 1], abs=1e-4)
    assert ends.loc["dec_tiger", ["ci_low", "ci_high"]].tolist() == pytest.approx([-9.5185, 7.4326], abs=1e-3)


def write_sweep(root, finals, **fields):
    for algorithm, final in finals.items():
        write_run(root, final, algorithm=algorithm, phi=0.1, k=10, **fields)
        write_run(root, final / 2, algorithm=algorithm, **MESSY, **fields)


def sweep_at(scores, column, phi=0.1, group=0):
    points = scores.robustness
    return (
        points[(points["phi"] == phi) & (points["group"] == group)].set_index("algorithm")[column].to_dict()
    )


def test_win_rates_are_divided_by_the_best_on_the_map_at_any_setting(tmp_path):
    write_sweep(tmp_path, {"a": 0.4, "b": 0.2})
    assert sweep_at(scores_of(tmp_path), "mean") == {"a": 1.0, "b": 0.5}
    write_sweep(tmp_path, {"c": 0.8})
    scores = scores_of(tmp_path)
    assert sweep_at(scores, "mean") == {"a": 0.5, "b": 0.25, "c": 1.0}
    assert sweep_at(scores, "mean", phi=0.15) == {"a": 0.25, "b": 0.125, "c": 0.5}
    assert scores.divisors["divisor"].tolist() == [0.8]


def test_unwon_maps_are_left_out_and_ties_are_shared(tmp_path):
    write_sweep(tmp_path, {"a": 0.4, "b": 0.2})
    write_sweep(tmp_path, {"a": 0.6, "b": 0.6}, env="3m")
    write_sweep(tmp_path, {"a": 0, "b": 0}, env="8m")
    scores = scores_of(tmp_path)
    assert sweep_at(scores, "mean") == {"a": 1.0, "b": 0.75}
    assert sweep_at(scores, "maps_best") == {"a": 1.5, "b": 0.5}
    assert scores.divisors.set_index("env")["divisor"].to_dict() == {"3s5z": 0.4, "3m": 0.6, "8m": 0}


@pytest.mark.parametrize("newcomer", [{}, {"steps": 300}, {"training_edit": "0123abcd"}])
def test_a_method_on_fewer_maps_changes_no_other_and_is_shown_on_its_own(tmp_path, newcomer):
    for env, final in {"3s5z": 0.9, "3m": 0.5, "8m": 0.1}.items():
        for seed in range(5):
            write_sweep(tmp_path, {"aerial": final + seed / 100, "qmix": 0.3}, env=env, seed=seed)
    before = scores_of(tmp_path)
    write_sweep(tmp_path, {"a_new_one": 1.0}, **newcomer)
    after = scores_of(tmp_path)
    for name in ("aggregates", "robustness"):
        old, new = getattr(before, name), getattr(after, name)
        pd.testing.assert_frame_equal(new[new["group"] == 0].reset_index(drop=True), old)
        assert set(new.loc[new["algorithm"] == "a_new_one", "map_names"]) == {"3s5z"}
    assert after.aggregates.query("statistic == 'iqm'")["mean"].tolist() == pytest.approx([0.26, 0.15, 0.5])
    assert (after.aggregates["rival"] == "a_new_one").any() == (not newcomer)


def test_each_label_names_all_that_differs(tmp_path):
    write_run(tmp_path, algorithm="qmix")
    for clip in (0.1, 0.2, 0.3):
        write_run(tmp_path, algorithm="mappo", steps=300, ppo_clip=clip)
    labels = ["", "300 steps", "300 steps, ppo_clip=0.2", "300 steps, ppo_clip=0.3"]
    assert scores_of(tmp_path).cells["variant"].tolist() == labels


def test_without_a_config_runs_find_their_experiment_by_their_coordinates(tmp_path):
    for phi, k in [(0, 0), (0.15, 10), (0.05, 10), (0.15, 5), (0.3, 3)]:
        write_run(tmp_path, phi=phi, k=k)
    write_run(tmp_path, algorithm="mappo", **MESSY)
    cells = scores_of(tmp_path).cells
    found = {
        name: set(zip(rows["algorithm"], rows["phi"], rows["k"], strict=True))
        for name, rows in cells.groupby("experiment")
    }
    assert found == {
        "smac": {("qmix", 0, 0)},
        "messy_smac": {("qmix", 0.15, 10), ("mappo", 0.15, 10), ("qmix", 0.3, 3)},
        "robustness": {("qmix", 0.15, 10), ("qmix", 0.05, 10), ("qmix", 0.15, 5)},
    }


def test_dec_tiger_policies_are_read_from_return_and_length(tmp_path):
    for seed, (final, length) in enumerate([(-15, 1), (-8, 4), (5.19, 3), (4, 4), (-46, 1)]):
        write_run(tmp_path, final, env="dec_tiger", seed=seed, length=length)
    assert scores_of(tmp_path).seeds["policy"].tolist() == ["opens at once", "only listens", *["other"] * 3]


@pytest.mark.parametrize("seed", range(3))
def test_aggregates_match_scipy_and_plain_counting(seed):
    rng = np.random.default_rng(seed)
    own, rival = ([resample(rng.integers(0, 11, count) / 10, rng)[:4] for _ in range(3)] for count in (8, 5))
    pooled = np.hstack(own)
    assert aggregates.interquartile_mean(own) == pytest.approx(stats.trim_mean(pooled, 0.25, axis=1))
    assert aggregates.performance_profile(own) == pytest.approx(
        (pooled[..., None] > np.arange(51) / 50).mean(axis=1)
    )
    wins = [stats.mannwhitneyu(a, b, axis=1).statistic / 40 for a, b in zip(own, rival, strict=True)]
    assert aggregates.probability_of_improvement(own, rival) == pytest.approx(np.mean(wins, axis=0))


def test_a_map_with_more_seeds_weighs_no_more():
    assert aggregates.interquartile_mean([np.zeros((1, 20)), np.ones((1, 2))]) == pytest.approx([0.5])

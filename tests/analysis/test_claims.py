import numpy as np
import pandas as pd
import pytest
import yaml

from aerial.analysis.budget.needs import claim_config
from aerial.analysis.claims import Claim, judge_claims, paper_claims
from aerial.analysis.claims.comparisons import full_count
from tests.analysis.calibration import judged_plan, planned, verdicts
from tests.analysis.synthetic import scores_of, write_run, write_seeds

GRID = """
extends: paper
only: [dec_tiger, smac, messy_smac, robustness, qplex_mixer]
maps: [3s5z, 5m_vs_6m]
seeds: 15
"""
AS_IN_THE_PAPER = {"aerial": 0.3, "aerial_qplex": 0.3, "aerial_no_attention": 0.1, "aerial_raw_history": -0.1}
MESSY = {"phi": 0.15, "k": 10}
HIGH, LOW = 0.9 + np.arange(15) / 200, 0.1 + np.arange(15) / 200


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return planned(tmp_path_factory.mktemp("grid"), GRID)


def planted(runs):
    noise = np.random.default_rng(0).normal(0, 0.01, len(runs))
    return 0.5 + runs["algorithm"].map(AS_IN_THE_PAPER).fillna(0) - runs["phi"] - runs["k"] / 100 + noise


def from_training(claims, question):
    return claims[claims["n"].notna()][question]


def test_planted_effects_are_supported_for_the_usual_run_and_large_ones_on_the_mean(grid):
    claims = verdicts(grid, planted(grid.runs))
    found = from_training(claims, "usual_run")
    assert len(found) == 13 and set(found) == {"supported"}
    assert set(from_training(claims, "verdict")) == {"supported", "inconclusive"}
    assert claims.loc["messy_beats_baselines", ["verdict", "pairs"]].tolist() == ["supported", 30]


def test_reversed_effects_are_contradicted(grid):
    scores = 1 - planted(grid.runs) + 0.2 * (grid.runs["algorithm"] == "aerial_qplex")
    claims = verdicts(grid, scores)
    assert set(from_training(claims, "usual_run")) == {"contradicted"}
    assert claims.loc["messy_harder", "verdict"] == "contradicted"


def test_one_lost_map_contradicts_best_on_each_map_but_not_the_average(grid):
    runs = grid.runs
    lost = (runs["algorithm"] == "cw_qmix") & (runs["env"] == "5m_vs_6m")
    claims = verdicts(grid, np.where(runs["algorithm"] == "aerial", 0.9, np.where(lost, 1, 0)))
    assert claims.loc["messy_best_on_each_map", ["usual_run", "usual_comparison"]].tolist() == [
        "contradicted",
        "AERIAL − CW-QMIX on 5m_vs_6m",
    ]
    assert claims.loc["messy_beats_baselines", "verdict"] == "supported"


def test_a_trend_compares_the_ends_of_its_range(grid):
    claims = verdicts(grid, 0.9 - 10 * grid.runs["phi"] ** 2 - grid.runs["k"] / 100)
    assert claims.loc[["falls_with_phi", "falls_with_k"], "effect"].tolist() == pytest.approx([-0.4, -0.15])
    assert not claims["wording"].str.contains("at [φK] =").any()


def test_a_grid_that_nobody_wins_settles_no_mean(grid):
    assert set(from_training(verdicts(grid, np.zeros(len(grid.runs))), "verdict")) == {"inconclusive"}


def attention_claims(root, rival=(), **fields):
    write_seeds(root, HIGH, algorithm="aerial", **MESSY, **fields)
    write_seeds(root, LOW, algorithm="aerial_no_attention", **MESSY, **fields | dict(rival))
    return scores_of(root).claims.query("claim == 'attention_helps'")


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ({"steps": 50_000}, "in a reduced run (50,000 of 2,000,000 steps), on the simulator, on 1 of the"),
        ({}, "with 15 seeds where the paper has 20"),
        (
            {"backend": "sc2", "origin": "pymarl", "backend_version": "unrecorded"},
            "versions that are unrecorded",
        ),
        ({"backend": "unrecorded", "origin": "pymarl"}, "on a backend that is unrecorded"),
        ({"training_edit": "0123abcd"}, "with the training code edited"),
        ({"rival": {"algorithm_edit": "0123abcd"}}, "(no attention)'s code edited"),
        ({"backend_version": "2+map.0123abcd"}, "an environment that is not the release's (3s5z)"),
    ],
)
def test_the_limits_are_part_of_the_verdict(tmp_path, fields, limit):
    wording = attention_claims(tmp_path, **fields)["wording"].item()
    assert wording.startswith("supported ") and limit in wording


@pytest.mark.parametrize(
    ("rival", "difference"),
    [
        ({"steps": 1000}, "budget"),
        ({"backend": "sc2"}, "backend"),
        ({"backend_version": "0"}, "environment version"),
        ({"backend_version": "2+map.0123abcd"}, "environment version"),
        ({"origin": "pymarl"}, "training code"),
        ({"training_edit": "0123abcd"}, "training code"),
    ],
)
def test_unlike_runs_are_not_compared_and_the_claim_says_why(tmp_path, rival, difference):
    (claim,) = attention_claims(tmp_path, rival=rival).itertuples()
    assert (claim.verdict, claim.usual_run) == ("not run", "not run")
    assert claim.reason.endswith(f"differ in {difference}.")


def test_maps_of_two_simulators_are_not_averaged(tmp_path):
    attention_claims(tmp_path, env="3s5z", backend_version="1")
    claim = attention_claims(tmp_path, env="5m_vs_6m", backend_version="99").iloc[0]
    assert claim[["pairs", "source"]].tolist() == [15, "simulator version 99, not StarCraft II"]
    assert claim["in_part"] and "3s5z," in claim["missing"]


def test_each_backend_has_its_own_verdict(tmp_path):
    attention_claims(tmp_path)
    wording = attention_claims(tmp_path, backend="sc2").set_index("backend")["wording"]
    assert "simulator" in wording["sim"] and "simulator" not in wording["sc2"]


@pytest.mark.parametrize(
    "other", [{}, {"steps": 3_000_000}, {"learner_version": 9}, {"backend_version": "9"}, {"k": 5}]
)
def test_a_claim_depends_only_on_the_runs_that_it_names(tmp_path, other):
    def write_sweep(algorithm, finals, **fields):
        for env, final in finals.items():
            for phi in (0.1, 0.15):
                write_seeds(
                    tmp_path, [final] * 4, algorithm=algorithm, env=env, **{"k": 10, "phi": phi} | fields
                )

    write_sweep("aerial", {"3s5z": 0.8, "3m": 0.1})
    write_sweep("qmix", {"3s5z": 1, "3m": 0.02})
    before = scores_of(tmp_path).claims
    assert before.set_index("claim").loc["on_top_over_phi", "effect"] == pytest.approx(-0.06)
    for name in ("mine", "yours", "theirs"):
        write_sweep(name, {"3m": 1}, **other)
    pd.testing.assert_frame_equal(scores_of(tmp_path).claims, before)


@pytest.mark.parametrize("at_each", [None, "phi"])
def test_a_claim_against_a_rival_without_runs_is_not_run(tmp_path, at_each):
    for phi in (0.1, 0.15):
        write_seeds(tmp_path, HIGH, algorithm="aerial", phi=phi, k=10)
    scores, sides = scores_of(tmp_path), {"algorithms": ["aerial"], "rivals": ["qmix"]}
    claim = Claim(
        id="mine",
        section="",
        statement="",
        test="superior",
        experiment="robustness",
        along="phi",
        at_each=at_each,
        **sides,
    )
    (row,) = judge_claims(scores.seeds, scores.cells, [claim]).claims.itertuples()
    assert (row.verdict, row.reason) == ("not run", "Needs finished runs of QMIX at two or more values of φ.")
    assert np.isnan([row.effect, row.p_value]).all()


@pytest.mark.parametrize(
    ("third", "scores"),
    [
        ({"state": "running"}, [0.5, 0.5]),
        ({"state": "failed", "error": "the disk is full"}, [0.5, 0.5]),
        ({"state": "failed", "error": "aerial diverged on 3s5z at step 9"}, [0.5, 0.5, 0, 0.5]),
    ],
)
def test_runs_count_in_the_order_of_their_seeds_and_a_diverged_one_as_the_worst(tmp_path, third, scores):
    for seed in (3, 2, 1, 0):
        write_run(tmp_path, 0.5, algorithm="aerial", seed=seed, **MESSY, **(third if seed == 2 else {}))
    write_seeds(tmp_path, [0.1] * 5, algorithm="aerial_no_attention", **MESSY)
    found = scores_of(tmp_path)
    assert found.claim_seeds.query("claim == 'attention_helps' and side == 1")["score"].tolist() == scores
    claim = found.claims.set_index("claim").loc["attention_helps"]
    assert claim[["n", "effect"]].tolist() == pytest.approx([len(scores), np.mean(scores) - 0.1])
    assert claim["seeds"] == f"{len(scores)} against 5"


def with_unfinished(grid, unfinished, win_rates):
    scores = np.where(unfinished, np.nan, win_rates)
    return judged_plan(grid, scores).claims.set_index("claim")


def test_a_claim_is_not_supported_while_a_planned_rival_has_yet_to_run_but_can_be_contradicted(grid):
    waiting, ahead = grid.runs["algorithm"] == "mappo", (grid.runs["algorithm"] == "aerial").astype(float)
    claim = with_unfinished(grid, waiting, ahead).loc["messy_beats_baselines"]
    assert claim[["verdict", "usual_run", "p_adjusted"]].tolist() == ["inconclusive", "inconclusive", 1]
    assert claim["comparison"] == "AERIAL − MAPPO" and np.isnan(claim["ci_low"])
    assert "with 4 of 5 planned comparisons" in claim["wording"]
    assert "first seed of MAPPO on 3s5z at φ = 0.15, K = 10, and of 1 more planned cell." in claim["reason"]
    assert with_unfinished(grid, waiting, 1 - ahead).loc["messy_beats_baselines", "verdict"] == "contradicted"


def test_the_maps_and_settings_that_finish_first_decide_nothing(grid):
    late = (grid.runs["env"] == "5m_vs_6m") & (grid.runs["phi"] > 0.1)
    claims = with_unfinished(grid, late, planted(grid.runs))
    found = claims.loc[["attention_helps", "messy_harder", "falls_with_phi"]]
    assert set(found["verdict"]) == {"not run"}
    assert found["reason"].str.startswith("Needs the first seed of AERIAL on 5m_vs_6m").all()


@pytest.mark.parametrize(
    ("fields", "missed"),
    [
        ({"env": "2c_vs_64zg", "backend_version": "1"}, True),
        ({"env": "2c_vs_64zg", "backend_version": "99"}, False),
        ({"env": "2c_vs_64zg", "backend_version": "1", "backend": "sc2"}, False),
        ({"env": "3s_vs_5z", "backend_version": "1"}, False),
    ],
)
def test_a_figure_that_the_simulator_misses_stands_beside_each_verdict_on_that_map(tmp_path, fields, missed):
    likeness = attention_claims(tmp_path, **fields)["likeness"].item()
    assert "0.42 against 0.94 on 2c_vs_64zg" in likeness if missed else not likeness


def test_exact_claims_and_policies(tmp_path):
    write_seeds(tmp_path, [-15] * 10, env="dec_tiger", length=1)
    write_seeds(tmp_path, [-15] * 10, env="dec_tiger", length=1, algorithm="aerial_no_attention")
    claims = scores_of(tmp_path).claims.set_index("claim")
    assert set(claims.loc[["table2", "dec_tiger_state_opens_at_once"], "verdict"]) == {"supported"}
    assert claims.loc["dec_tiger_no_attention_listens", "verdict"] == "contradicted"
    optimum = claims.loc["dec_tiger_optimum"]
    assert optimum[["verdict", "effect"]].tolist() == ["contradicted", pytest.approx(2.63258)]


def test_the_papers_numbers_are_claims_too(tmp_path):
    """The paper has 0.95 ± 0.01 for both on 3s5z."""
    write_seeds(tmp_path, HIGH, algorithm="aerial")
    write_seeds(tmp_path, LOW, algorithm="qmix")
    write_seeds(tmp_path, LOW[:1], algorithm="qplex")
    write_seeds(tmp_path, LOW, env="3m")
    write_seeds(tmp_path, LOW, algorithm="mappo", steps=1000)
    numbers = scores_of(tmp_path).paper_numbers
    assert numbers.set_index("algorithm")["compatible"].to_dict() == {
        "aerial": True,
        "qmix": False,
        "qplex": True,
    }


@pytest.mark.parametrize(
    "claim", [claim for claim in paper_claims() if claim.experiment], ids=lambda claim: claim.id
)
def test_a_claims_config_makes_all_its_comparisons(tmp_path, claim):
    collection = planned(tmp_path, yaml.safe_dump(claim_config(claim) | {"seeds": 1}))
    judged = judged_plan(collection, 0.5, [claim])
    assert len(judged.comparisons) == full_count(claim) and judged.claims["missing"].item() == ""
    assert not judged.claims["in_part"].item()

import numpy as np
import pytest
import yaml

from aerial.analysis.budget.design import design_of
from aerial.analysis.budget.forecast import forecast, rehearse
from aerial.analysis.budget.needs import claim_config, hours_to_settle
from aerial.analysis.budget.outcomes import known_outcomes, none_ended
from aerial.analysis.budget.planner import Planner, Position
from aerial.analysis.cells import score_cells, seed_scores
from aerial.analysis.claims import CONTRADICTED, INCONCLUSIVE, NOT_RUN, SUPPORTED, judge_claims, paper_claims
from aerial.analysis.collection import collect_runs
from aerial.experiment import costs
from aerial.experiment.plan import load_plan
from tests.analysis.budget import calibration
from tests.analysis.synthetic import write_run, write_seeds

CLAIMS = {claim.id: claim for claim in paper_claims()}
MESSY = "extends: paper\nonly: [messy_smac]\nmaps: [3s5z]\n"
RIVALS = f"{MESSY}algorithms: [aerial, aerial_no_attention, qmix, mappo]\n"
TWO_CLAIMS = "attention_helps", "messy_beats_baselines"


def planner_of(folder, config, *names):
    (folder / "config.yaml").write_text(config)
    claims = [CLAIMS[name] for name in names] or list(CLAIMS.values())
    return Planner(design_of(load_plan(folder / "config.yaml"), claims))


def outcomes(planner, **scores):
    found = none_ended(planner.design)
    found["score"] = planner.design.runs["algorithm"].map(scores)
    return found


def spent(planner, truth, seconds=np.inf, known=None, blocked=()):
    """The seeds made of each algorithm, and each claim's verdicts on the usual run and the mean."""
    position = Position(planner, none_ended(planner.design) if known is None else known, blocked)
    *_, end = rehearse(position, truth, seconds)
    made = planner.design.runs[~position.unended]
    verdicts = {}
    for (planned, _), verdict in end.verdicts.items():
        verdicts.setdefault(planned.claim.id, []).append(verdict)
    return made.groupby("algorithm")["seed"].agg(list).to_dict(), verdicts, end.seconds


def test_each_comparison_stops_when_settled_and_claims_share_runs(tmp_path):
    planner = planner_of(tmp_path, RIVALS, *TWO_CLAIMS)
    truth = outcomes(planner, aerial=1, aerial_no_attention=0, qmix=0.5, mappo=0)
    seeds, verdicts, seconds = spent(planner, truth)
    # By hand: the mean over the stakes of (1 + c)^n first reaches 40 at 7, and of (1 + c / 2)^n at 12.
    wanted = {"aerial": 12, "aerial_no_attention": 7, "mappo": 7, "qmix": 12}
    assert seeds == {name: list(range(count)) for name, count in wanted.items()}
    assert verdicts == dict.fromkeys(TWO_CLAIMS, [SUPPORTED] * 2)
    runs = load_plan(tmp_path / "config.yaml").runs
    assert seconds == pytest.approx(
        sum(costs.seconds(run) for run in runs if run.seed < wanted[run.algorithm])
    )


def test_one_comparison_contradicts_a_claim_and_the_others_are_dropped(tmp_path):
    planner = planner_of(tmp_path, RIVALS, "messy_beats_baselines")
    seeds, verdicts, _ = spent(planner, outcomes(planner, aerial=0, aerial_no_attention=0, qmix=0, mappo=1))
    assert verdicts == {"messy_beats_baselines": [CONTRADICTED] * 2}
    # Five comparisons need a wealth of 200, which takes ten pairs.
    assert len(seeds["mappo"]) == 10 and len(seeds["qmix"]) <= 10


def test_the_cheapest_evidence_comes_first_and_runs_that_exist_are_free(tmp_path):
    config = MESSY.replace("3s5z", "3s_vs_5z") + "algorithms: [aerial, aerial_raw_history, mappo]"
    planner = planner_of(tmp_path, config, "messy_beats_baselines", "raw_history_worst")
    names = planner.design.runs["algorithm"]
    assert set(names[Position(planner, none_ended(planner.design)).next_runs(np.inf)]) == {"aerial", "mappo"}
    known = outcomes(planner, aerial=1, aerial_raw_history=0)
    assert list(names[Position(planner, known).next_runs(np.inf)]) == ["mappo"] * 7


def test_nothing_is_begun_that_the_budget_or_the_seeds_cannot_finish(tmp_path):
    planner = planner_of(tmp_path, RIVALS, "attention_helps")
    truth = outcomes(planner, aerial=1, aerial_no_attention=0)
    needed = spent(planner, truth)[2]
    assert spent(planner, truth, 0.99 * needed)[0] == {}
    assert spent(planner_of(tmp_path, f"{RIVALS}seeds: 6", "attention_helps"), truth)[0] == {}


def test_a_failed_run_holds_up_only_the_comparisons_that_need_it(tmp_path):
    planner = planner_of(tmp_path, RIVALS, *TWO_CLAIMS)
    failed = planner.design.runs.query("algorithm == 'aerial_no_attention' and seed == 2").index
    truth = outcomes(planner, aerial=1, aerial_no_attention=0, qmix=0, mappo=0)
    seeds, verdicts, _ = spent(planner, truth, blocked=failed)
    assert "aerial_no_attention" not in seeds
    assert verdicts == {"attention_helps": [INCONCLUSIVE] * 2, "messy_beats_baselines": [SUPPORTED] * 2}


def test_any_budget_is_kept_and_idle_cores_get_further_claims(tmp_path):
    planner, rng = planner_of(tmp_path, "extends: paper\nmaps: [3s5z, 3s_vs_5z]"), np.random.default_rng(0)
    start = none_ended(planner.design)
    for hours in rng.uniform(10, 60, 4):
        truth = planner.model.draw(planner.design.runs["cell"].to_numpy(), rng)
        position = Position(planner, start)
        list(rehearse(position, truth, 3600 * hours, at_once=int(rng.integers(1, 100))))
        assert 0.5 * hours < planner.seconds[~position.unended].sum() / 3600 <= hours
    narrow, wide = (set(Position(planner, start).next_runs(np.inf, cores)) for cores in (1, 200))
    assert narrow < wide and len(wide) >= 200


@pytest.mark.parametrize("hours", [45, 90])
def test_the_report_gives_the_planners_verdicts_also_halfway_through_a_batch(tmp_path, hours):
    planner = planner_of(tmp_path, "extends: paper\nmaps: [3s5z, 3s_vs_5z]\nseeds: 12")
    rng, plan = np.random.default_rng(hours), load_plan(tmp_path / "config.yaml")
    truth = planner.model.draw(planner.design.runs["cell"].to_numpy(), rng)
    position = Position(planner, none_ended(planner.design))
    list(rehearse(position, truth, 3600 * hours))
    made = [*np.flatnonzero(~position.unended), *position.next_runs(np.inf, 100)[::2]]
    for place in made:
        run, score = plan.runs[place], truth["score"][place]
        policy = {"opens at once": (-15, 1), "only listens": (-8, 4)}.get(truth["policy"][place], (score, 3))
        final, length = policy if run.env == "dec_tiger" else (score, 30)
        fate = {"state": "failed", "error": "it diverged"} if place % 97 == 0 else {}
        write_run(tmp_path, final, length=length, place=str(place), **vars(run) | fate)
    collection = collect_runs(tmp_path, partial=True)
    seeds = seed_scores(collection)
    cells = score_cells(collection, seeds)
    report = judge_claims(seeds, cells).claims.set_index("claim").replace(NOT_RUN, INCONCLUSIVE)
    position = Position(planner, known_outcomes(planner.design, seeds, cells))
    ours = {(goal[0].claim.id, goal[1]): position.verdict(goal) for goal in planner.goals}
    column = {"usual_run": "usual_run", "mean": "verdict"}
    assert ours == {(claim, question): report.loc[claim, column[question]] for claim, question in ours}
    assert {SUPPORTED, INCONCLUSIVE} <= set(ours.values())


@pytest.mark.parametrize("kind", calibration.SEEDS)
def test_the_planners_choices_bias_no_verdict(kind):
    trials = 70
    sampling_error = np.sqrt(0.025 * 0.975 / (3 * trials))
    assert calibration.false_verdicts(kind, trials).max() <= 0.025 + sampling_error


def test_the_same_simulation_finds_a_true_difference():
    planner = calibration.three_rivals()
    scores = planner.design.runs["algorithm"].map({"aerial": 0.9, "qplex": 0.1, "qmix": 0.5}).to_numpy()
    found = {(goal[0].claim.id, verdict) for goal, verdict in calibration.ever_found(planner, scores)}
    assert {("aerial over qplex", SUPPORTED), ("qplex over qmix", CONTRADICTED)} <= found


def test_made_up_runs_have_the_papers_mean_and_spread(tmp_path):
    config = "extends: paper\nonly: [smac]\nmaps: [3s5z]\nalgorithms: [aerial_raw_history]"
    drawn = planner_of(tmp_path, config).model.draw(np.zeros(20_000, int), np.random.default_rng(0))["score"]
    # Table 1 has 0.18 ± 0.11, with 20 seeds.
    assert (drawn.mean(), 2.093 * drawn.std() / np.sqrt(20)) == pytest.approx((0.18, 0.11), abs=0.005)


@pytest.mark.parametrize(("algorithm", "low", "high"), [("qmix", -17.27, -13.75), ("mappo", -14.38, -12.19)])
def test_made_up_runs_on_dec_tiger_fit_figure_3_and_mostly_open_at_once(tmp_path, algorithm, low, high):
    planner = planner_of(tmp_path, f"extends: paper\nonly: [dec_tiger]\nalgorithms: [{algorithm}]")
    drawn = planner.model.draw(np.zeros(50_000, int), np.random.default_rng(0))
    mean, half_width = drawn["score"].mean(), 2.01 * drawn["score"].std() / np.sqrt(50)
    assert mean == pytest.approx((low + high) / 2, abs=0.1)
    # Three returns cannot have less spread than the two round the mean.
    assert 0.9 < half_width / ((high - low) / 2) < 1.5
    assert np.mean(drawn["policy"] == "opens at once") > 0.85


def test_a_forecast_follows_the_budget_and_then_the_runs_so_far(tmp_path):
    config = MESSY.replace("3s5z", "3s_vs_5z") + "algorithms: [aerial, mappo]"
    planner = planner_of(tmp_path, config, "messy_beats_baselines")

    def chance(known, seconds):
        return forecast(planner, known, seconds, 1, 10).chances[planner.goals[0]]

    known = none_ended(planner.design)
    assert (chance(known, 60), chance(known, np.inf)) == (0, 1)
    known["score"][planner.design.runs["seed"] < 12] = 0.5
    assert chance(known, np.inf) < 0.3


def test_the_pages_command_plans_the_runs_that_the_page_prices(tmp_path):
    (tmp_path / "config.yaml").write_text(RIVALS)
    collection = collect_runs(tmp_path, partial=True)
    seeds = seed_scores(collection)
    needs = hours_to_settle(seeds, score_cells(collection, seeds))
    assert len(needs) == 15
    for name, need in needs.items():
        config = claim_config(CLAIMS[name])
        planner = planner_of(tmp_path, yaml.safe_dump(config | {"seeds": 1}), name)
        (planned,) = planner.design.claims
        assert need.whole == pytest.approx(config["seeds"] * planner.seconds[planned.runs].sum() / 3600)


def test_the_page_counts_the_runs_that_fit_a_claim(tmp_path):
    def need(name):
        collection = collect_runs(tmp_path, partial=True)
        seeds = seed_scores(collection)
        return hours_to_settle(seeds, score_cells(collection, seeds))[name]

    name, own = "dec_tiger_no_attention_listens", {"algorithm": "aerial_no_attention", "env": "dec_tiger"}
    write_seeds(tmp_path, [-8] * 7, steps=1000, **own)
    write_seeds(tmp_path, [-8] * 2, **own)
    early = need(name)
    for seed in range(2, 6):
        write_run(tmp_path, -8, seed=seed, **own)
    (tmp_path / "one.yaml").write_text(yaml.safe_dump(claim_config(CLAIMS[name])))
    one_run = costs.seconds(load_plan(tmp_path / "one.yaml").runs[0]) / 3600
    assert 5 * one_run <= early.mean < early.budget
    assert one_run <= need(name).mean * 1.001 < 4 * one_run
    write_run(tmp_path, -8, seed=6, **own)
    assert need(name) == pytest.approx((0, 0, 43 * one_run, 0))

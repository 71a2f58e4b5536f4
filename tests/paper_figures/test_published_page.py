"""What a reviewer reads, on runs like the published ones."""

import re

import pandas as pd
import pytest

from aerial.analysis.collection import collect_runs
from aerial.analysis.scores import score_runs
from aerial.paper_figures import captions, report_folder, table1
from aerial.paper_figures.page import paper_charts, verdict_summary
from aerial.paper_figures.report import write_report
from tests.analysis.synthetic import scores_of, write_run, write_seeds
from tests.paper_figures.page_reader import Page

CONFIG = """
experiments:
  tiger: {env: dec_tiger, parts: [{algorithms: [aerial], seeds: 10}, {algorithms: [qmix], seeds: 5}]}
  messy: {algorithms: [aerial], maps: [3s_vs_5z], phi: 0.15, k: 10, seeds: 5}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("published")
    runs = root / "runs"
    write_seeds(runs, [5.19, -15] * 5, env="dec_tiger", algorithm="aerial")
    write_seeds(runs, [-15] * 5, env="dec_tiger", length=1)
    finals = [0.706, 0.756, 0.806, 0.856, 0.906]
    write_seeds(runs, finals, algorithm="aerial", env="3s_vs_5z", phi=0.15, k=10, backend_version="1")
    write_run(runs, env="3m")
    (root / "config.yaml").write_text(CONFIG)
    write_report(root, root / "report")
    return root


@pytest.fixture(scope="module")
def text(folder):
    return Page(folder / "report" / "index.html").text


def test_the_first_screen_says_how_much_ran_and_what_is_open(text):
    opening = text[: text.index("Each claim is answered twice")]
    assert "20 of 20 planned runs finished; the config leaves out 1 other run." in opening
    assert "20 of its 5,680 runs" in opening
    assert re.search(r"Still open: 15 of 15 training claims.* for [\d.,]+ to [\d.,]+ core-hours", opening)


def test_a_claim_says_when_it_holds_and_then_what_was_found_or_is_missing(text):
    assert "rounded to one decimal, equals the paper's. Found: The optimum is 7.43" in text
    assert len(re.findall(r"Holds if .*?\. (?:Found|Missing): ", text)) == text.count("Holds if") == 17
    assert "Missing: Needs finished runs of AERIAL (no attention) on MessySMAC." in text
    assert re.search(
        r"aerial run claim_configs/attention_helps.yaml +--claim attention_helps --budget \d+", text
    )


def test_a_claim_gives_each_sides_seeds_and_the_papers(text):
    claim = text[text.index("AERIAL is best on Dec-Tiger") :].split("link to this claim")[0]
    assert "seeds: 10 against 5" in claim and "with 5 to 10 seeds where the paper has 50" in claim
    assert "the paper's settings" not in claim


def test_every_seed_of_a_claim_has_a_row(text):
    assert "AERIAL, seed 4 5.19 QMIX, seed 4 −15.00 AERIAL, seed 5 (not paired yet) −15.00" in text


def test_a_caption_and_its_data_name_the_same_version(folder):
    assert "simulator version 1," in (folder / "report" / "figure4.txt").read_text(encoding="utf-8")
    assert set(pd.read_csv(folder / "report" / "figure4.csv")["backend_version"]) == {1}


def test_runs_of_an_earlier_simulator_say_so_and_name_the_figures_that_it_missed(tmp_path):
    write_run(tmp_path, env="3s5z", backend_version="1")
    write_run(tmp_path, env="5m_vs_6m", backend_version="1")
    collection = collect_runs(tmp_path)
    scores = score_runs(collection)
    limits = verdict_summary.limits(collection, scores)
    assert limits["Earlier simulator"].startswith("Some ran on version 1;")
    assert "agents trained in the game is 0.39 against 0.60 on 5m_vs_6m" in limits["Likeness"]
    assert limits["Likeness"] in captions.protocol(scores.cells)


@pytest.mark.parametrize("edit", [{"training_edit": "0123abcd"}, {"backend_version": "2+map.0123abcd"}])
def test_edited_runs_are_no_share_of_the_paper_and_rule_out_none_of_its_scores(tmp_path, edit):
    write_seeds(tmp_path, [0] * 5, **edit)
    collection = collect_runs(tmp_path)
    scores = score_runs(collection)
    assert verdict_summary.limits(collection, scores)["Share of the paper"].startswith("0 of")
    assert not verdict_summary.findings(scores, [])


def test_the_papers_figure3_has_its_own_optimum_on_our_axes(folder):
    ours, theirs = paper_charts.dec_tiger(score_runs(collect_runs(folder)))[0].charts
    assert (ours.x, ours.y) == (theirs.x, theirs.y)
    assert [words for *_, words in theirs.texts] == ["the paper's optimum, 4.8"]


def test_numbers_add_up_as_shown(text):
    assert re.search(r"3s_vs_5z paper 0\.95 [^a-z]+ simulator 0\.81 ± 0\.10 (– )+difference −0\.14 ", text)


def test_the_page_stands_alone_and_has_the_finding_on_the_authors_code(text):
    assert not re.search(r"docs/|\.md\b", text)
    assert "−12.0 (−16.2 to −7.9) over 26 seeds in their code, and −13.0 (−17.7 to −8.3) over 40" in text
    assert "the paper draws −5.7 (−7.5 to −3.9)" in text


def test_the_files_hold_the_papers_values(folder):
    report = folder / "report"
    assert pd.read_csv(report / "figure3.csv").query("algorithm == 'aerial'")["paper_mean"].iloc[-1] == 0.17
    for name in report_folder.ITEMS_FROM_RUNS:
        assert pd.read_csv(report / f"{name}_paper.csv")["paper_mean"].notna().all()
    assert r"paper & 0.95 $\pm$ 0.01" in (report / "table1_paper.tex").read_text()


@pytest.mark.parametrize(
    ("finals", "entry"),
    [
        ([0.64], "0.64"),
        ([0.64, 0.9], "0.77 (0.64 to 0.90)"),
        ([0.2, 0.4, 0.6, 0.8, 1], "0.60 ± 0.39"),
        ([1, 1, 1, 1, 0], "0.80 +0.20/−0.56"),
        ([1] * 5, "1.00 (all alike)"),
        ([1] * 19 + [0.98], "1.00 (0.98 to 1.00)"),
    ],
)
def test_no_score_is_shown_with_an_impossible_interval_or_as_certain(tmp_path, finals, entry):
    write_seeds(tmp_path, finals)
    assert table1.table(scores_of(tmp_path).cells).rows == [["3s5z", entry]]

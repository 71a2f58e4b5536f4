import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from aerial.analysis.collection import collect_runs
from aerial.analysis.paper import paper_notes
from aerial.analysis.store import save
from aerial.envs import backend_version
from aerial.envs.errors import UserError
from aerial.paper_figures import figure4, figure5, report_folder, steps, table1
from aerial.paper_figures.page import verdict_summary
from aerial.paper_figures.report import write_report
from tests.analysis.synthetic import scores_of, write_run, write_seeds
from tests.paper_figures.page_reader import Page

ODD_NAME = r"=1+1 <b>my_idea</b> 100% $\x$ & #{|}"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A partial run with every experiment, a variant, a failure and an algorithm that the registry lacks."""
    runs, out = tmp_path_factory.mktemp("runs"), tmp_path_factory.mktemp("report")
    write_seeds(runs, [0.2, 0.4, 0.6, 0.8, 1.0])
    write_seeds(runs, [0.8, 0.6], algorithm=ODD_NAME)
    write_run(
        runs, seed=2, algorithm=ODD_NAME, state="failed", error="<script>alert(1)</script>", place="=dead"
    )
    write_run(runs, 0.3, env="[3m] é Ж")
    write_seeds(runs, [5.19, -8], env="dec_tiger", algorithm="aerial")
    write_run(runs, -8, env="dec_tiger", algorithm="aerial", bootstrap_horizon=True)
    for phi, k in [(0.15, 10), (0.1, 10), (0.15, 5)]:
        write_seeds(runs, [0.4, 0.5], algorithm=ODD_NAME, phi=phi, k=k)
        write_seeds(runs, [0.8, 0.9 - phi], algorithm="aerial", phi=phi, k=k)
    write_report(runs, out, partial=True)
    return out


def test_the_report_holds_exactly_the_files_that_the_workflow_expects(report):
    assert {path.name for path in report.iterdir()} == {
        *report_folder.report_files(),
        report_folder.MARKER,
        report_folder.CLAIM_CONFIGS,
    }


def test_table1(report):
    row = pd.read_csv(report / "table1.csv").query("map == '3s5z' and algorithm == 'qmix'").iloc[0]
    assert row[["backend", "n"]].tolist() == ["sim", 5]
    assert row[["mean", "ci_low", "ci_high"]].tolist() == pytest.approx([0.6, 0.207, 0.993], abs=5e-4)
    assert (
        "| 3s5z | 0.60 ± 0.39 (n = 5) | **0.70 (0.60 to 0.80) (n = 2 of 3)** |"
        in (report / "table1.md").read_text()
    )


@pytest.mark.parametrize("name", report_folder.ITEMS_FROM_RUNS)
def test_captions_state_backend_steps_seeds_and_interval(report, name):
    caption = (report / f"{name}.txt").read_text(encoding="utf-8")
    simulator = f"simulator version {backend_version('3s5z', 'sim')}, not StarCraft II. 2,000,000"
    backend = "Dec-Tiger. 200,000" if name == "figure3" else simulator
    assert re.search(
        rf"(Student t|bootstrap|range of the seeds).*Backend: {backend} training steps, [\d to]+ seeds",
        caption,
    )


def test_the_page_lists_what_a_reviewer_needs(report):
    text = Page(report / "index.html").text
    assert "23 of 24 runs finished; the plan is unknown" in text
    assert "bootstrap_horizon true false dec_tiger AERIAL 1" in text
    assert "env [3m] é Ж not tried" in text
    assert re.search(
        r"3s5z paper 0\.95 ± 0\.01 [^a-z]+ simulator 0\.60 ± 0\.39 (– )+difference −0\.35",
        text,
    )
    for needed in [claim["statement"] for claim in paper_notes("claims")] + [
        item["finding"] for item in paper_notes("findings")
    ]:
        assert needed in text


def test_every_link_resolves(report):
    page = Page(report / "index.html")
    assert len(set(page.anchors)) == len(page.anchors)
    links = {link for link in page.links if not link.startswith("data:")}
    assert not [link for link in links if link[1:] not in page.anchors and not (report / link).is_file()]
    assert {name for name in report_folder.report_files() if name.endswith(("pdf", "csv", "tex"))} <= links
    assert {f"#{name}" for name in report_folder.ITEMS} <= links


def test_odd_names_stay_text_in_html_and_csv(report):
    page = Page(report / "index.html")
    assert ODD_NAME in page.text and "<script>alert(1)</script>" in page.text and "script" not in page.tags
    entries = {
        entry
        for path in report.glob("*.csv")
        for row in csv.reader(path.read_text(encoding="utf-8").splitlines())
        for entry in row
    }
    assert {"'" + ODD_NAME, "'=dead"} <= entries
    assert not [entry for entry in entries if re.match(r"[=+@]|-[^\d.]", entry)]


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext"
)
def test_the_tables_compile_and_odd_names_stay_text(report, tmp_path):
    inputs = "".join(rf"\input{{{Path(shutil.copy(file, tmp_path)).name}}}" for file in report.glob("*.tex"))
    (tmp_path / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}" + inputs + r"\end{document}"
    )
    latex = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main"], cwd=tmp_path, capture_output=True
    )
    assert latex.returncode == 0, latex.stdout
    text = subprocess.check_output(["pdftotext", "-layout", "main.pdf", "-"], cwd=tmp_path, text=True)
    # LaTeX draws an underscore as a rule, which has no text.
    assert re.search(r"=1\+1 <b>my.idea</b> 100% \$\\x\$ & #\{\|\}", text)
    assert "Overfull" not in (tmp_path / "main.log").read_text(errors="replace")


FRAMES = """<iframe src="index.html" width="1280"></iframe><iframe src="index.html" width="360"></iframe>
<script>
const measure = ({contentDocument: page}) => ({
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  drawn: page.images.length > 0 && [...page.images].every(image => image.naturalWidth > 0),
});
onload = () => document.title = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
</script>"""
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --allow-file-access-from-files
--enable-logging=stderr"""


def run_browser(page, folder, action):
    # Chromium does not start as root with its sandbox.
    flags = FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    command = [BROWSER, *flags, action, f"--user-data-dir={folder / 'profile'}", page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=180)


def open_in_browser(html, folder):
    """The page's console messages, and its measurements at desktop and phone width."""
    (folder / "index.html").write_text(html, encoding="utf-8")
    (folder / "frames.html").write_text(FRAMES)
    browser = run_browser(folder / "frames.html", folder, "--dump-dom")
    console = [line for line in browser.stderr.splitlines() if ":CONSOLE" in line]
    return console, json.loads(re.search("<title>(.*?)</title>", browser.stdout)[1])


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_the_page_opens_in_chromium_with_no_error_or_request(report, tmp_path):
    html = (report / "index.html").read_text(encoding="utf-8")
    assert open_in_browser(html, tmp_path) == ([], [{"overflow": 0, "drawn": True}] * 2)
    # The page's security policy turns any request into a console error, so none went unseen.
    console, _ = open_in_browser(html.replace("<main>", '<main><img src="other.png">'), tmp_path)
    assert "other.png" in console[0]


@pytest.mark.slow
@pytest.mark.skipif(not (BROWSER and shutil.which("pdftotext")), reason="needs Chromium and pdftotext")
def test_printing_shows_the_closed_claims(report, tmp_path):
    run_browser(report / "index.html", tmp_path, f"--print-to-pdf={tmp_path / 'page.pdf'}")
    printed = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True)
    assert printed.count("Holds if") == len(paper_notes("claims"))


def test_the_workflow_steps_write_a_page_before_any_run_has_finished(report, tmp_path):
    out = shutil.copytree(report, tmp_path / "report")
    save(collect_runs(tmp_path, "quick", partial=True), tmp_path / steps.COLLECTION)
    steps.score(tmp_path)
    for name in report_folder.ITEMS_FROM_RUNS:
        steps.write_item(name, tmp_path, out)
        assert (out / f"{name}.txt").read_text(encoding="utf-8").startswith("Not run")
    steps.write_page(tmp_path, out)
    assert "This is a reduced run. It can neither confirm nor refute" in Page(out / "index.html").text


def test_a_map_that_nobody_wins_gets_a_note_and_the_divisors_are_written_out(tmp_path):
    for phi in (0.1, 0.15):
        write_seeds(tmp_path, [0.3, 0.5], phi=phi, k=10, steps=1000)
        write_seeds(tmp_path, [0, 0], env="3m", phi=phi, k=10, steps=1000)
    figure5.write(scores_of(tmp_path), tmp_path)
    caption, data = (
        (tmp_path / "figure5.txt").read_text(encoding="utf-8"),
        pd.read_csv(tmp_path / "figure5.csv"),
    )
    assert "Divisors: 3s5z 0.400. Left out, as nobody wins there: 3m." in caption and "reduced run" in caption
    assert data["mean"].tolist() == [1, 1] and set(data["divisors"]) == {"3s5z=0.4"}


def test_unlike_runs_are_shown_apart_and_explained(tmp_path):
    imported = {"origin": "pymarl2", "foreign_settings": {"optimizer": "adam"}}
    for setting in ({}, {"phi": 0.15, "k": 10}):
        write_run(tmp_path, 0.5, backend="sc2", **setting)
        write_run(tmp_path, 0.9, backend="sc2", **setting, **imported)
        write_run(tmp_path, 0.7, **setting)
    scores = scores_of(tmp_path)
    assert table1.table(scores.cells_of("smac")).rows == [
        ["3s5z, StarCraft II", "0.50"],
        ["3s5z, StarCraft II [1]", "0.90"],
        ["3s5z, simulator", "0.70"],
    ]
    figure4.write(scores, tmp_path)
    assert "Shown apart as [1]: from pymarl2, optimizer=adam." in (tmp_path / "figure4.txt").read_text(
        encoding="utf-8"
    )
    assert sorted(pd.read_csv(tmp_path / "figure4.csv").query("step > 0")["mean"]) == [0.5, 0.7, 0.9]


@pytest.mark.parametrize(
    ("fields", "answer", "tally"),
    [
        ({"steps": 1000}, "This is a reduced run. It can neither", "2 supported in a reduced run"),
        (
            {},
            "On the simulator, which is not StarCraft II, these runs support 2 and contradict none of 11 "
            "training claims, within the limits beside each; 2 of these ran only in part.",
            "2 supported in part, on the simulator",
        ),
        ({"backend": "sc2"}, "On StarCraft II, these runs support 2", "2 supported in part"),
    ],
)
def test_the_headline_and_the_tally_keep_a_verdicts_limits(tmp_path, fields, answer, tally):
    for algorithm, mean in (("aerial", 0.8), ("aerial_no_attention", 0.1)):
        finals = [mean + seed / 100 for seed in range(15)]
        write_seeds(tmp_path, finals, algorithm=algorithm, phi=0.15, k=10, **fields)
    scores = scores_of(tmp_path)
    claims = [row for row in verdict_summary.claim_rows(scores) if not row["exact"]]
    assert verdict_summary.answer(scores, claims).startswith(answer)
    assert verdict_summary.tally(claims).startswith(tally)


def test_the_manual_has_the_findings_that_the_page_shows():
    manual = (Path(__file__).parents[2] / "docs" / "report.md").read_text(encoding="utf-8")
    for finding in paper_notes("findings"):
        assert f"| {' | '.join(finding.values())} |" in manual


def test_an_earlier_report_passes_as_a_destination(report, tmp_path):
    with pytest.raises(UserError, match="no usable run"):
        write_report(tmp_path, report)

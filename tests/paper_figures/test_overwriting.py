"""A command replaces its own earlier output, and nobody else's file."""

import pytest
from PIL import Image

from aerial.analysis.exchange.marl_eval import export_marl_eval
from aerial.envs.errors import UserError
from aerial.paper_figures import report_folder
from aerial.paper_figures.report import write_report
from aerial.workflow.evaluating import evaluate_policy
from tests.analysis.synthetic import write_run


@pytest.mark.parametrize(
    ("name", "marked"),
    [("index.html", False), ("table1.tex", False), ("figure1.pdf", False), ("index.html", True)],
)
def test_a_report_refuses_before_it_reads_a_run(tmp_path, name, marked):
    if marked:
        report_folder.mark_report(tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match=name):
        write_report(tmp_path / "no runs", tmp_path)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("env", ["3m", "dec_tiger"])
def test_an_export_replaces_only_an_export(tmp_path, env):
    runs, file = tmp_path / "runs", tmp_path / "export.json"
    write_run(runs, 0.5, env=env)
    export_marl_eval(runs, file)
    write_run(runs, 0.5, env=env, seed=1)
    export_marl_eval(runs, file)
    assert "run_2" in file.read_text()
    file.write_text('{"mine": 1}')
    with pytest.raises(UserError, match="is not an export"):
        export_marl_eval(runs, file)
    assert file.read_text() == '{"mine": 1}'


def test_another_gif_is_refused_before_any_episode(tmp_path):
    write_run(tmp_path, 0.5, env="3m", place="run")
    Image.new("P", (1, 1)).save(tmp_path / "cat.gif", loop=0)
    with pytest.raises(UserError, match="is not a GIF that aerial made"):
        evaluate_policy(tmp_path / "run", {}, 1, tmp_path / "cat.gif")


def test_a_gif_under_another_formats_name_is_refused(tmp_path):
    with pytest.raises(UserError, match="end its name with"):
        evaluate_policy(write_run(tmp_path, env="3m"), {}, 1, tmp_path / "battle.png")

import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from aerial.algorithms.networks import Agent
from aerial.algorithms.policy_file import save_policy
from aerial.algorithms.run import train
from aerial.envs import env_spec
from aerial.envs.errors import UserError
from aerial.paper_figures import battle_gif
from aerial.workflow import cli
from tests.algorithms.pymarl_network import PymarlNetwork
from tests.algorithms.runs import tiny
from tests.analysis.synthetic import write_run


@pytest.fixture(autouse=True)
def folder_with_an_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save(PymarlNetwork("3m").state_dict(), "agent.th")


def evaluate(arguments):
    result = CliRunner().invoke(cli.app, ["evaluate", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output.splitlines()


def scores(lines):
    return [line.split()[-1] for line in lines[1:4]]


def test_every_phi_is_played_with_every_k_as_it_would_be_alone(tmp_path):
    train(tiny(env="3m"), tmp_path / "run")
    rows = [line.split() for line in evaluate("run --episodes 5 --phi 0.1 --phi 0.2 --k 0 --k 4 --k 4")[2:]]
    assert [row[:2] for row in rows] == [["0.1", "0"], ["0.1", "4"], ["0.2", "0"], ["0.2", "4"]]
    assert len({tuple(row[2:]) for row in rows}) == 4
    for phi, k, *row in rows:
        assert row == scores(evaluate(f"run --episodes 5 --phi {phi} --k {k}"))


def test_a_run_and_its_agent_file_score_alike(tmp_path):
    train(tiny(env="3m"), tmp_path / "run")
    own = evaluate("run --episodes 5 --save-agent model/agent.th")
    assert "phi 0.15, K 3" in own[0]
    assert scores(evaluate("model --env 3m --phi 0.15 --k 3 --episodes 5")) == scores(own)


def test_each_setting_gets_the_gif_of_its_first_episode(monkeypatch):
    steps, write_gif = {}, battle_gif.write_gif

    def write_the_start(name, snapshots, path):
        steps[path.name] = len(snapshots) - 1
        write_gif(name, snapshots[:2], path)

    monkeypatch.setattr(battle_gif, "write_gif", write_the_start)
    lines = evaluate("agent.th --env 3m --episodes 1 --k 0 --k 5 --gif battle.gif")
    assert lines[0] == "agent.th on 3m (simulator), 1 episode each"
    assert steps == {f"battle-phi0-k{row[1]}.gif": float(row[-1]) for row in map(str.split, lines[2:4])}
    for name in steps:
        with Image.open(name) as gif:
            assert gif.is_animated


def test_the_heat_map_holds_the_printed_returns(tmp_path):
    command = "agent.th --env 3m --episodes 2 --phi 0 --phi 0.3 --heat-map grid.svg"
    for line in evaluate(command)[2:4]:
        assert f"<!-- {float(line.split()[3]):.1f} -->" in (tmp_path / "grid.svg").read_text()


@pytest.mark.parametrize("name", ["grid.png", "grid.pdf"])
def test_a_heat_map_replaces_only_another(tmp_path, name):
    command = f"agent.th --env 3m --episodes 1 --k 0 --k 1 --heat-map {name}"
    assert evaluate(command) == evaluate(command)
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match="not a heat map that aerial made"):
        evaluate(command)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("agent.th", "add --env MAP"),
        ("other.th --env 3m", "other.th does not exist"),
        ("agent.th --env 8m", "it fits 3m"),
        ("agent.th --env 3m --env 8m", "--env is given twice"),
        ("agent.th --env 3m --seed 1 --seed 2", "--seed is given twice"),
        ("agent.th --env 3m --phi 0.1 --phi 15", "phi must be"),
        ("agent.th --env 3m --heat-map grid.png", "repeat --phi or --k"),
        ("agent.th --env 3m --k 0 --k 1 --heat-map grid.txt", "end its name with .png"),
        ("agent.th --env dec_tiger --phi 0.1 --phi 0.2", "phi"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(UserError, match=cause):
        evaluate(arguments)


def test_a_policy_from_before_its_map_changed_size_is_not_called_damaged(tmp_path):
    folder = write_run(tmp_path, place="run", env="3m", backend_version="2+map.0a1b2c3d")
    save_policy(folder, Agent(env_spec("8m"), 4), env_spec("8m"))
    with pytest.raises(UserError, match=r"does not fit 3m as it is now.*trained on version 2\+map"):
        evaluate("run")

import pytest
import typer
from typer.testing import CliRunner

from aerial.envs.errors import UserError
from aerial.workflow import cli
from aerial.workflow.launching.arguments import checked

SINGLE = [
    (name, option.opts[0])
    for name, command in typer.main.get_command(cli.app).commands.items()
    for option in command.params
    if option.param_type_name == "option" and not (option.multiple or option.is_flag)
]


def test_no_command_keeps_the_last_of_two_values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {("train", "--seed"), ("run", "--out"), ("solve", "--horizon")} < set(SINGLE)
    for command, option in SINGLE:
        with pytest.raises(UserError, match=f"{option} is given twice, as 1 and as 2"):
            CliRunner().invoke(cli.app, [command, option, "1", f"{option}=2"], catch_exceptions=False)


def test_the_same_value_or_flag_twice_is_no_mistake():
    once, twice = (CliRunner().invoke(cli.app, f"solve {'--horizon 2 --classic ' * n}") for n in (1, 2))
    assert twice.exit_code == 0 and twice.output == once.output


@pytest.mark.parametrize(
    "extra",
    [
        "--retries 1 -T2",
        "-c 3",
        "--set-resources train:runtime=9 --set-resources train:mem_mb=900",
        "--resources mem_mb=1 mem_mb=2",
        "--default-resources slurm_partition=short",
    ],
)
def test_nor_does_snakemake(extra):
    with pytest.raises(UserError, match="is given twice"):
        checked(extra.split(), {"--cores": "2", "slurm_partition": "long"})


def test_other_arguments_reach_snakemake_as_they_are():
    extra = "-n table1 -n --cores=2 table2 --set-resources train:runtime=9 train:mem_mb=900".split()  # noqa: SIM905
    assert checked(extra, {"--cores": "2"}) == extra


def test_job_arrays_are_refused():
    with pytest.raises(UserError, match="job arrays"):
        checked(["--slurm-array-jobs=all"], {})

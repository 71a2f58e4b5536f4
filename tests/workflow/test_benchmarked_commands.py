from typer.main import get_command

from aerial.workflow.cli import app
from benchmarks.commands import CASES


def test_the_benchmark_times_every_command():
    shown = {name for name, command in get_command(app).commands.items() if not command.hidden}
    assert {arguments.split()[0] for _, arguments in CASES} == shown | {"--version"}

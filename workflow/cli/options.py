"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Config = Annotated[str, Argument(metavar="CONFIG", help="quick, paper, or a YAML file that extends one.")]
Results = Annotated[
    Path, Option(metavar="DIR", help="The results folder, which holds runs/ and the reports.")
]
RunsDir = Annotated[Path, Argument(metavar="RUNS_DIR", help="Any folder with run folders below it.")]
Device = Annotated[
    str,
    Option(
        "--device",
        metavar="DEVICE",
        envvar="AERIAL_DEVICE",
        help="Where the networks train: cpu, cuda or cuda:N. A run can resume on another device.",
    ),
]
Phi = Annotated[
    str | None, Option(metavar="P", help="Chance that an agent's observation is negated, as 0.15.")
]
K = Annotated[str | None, Option("--k", metavar="K", help="Random steps before each episode starts.")]
Backend = Annotated[str | None, Option(metavar="sim|sc2", help="The built-in simulator, or StarCraft II.")]

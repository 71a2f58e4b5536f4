"""A finished run's policy file."""

from pathlib import Path

import numpy as np

from aerial.algorithms.networks import Agent
from aerial.algorithms.storage import archive, arrays_of, load_into
from aerial.envs.errors import UserError
from aerial.envs.interface import EnvSpec
from aerial.experiment.run_folder import POLICY, write_atomically


def save_policy(folder: Path, agent: Agent) -> None:
    with write_atomically(folder / POLICY) as file:
        np.savez(file, **arrays_of(agent))


def load_policy(folder: Path, spec: EnvSpec, width: int) -> Agent:
    path = Path(folder) / POLICY
    if not path.exists():
        raise UserError(f"{folder} has no {POLICY}: only a run that finished training here has a policy")
    agent = Agent(spec, width)
    with archive(path, "restore it, or train the run again") as arrays:
        load_into(agent, arrays)
    return agent

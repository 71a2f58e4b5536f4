"""An unfinished run's checkpoint file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from aerial.algorithms.episodes import Episode
from aerial.algorithms.learner import Learner
from aerial.algorithms.storage import archive, arrays_of, load_into
from aerial.experiment.run_folder import CHECKPOINT, write_atomically


def save_checkpoint(folder: Path, learner: Learner, progress: dict[str, Any]) -> None:
    """`progress` is the loop's own state, as JSON."""
    episodes: dict[str, Any] = {f"episode/{index}": each.steps for index, each in enumerate(learner.episodes)}
    with write_atomically(folder / CHECKPOINT) as file:
        np.savez(
            file,
            progress=json.dumps(progress).encode(),
            torch_generator=torch.get_rng_state().numpy(),
            terminal=np.array([episode.terminal for episode in learner.episodes], np.bool_),
            **arrays_of(learner),
            **episodes,
        )


def load_checkpoint(folder: Path, learner: Learner) -> dict[str, Any]:
    with archive(folder / CHECKPOINT, "delete it to train this run from the start") as arrays:
        load_into(learner, arrays)
        torch.set_rng_state(torch.from_numpy(arrays["torch_generator"]))
        terminal = arrays["terminal"].tolist()
        learner.episodes = [Episode(arrays[f"episode/{index}"], flag) for index, flag in enumerate(terminal)]
        return json.loads(arrays["progress"].item())

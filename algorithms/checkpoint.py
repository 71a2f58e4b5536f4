"""An unfinished run's checkpoint file."""

import json
import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..envs.errors import UserError
from ..experiment.identity import differences
from ..experiment.run_folder import CHECKPOINT, RunRecord, write_atomically
from ..experiment.training_code import is_algorithms_code, training_edits
from .episodes import Episode
from .learner import Learner
from .loose_state import LooseState
from .storage import archive, arrays_of, load_into

_REMEDY = "delete it to train this run from the start"


def loose_state_of(learner: Learner) -> LooseState:
    algorithm = learner.settings.algorithm
    _, edited = training_edits(algorithm, False)  # Released code keeps no state in a global.
    return LooseState(learner, lambda module: is_algorithms_code(module, algorithm), edited)


class Checkpoint:
    def __init__(self, folder: Path, record: RunRecord, learner: Learner) -> None:
        """`learner` is as its builder left it."""
        self.path, self._record, self._learner = folder / CHECKPOINT, record, learner
        self._loose = loose_state_of(learner)

    def save(self, progress: dict[str, Any]) -> None:
        """`progress` is the loop's own state, as JSON."""
        learner = self._learner
        arrays = arrays_of(learner) | self._generators()
        arrays |= {f"episode/{index}": episode.steps for index, episode in enumerate(learner.episodes)}
        arrays["terminal"] = np.array([episode.terminal for episode in learner.episodes], np.bool_)
        arrays["progress"] = json.dumps(progress).encode()
        arrays["run/record"] = self._record.model_dump_json().encode()
        arrays["run/loose"] = json.dumps(self._loose.changes(arrays)).encode()
        with write_atomically(self.path) as file:
            np.savez(file, **arrays)

    def load(self) -> dict[str, Any]:
        """Returns the loop's state. Refuses the checkpoint of any other run."""
        with archive(self.path, _REMEDY) as arrays:
            progress = json.loads(arrays["progress"].item())
            if changed := self._differences(arrays, progress):
                raise UserError(f"{self.path} is of a run with {changed}: {_REMEDY}")
            if "run/loose" in arrays:
                self._loose.restore(json.loads(arrays["run/loose"].item()), arrays)
            load_into(self._learner, arrays)
            self._set_generators(arrays)
            flags = enumerate(arrays["terminal"].tolist())
            self._learner.episodes = [Episode(arrays[f"episode/{index}"], flag) for index, flag in flags]
            return progress

    def _differences(self, arrays: Mapping[str, np.ndarray], progress: dict[str, Any]) -> str:
        if "run/record" in arrays:
            return differences(RunRecord.model_validate_json(arrays["run/record"].item()), self._record)
        # Format 1 has no record, but the seed fixes the generator's increment.
        own = np.random.default_rng(self._record.settings.seed).bit_generator.state
        return "" if progress["generator"]["state"]["inc"] == own["state"]["inc"] else "another seed"

    def _generators(self) -> dict[str, Any]:
        """The process's own, which a user's learner may draw from."""
        numpy_state: Any = np.random.get_state()  # noqa: NPY002
        states = [random.getstate(), [numpy_state[0], numpy_state[1].tolist(), *numpy_state[2:]]]
        arrays = {
            "torch_generator": torch.get_rng_state().numpy(),
            "run/generators": json.dumps(states).encode(),
        }
        if self._learner.device.type == "cuda":
            arrays["run/cuda_generator"] = torch.cuda.get_rng_state(self._learner.device).numpy()
        return arrays

    def _set_generators(self, arrays: Mapping[str, np.ndarray]) -> None:
        torch.set_rng_state(torch.from_numpy(arrays["torch_generator"]))
        if "run/cuda_generator" in arrays and self._learner.device.type == "cuda":
            torch.cuda.set_rng_state(torch.from_numpy(arrays["run/cuda_generator"]), self._learner.device)
        if "run/generators" in arrays:
            (version, words, gauss), numpy_state = json.loads(arrays["run/generators"].item())
            random.setstate((version, tuple(words), gauss))
            np.random.set_state(tuple(numpy_state))  # noqa: NPY002

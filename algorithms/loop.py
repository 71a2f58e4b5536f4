"""The training loop of every algorithm."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import nn

from aerial.algorithms.evaluation import Outcome, evaluate, evaluate_exactly, replaying_if_lost
from aerial.algorithms.learner import Learner
from aerial.algorithms.logbook import Logbook
from aerial.algorithms.portability import audited
from aerial.algorithms.rollout import Rollout, draw_seeds
from aerial.envs.errors import UserError
from aerial.envs.interface import EnvBatch
from aerial.experiment.run_folder import EVALUATIONS, TRAINING_METRICS
from aerial.experiment.settings import DEC_TIGER, RunSettings

if TYPE_CHECKING:
    from aerial.algorithms.gpu.learning import CapturedLearning

SCORES = "win_rate", "return", "length", "episodes"
"""The log's name for each field of an `Outcome`."""


class Diverged(UserError):
    """The loss or its gradient is no longer a number."""


@dataclass
class Progress:
    """With the learner, all that changes in a run. Holds only what JSON can."""

    generator: dict[str, Any]
    env_steps: int = 0
    episodes: int = 0
    updates: int = 0
    restarts: int = 0
    seconds: float = 0.0
    loss_sum: float = 0.0
    norm_sum: float = 0.0
    return_sum: float = 0.0
    next_test_step: int = 0
    at_last_test: dict[str, float] = field(default_factory=dict)
    log_lines: dict[str, list[str]] = field(default_factory=dict)
    rounding: int = 0
    machine_bound: dict[str, list[str]] = field(default_factory=dict)


def scheduled_test(
    agent: nn.Module,
    settings: RunSettings,
    env: EnvBatch,
    step: int,
    guard: Callable[[Callable[[], np.ndarray]], np.ndarray] = replaying_if_lost,
) -> Outcome:
    """The evaluation that a run makes at `step`."""
    if settings.env == DEC_TIGER:
        return evaluate_exactly(agent)
    episodes = settings.final_test_episodes if step == settings.steps else settings.test_episodes
    # Tests have their own generator, so their number never changes what is learned.
    rng = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=[step]))
    return evaluate(agent, env, draw_seeds(rng, episodes), guard)


def _captured(learner: Learner) -> CapturedLearning | None:
    if learner.device.type == "cpu":
        return None
    from aerial.algorithms.gpu.trial import capture_if_possible

    return capture_if_possible(learner)


class Loop:
    def __init__(
        self,
        learner: Learner,
        progress: Progress,
        envs: tuple[EnvBatch, EnvBatch],
        log: Logbook,
        pause: Callable[[], None],
    ) -> None:
        """`envs` are for training and tests. `pause` is called wherever a checkpoint would be whole."""
        self.learner, self.progress, self.log, self.pause = learner, progress, log, pause
        self.settings = learner.settings
        self.captured = _captured(learner)
        self.learning = self.captured or learner
        self.rollout, self.test_env = Rollout(learner, envs[0], self.learning.agent), envs[1]
        self.rng = np.random.default_rng()
        self.rng.bit_generator.state = progress.generator
        self._started = time.monotonic() - progress.seconds

    def run(self) -> None:
        settings, progress = self.settings, self.progress
        while progress.next_test_step <= settings.steps:
            step = progress.next_test_step
            while progress.env_steps < step:
                self._play_and_learn()
            self._log(step, scheduled_test(self.learning.agent, settings, self.test_env, step, self._guarded))
            progress.next_test_step = max(step + 1, min(step + settings.test_interval_steps, settings.steps))

    def current_progress(self) -> Progress:
        self.progress.generator = dict(self.rng.bit_generator.state)
        self.progress.seconds = time.monotonic() - self._started
        return self.progress

    def _guarded[Result](self, play: Callable[[], Result]) -> Result:
        def count_restart() -> None:
            self.progress.restarts += 1
            self.pause()

        self.pause()
        return replaying_if_lost(play, count_restart)

    def _audited[Result](self, work: Callable[..., Result], *arguments: Any) -> Result:
        """The audit is slow, so it looks on only after 0, 1, 2, 4, 8, ... updates."""
        if self.progress.updates.bit_count() > 1:
            return work(*arguments)
        with audited(self.progress.machine_bound, str(self.learner.device)):
            return work(*arguments)

    def _look_ahead(self) -> None:
        # The real game may drop the episode, and the checkpoint that follows must not hold its update.
        if self.captured and self.settings.backend == "sim":
            self.captured.foresee(self.rng)

    def _play_and_learn(self) -> None:
        learner, progress = self.learner, self.progress
        epsilon = learner.epsilon(progress.env_steps)
        episode = self._guarded(lambda: self._audited(self.rollout.play, epsilon, self.rng, self._look_ahead))
        progress.env_steps += episode.length
        progress.episodes += 1
        progress.return_sum += episode.total_reward
        update = self._audited(self.learning.learn, episode, progress.episodes, self.rng)
        if update is None:
            return
        if not math.isfinite(update.loss + update.gradient_norm):
            raise Diverged(
                f"{self.settings.algorithm} diverged on {self.settings.env} at step {progress.env_steps}: "
                f"loss {update.loss}, gradient norm {update.gradient_norm}"
            )
        progress.updates += 1
        progress.loss_sum += update.loss
        progress.norm_sum += update.gradient_norm

    def _log(self, step: int, outcome: Outcome) -> None:
        progress = self.current_progress()
        counters = {"step": step, "env_steps": progress.env_steps}
        effort = {
            "train_episodes": progress.episodes,
            "updates": progress.updates,
            "seconds": progress.seconds,
        }
        scores = dict(zip(SCORES, outcome, strict=True))
        self.log.add(EVALUATIONS, counters | effort | scores)

        now = {name: value for name, value in vars(progress).items() if isinstance(value, int | float)}
        since = {name: value - progress.at_last_test.get(name, 0) for name, value in now.items()}
        progress.at_last_test = now

        def per(amount: str, unit: str) -> float | None:
            return since[amount] / since[unit] if since[unit] else None

        if since["episodes"]:
            learning = {"loss": per("loss_sum", "updates"), "gradient_norm": per("norm_sum", "updates")}
            play = {"return": per("return_sum", "episodes"), "length": per("env_steps", "episodes")}
            pace = {"epsilon": self.learner.epsilon(step), "steps_per_second": per("env_steps", "seconds")}
            self.log.add(TRAINING_METRICS, counters | learning | play | pace)

"""A value learner's updates as captured graphs, which run while the next episode is played.

The protocol is unchanged. An episode needs the weights of the update before it, but its own update needs
the episode only if the batch draws it: 32 times in 5,000.
"""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from aerial.algorithms.episodes import Episode
from aerial.algorithms.gpu.graphs import Recorder, Work
from aerial.algorithms.gpu.replay import DeviceReplay, PaddedBatches, host_buffer, padded_rows
from aerial.algorithms.learner import Update
from aerial.algorithms.value_learner import ValueLearner


def _in_memory_order(tensor: Tensor) -> Tensor:
    return tensor.detach().as_strided([tensor.numel()], [1])


class CapturedLearning:
    """Drives `learner` in the training loop. Between episodes, the learner holds the whole state."""

    def __init__(
        self,
        learner: ValueLearner,
        make_recorder: Callable[[], Callable[[Work], Work]] = Recorder,
        pad: Callable[[int], int] = padded_rows,
    ) -> None:
        self._learner, self._make_recorder, self._pad = learner, make_recorder, pad
        self._replay = DeviceReplay(learner)
        self._forget_graphs()
        self._drawn: list[int] | None = None
        self._started = False

        self.agent = copy.deepcopy(learner.agent).cpu()
        """The learner's agent as of the last finished update, for playing on the CPU."""
        self._weights = torch.cat([_in_memory_order(each) for each in self.agent.parameters()])
        begin = 0
        for parameter in self.agent.parameters():
            parameter.data = self._weights.as_strided(parameter.shape, parameter.stride(), begin)
            begin += parameter.numel()
        self._buffers = list(zip(self.agent.buffers(), learner.agent.buffers(), strict=True))
        # The new weights, the loss and the gradient's norm come back in one copy.
        self._received = host_buffer(begin + 2, dtype=torch.float32, device=learner.device)
        self._sent = torch.empty_like(self._received, device=learner.device)

    def foresee(self, rng: np.random.Generator) -> None:
        """Draws the batch that follows the episode now being played, and starts on it if it can."""
        stored = len(self._learner.episodes)
        dropped = stored == self._learner.settings.replay_episodes
        self._drawn = self._learner.draw(stored + 1 - dropped, rng)
        if self._drawn and stored - dropped not in self._drawn:
            self.start([index + dropped for index in self._drawn])

    def learn(self, episode: Episode, number: int, rng: np.random.Generator) -> Update | None:
        learner, update = self._learner, self.finish()
        learner.store(episode)
        self._wait()  # for the last episode's copy, whose staging buffer this one takes
        if self._replay.add_newest():
            self._forget_graphs()
        drawn = learner.draw(len(learner.episodes), rng) if self._drawn is None else self._drawn
        self._drawn = None
        if not drawn:
            return None
        if update is None:
            self.start(drawn)
            update = self.finish()
        learner.copy_to_target_if_due(number)
        return update

    def start(self, drawn: Sequence[int]) -> None:
        """An update on the stored episodes with these indices."""
        episodes, starts = self._replay.locate(drawn)
        rows = self._pad(sum(len(episode.steps) for episode in episodes))
        rows = min(rows, len(episodes) * self._replay.most_steps)
        if rows not in self._graphs:
            batches = PaddedBatches(self._replay, len(episodes), rows)
            self._graphs[rows] = batches, self._record(lambda: self._update(batches))
        batches, update = self._graphs[rows]
        batches.select(episodes, starts)
        update()
        self._received.copy_(self._sent, non_blocking=True)
        self._started = True

    def finish(self) -> Update | None:
        """Waits for the update that was started, if any."""
        if not self._started:
            return None
        self._wait()
        self._started, received = False, self._received.numpy()
        self._weights.numpy()[:] = received[:-2]
        for ours, theirs in self._buffers:
            ours.copy_(theirs)
        return Update(*received[-2:].tolist())

    def _update(self, batches: PaddedBatches) -> None:
        loss = self._learner.backpropagate(batches.gather())
        norm = self._learner.optimiser.step_on_device()
        torch.cat([*map(_in_memory_order, [*self._learner.agent.parameters(), loss, norm])], out=self._sent)

    def _wait(self) -> None:
        if self._sent.is_cuda:
            torch.cuda.synchronize()

    def _forget_graphs(self) -> None:
        self._graphs: dict[int, tuple[PaddedBatches, Work]] = {}
        self._record = self._make_recorder()

"""A copy of the replay on the device, and batches of fixed shapes gathered from it."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from aerial.algorithms.episodes import Batch, Episode, field_sizes, order_rows
from aerial.algorithms.kernels.layout import Layout, Sizes, layout_arrays
from aerial.algorithms.learner import Learner

_SPARE = 1.25


def padded_rows(rows: int) -> int:
    """Rounded up to four binary digits: eight shapes for each doubling, and 4% of padding on average."""
    unit = 1 << max(0, rows.bit_length() - 4)
    return -(-rows // unit) * unit


def padded_lengths(lengths: Sizes, rows: int) -> Sizes:
    """Falling `lengths` that add up to `rows`. The longest episode grows only if nothing else will do."""
    room = max(lengths[0], -(-rows // len(lengths))) - lengths
    return lengths + np.minimum(room, np.maximum(0, rows - lengths.sum() - room.cumsum() + room))


def host_buffer(*shape: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Pinned, so that copies to and from a GPU need not wait."""
    return torch.zeros(shape, dtype=dtype, pin_memory=device.type == "cuda")


class DeviceReplay:
    """The rows of the learner's episodes in a ring, which is laid out anew if they outgrow it."""

    def __init__(self, learner: Learner) -> None:
        self.spec, self.device, self._learner = learner.spec, learner.device, learner
        self.fields = field_sizes(learner.spec, learner.uses_state)
        self.most_steps = learner.spec.episode_limit + 1
        self._staged = host_buffer(self.most_steps, sum(self.fields), dtype=torch.float32, device=self.device)
        self._starts: deque[int] = deque()  # counted from the first row ever stored
        self._capacity = self._end = 0
        self.steps = torch.empty(0)
        if learner.episodes:
            self._lay_out()

    def _lay_out(self) -> None:
        episodes, settings = self._learner.episodes, self._learner.settings
        rows = sum(len(episode.steps) for episode in episodes)
        when_full = min(rows * settings.replay_episodes / len(episodes), max(rows, settings.steps))
        self._capacity, self._end = int(_SPARE * when_full) + self.most_steps, 0
        self._starts.clear()
        self.steps = torch.empty(0)  # The old ring and the new may not fit together.
        # An episode that reaches the ring's end runs on past it. The last row is the step before the first.
        self.steps = torch.full(
            (self._capacity + self.most_steps + 1, sum(self.fields)), -1.0, device=self.device
        )
        for episode in episodes:
            self._append(torch.from_numpy(episode.steps))

    def _append(self, steps: Tensor) -> None:
        at = self._end % self._capacity
        self.steps[at : at + len(steps)].copy_(steps, non_blocking=True)
        self._starts.append(self._end)
        self._end += len(steps)

    def add_newest(self) -> bool:
        """Follows the learner's storing of one episode, once the device is idle. Says if `steps` moved."""
        episodes = self._learner.episodes
        steps = episodes[-1].steps
        if len(self._starts) == len(episodes):
            self._starts.popleft()
        if len(steps) + (self._end - self._starts[0] if self._starts else 0) > self._capacity:
            self._lay_out()
            return True
        self._staged.numpy()[: len(steps)] = steps
        self._append(self._staged[: len(steps)])
        return False

    def locate(self, drawn: Sequence[int]) -> tuple[list[Episode], Sizes]:
        """These episodes, longest first, and the row at which each begins."""
        episodes = self._learner.episodes
        drawn = sorted(drawn, key=lambda index: -len(episodes[index].steps))
        starts = np.array([self._starts[index] for index in drawn]) % self._capacity
        return [episodes[index] for index in drawn], starts


class PaddedBatches:
    """Batches of exactly `rows` rows. A padding row repeats its episode's last, and has no share."""

    def __init__(self, replay: DeviceReplay, episodes: int, rows: int) -> None:
        self._replay, self._rows = replay, rows
        # Layout's three, each row's source, that of the step before, the next row, and a pair of floats.
        ends = np.cumsum([0, replay.most_steps, episodes, rows, rows, rows, rows, rows]).tolist()
        self._staged = host_buffer(ends[-1], dtype=torch.int64, device=replay.device)
        self._table = torch.empty_like(self._staged, device=replay.device)
        self._parts = [self._table[begin:end] for begin, end in pairwise(ends)]

    def select(self, episodes: list[Episode], starts: Sizes) -> None:
        lengths = np.array([len(episode.steps) for episode in episodes])
        order = order_rows(episodes, padded_lengths(lengths, self._rows))
        step = np.minimum(order.step, lengths[order.rank] - 1)
        source = starts[order.rank] + step
        previous = np.where(step > 0, source - 1, len(self._replay.steps) - 1)
        layout = layout_arrays(np.bincount(order.step, minlength=self._replay.most_steps))
        weights = np.concatenate([order.continues, order.shares]).view(np.int64)
        np.concatenate([*layout, source, previous, order.next_row, weights], out=self._staged.numpy())
        self._table.copy_(self._staged, non_blocking=True)

    def gather(self) -> Batch:
        """The selected batch. This runs on the device alone."""
        replay, spec, rows = self._replay, self._replay.spec, self._rows
        first_rows, lengths, places, source, previous, next_row, weights = self._parts
        obs, state, available, actions, rewards = replay.steps.split(replay.fields, 1)
        by_agent = rows, spec.n_agents, -1
        last_actions = actions[previous].unsqueeze(2) == torch.arange(spec.n_actions, device=replay.device)
        ids = torch.eye(spec.n_agents, device=replay.device).expand(by_agent)
        return Batch(
            Layout(first_rows, lengths, places),
            torch.cat([obs[source].view(by_agent), last_actions.float(), ids], 2),
            state[source],
            available[source].view(by_agent).bool(),
            actions[source].long(),
            rewards[source, 0],
            next_row,
            *weights.view(torch.float32).chunk(2),
        )

"""Records work as CUDA graphs, each of which the host then starts with one call."""

from collections.abc import Callable

import torch

from aerial.algorithms.gpu.streams import SideBySide

type Work = Callable[[], None]


class Recorder:
    """Its graphs share their memory, so only one may run at a time."""

    def __init__(self) -> None:
        self._pool, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def __call__(self, work: Work) -> Work:
        """Records `work` without doing it."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream), torch.autograd.set_multithreading_enabled(False):
            graph.capture_begin(self._pool, capture_error_mode="relaxed")
            try:
                with SideBySide():
                    work()
            finally:
                graph.capture_end()
        return graph.replay

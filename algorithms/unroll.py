"""An agent network's pass over a batch, for a learner."""

from torch import Tensor, nn

from ..envs.interface import EnvSpec
from .episodes import Batch
from .kernels.bridge import is_fast
from .kernels.stock_network import stock_network
from .playing.stock import stock_parameters


def unroll(agent: nn.Module, spec: EnvSpec, batch: Batch) -> tuple[Tensor, Tensor]:
    """`agent(batch)`, with the memories detached. On the CPU, the stock network is a single kernel."""
    inputs = batch.inputs
    if is_fast(inputs) and not inputs.requires_grad and (parameters := stock_parameters(agent, spec)):
        return stock_network(inputs, batch.sizes, parameters)
    outputs, memory = agent(batch)
    return outputs, memory.detach()

"""A network with the layers and inputs of PyMARL's agent, played with none of the suite's own machinery."""

import numpy as np
import torch
from torch import nn

from aerial.envs import env_spec, make_batch


class PymarlNetwork(nn.Module):
    def __init__(self, env, last_action=True, agent_id=True):
        super().__init__()
        torch.manual_seed(0)
        self.env, self.reads, spec = env, (True, last_action, agent_id), env_spec(env)
        self.fc1 = nn.Linear(spec.obs_size + last_action * spec.n_actions + agent_id * spec.n_agents, 24)
        self.rnn, self.fc2 = nn.GRUCell(24, 24), nn.Linear(24, spec.n_actions)
        for weight in (self.fc1.weight, self.fc2.weight):
            nn.init.normal_(weight)  # Large enough that every input sways the actions.

    @torch.no_grad()
    def play(self, seeds):
        """The mean return and length of greedy episodes."""
        env, total, steps = make_batch(self.env, 1), 0.0, 0
        agents, actions = env.spec.n_agents, env.spec.n_actions
        for seed in seeds:
            env.reset(np.array([seed]))
            memory, last = None, torch.zeros(agents, actions)
            while not env.done[0]:
                parts = torch.tensor(env.obs[0]), last, torch.eye(agents)
                inputs = torch.cat([part for part, read in zip(parts, self.reads, strict=True) if read], 1)
                memory = self.rnn(self.fc1(inputs).relu(), memory)
                chosen = self.fc2(memory).masked_fill(torch.tensor(~env.available[0]), -torch.inf).argmax(1)
                last = torch.eye(actions)[chosen]
                env.step(chosen[None].numpy())
                total, steps = total + env.reward[0], steps + 1
        return total / len(seeds), steps / len(seeds)

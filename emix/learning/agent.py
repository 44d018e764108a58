"""The recurrent network that all agents share: linear, ReLU, GRU, linear."""

import numpy as np
import torch
from torch import Tensor, nn

from emix.envs.protocol import EnvSpec
from emix.learning.episodes import Batch, one_hot
from emix.learning.kernels.agent import CompiledActor, unroll
from emix.learning.kernels.arrays import parameters_of
from emix.learning.kernels.matmul import LANES
from emix.learning.kernels.packed import unroll_packed
from emix.learning.network import Actor, AgentNetwork
from emix.learning.settings import Settings
from emix.learning.shapes import require_shape


class Agent(AgentNetwork):
    """Reads [observation, previous action, agent id], and gives a Q-value or a logit for each action."""

    def __init__(self, spec: EnvSpec, settings: Settings) -> None:
        hidden = settings.rnn_hidden_dim
        super().__init__(spec, hidden)
        fits_kernels = hidden % LANES == 0 and type(self) is Agent  # a subclass may have other stages
        self.compiled = settings.uses_kernels and fits_kernels
        self.acts_compiled = settings.acts_in_kernels and fits_kernels
        self.holds_dead_agents = settings.hold_dead_agents
        self.fc1 = nn.Linear(spec.obs_size + spec.n_actions + spec.n_agents, hidden)
        self.rnn = nn.GRU(hidden, hidden)
        self.fc2 = nn.Linear(hidden, spec.n_actions)

    def forward(self, batch: Batch) -> Tensor:
        """Replay each episode from a zero hidden state. Return [S, N, A]."""
        require_shape("The observations", batch.obs, len(batch.time), self.spec.n_agents, self.spec.obs_size)
        if self.compiled:
            return unroll(batch, self._computed(batch), parameters_of(self))
        return self.fc2(self._plain_hidden(batch))

    def with_hidden(self, batch: Batch) -> tuple[Tensor, Tensor]:
        hidden = self._compiled_hidden(batch) if self.compiled else self._plain_hidden(batch)
        return self.fc2(hidden), hidden

    def _computed(self, batch: Batch) -> np.ndarray:
        if self.holds_dead_agents:
            return batch.slots_until_out
        return batch.slots_per_episode[:, None].repeat(self.spec.n_agents, 1)

    def _compiled_hidden(self, batch: Batch) -> Tensor:
        rows = batch.rows_until_out if self.holds_dead_agents else batch.all_rows
        inputs = torch.cat([rows.obs, rows.previous_actions, one_hot(rows.agents, self.spec.n_agents)], 1)
        start = inputs.new_zeros(int(rows.counts[0]), self.hidden_size)
        states = unroll_packed(self.fc1(inputs).relu(), start, rows.counts, parameters_of(self.rnn))
        return states.index_select(0, rows.sources).unflatten(0, batch.actions.shape)

    def _plain_hidden(self, batch: Batch) -> Tensor:
        slots, computed = batch.slots_per_episode, self._computed(batch)
        features = self.encode(batch.obs, batch.previous_actions_onehot)
        episode, agents = (batch.time == 0).cumsum(0) - 1, torch.arange(self.spec.n_agents)
        padded = features.new_zeros(slots.max(), len(slots), *features.shape[1:])
        padded[batch.time, episode] = features
        hidden = self.rnn(padded.flatten(1, 2))[0].view_as(padded)
        time = batch.time[:, None].minimum(torch.from_numpy(computed).to(episode.device)[episode] - 1)
        return hidden[time, episode[:, None], agents]

    def encode(self, obs: Tensor, previous_actions_onehot: Tensor) -> Tensor:
        ids = torch.eye(self.spec.n_agents, device=obs.device).expand(len(obs), -1, -1)
        return self.fc1(torch.cat([obs, previous_actions_onehot, ids], -1)).relu()

    def step(self, obs: Tensor, previous_actions: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encode(obs, previous_actions).flatten(0, 1)
        hidden = self.rnn(features[None], hidden.flatten(0, 1)[None])[0].view_as(hidden)
        return self.fc2(hidden), hidden

    def actor(self, episodes: int) -> Actor:
        if self.acts_compiled:
            return CompiledActor(self.spec, [p.cpu() for p in parameters_of(self)], episodes)
        return super().actor(episodes)

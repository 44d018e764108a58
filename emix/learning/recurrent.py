"""An agent network in three stages, of which only the middle one has to run step by step.

A row is one agent at one time, and R counts rows.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from emix.envs.protocol import EnvSpec
from emix.errors import EmixError
from emix.learning.episodes import Batch
from emix.learning.kernels.arrays import parameters_of
from emix.learning.kernels.matmul import LANES
from emix.learning.kernels.packed import unroll_packed
from emix.learning.network import AgentNetwork, pack_sequences
from emix.learning.settings import Settings
from emix.learning.shapes import require_shape


class GRU(nn.GRUCell):
    """torch's cell, compiled where its width is a multiple of 16."""

    def __init__(self, inputs: int, width: int, settings: Settings) -> None:
        super().__init__(inputs, width)
        # A subclass may compute something else.
        self.compiled = settings.uses_kernels and width % LANES == 0 and type(self) is GRU

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        if not self.compiled or hx is None:
            return super().forward(input, hx)
        return unroll(self, input, hx, np.array([len(hx)]))


def unroll(cell: nn.Module, features: Tensor, hidden: Tensor, counts: np.ndarray) -> Tensor:
    """Return the hidden state after each row of `features`, along sequences that start from `hidden`.

    The rows are packed: step t has `counts[t]` of them, which go on from the first rows of step t - 1.
    """
    if isinstance(cell, GRU) and cell.compiled:
        require_shape("The GRU's inputs", features, int(counts.sum()), cell.input_size)
        require_shape("The GRU's hidden states", hidden, int(counts[0]), cell.hidden_size)
        return unroll_packed(features, hidden, counts, parameters_of(cell))
    if type(cell) is GRU and features.is_cuda and len(counts) > 1:
        return _unroll_in_cudnn(cell, features, hidden, counts)
    states = []
    for now in features.split(counts.tolist()):
        hidden = cell(now, hidden[: len(now)])
        states.append(hidden)
    return torch.cat(states)


def _unroll_in_cudnn(cell: GRU, features: Tensor, hidden: Tensor, counts: np.ndarray) -> Tensor:
    """Make `nn.GRU`'s one call for all steps. cuDNN wants the weights in one block of memory."""
    weights = parameters_of(cell)
    block = nn.utils.parameters_to_vector(weights).split([weight.numel() for weight in weights])
    weights = [part.view_as(weight) for part, weight in zip(block, weights, strict=True)]
    states, _ = torch.gru(
        features,
        torch.tensor(counts),
        hidden[None],
        weights,
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=False,
    )
    return states


class RecurrentNetwork(AgentNetwork):
    """`encode`, then `self.rnn`, then `decode`. An update runs the first and the last once for its batch."""

    #: Maps features [R, any] and hidden states [R, hidden size] to the next ones, as `emix.GRU` does.
    rnn: nn.Module

    def __init__(self, spec: EnvSpec, settings: Settings, hidden_size: int | None = None) -> None:
        super().__init__(spec, settings.rnn_hidden_dim if hidden_size is None else hidden_size)
        self.holds_dead_agents = settings.hold_dead_agents

    @abstractmethod
    def encode(self, obs: Tensor, previous_actions: Tensor, agents: Tensor) -> tuple[Tensor, Any]:
        """Return the inputs of `self.rnn`, and whatever else `decode` needs of these rows.

        Args:
            obs: [R, obs size].
            previous_actions: One-hot, [R, A], and all zero at an episode's start.
            agents: Each row's agent, as a number, [R].
        """

    @abstractmethod
    def decode(self, hidden: Tensor, context: Any) -> Tensor:
        """Return the outputs, [R, A], from the next hidden states and the second result of `encode`."""

    def step(self, obs: Tensor, previous_actions: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        agents = torch.arange(self.spec.n_agents, device=obs.device).repeat(len(obs))
        inputs = obs.flatten(0, 1), previous_actions.flatten(0, 1), agents
        outputs, states = self.along(inputs, hidden.flatten(0, 1), np.array([len(agents)]))
        return outputs.reshape(previous_actions.shape), states.view(hidden.shape)

    def forward(self, batch: Batch) -> Tensor:
        sources, outputs, _ = self._replay(batch)
        return outputs.index_select(0, sources).view(batch.available.shape)

    def with_hidden(self, batch: Batch) -> tuple[Tensor, Tensor]:
        sources, *found = self._replay(batch)
        outputs, states = (x.index_select(0, sources).unflatten(0, batch.actions.shape) for x in found)
        return outputs, states

    def _replay(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        rows = batch.rows_until_out if self.holds_dead_agents else batch.all_rows
        hidden = batch.obs.new_zeros(int(rows.counts[0]), self.hidden_size)
        return rows.sources, *self.along((rows.obs, rows.previous_actions, rows.agents), hidden, rows.counts)

    def end_to_end(
        self, inputs: tuple[Tensor, Tensor, Tensor], hidden: Tensor, lengths: np.ndarray
    ) -> Tensor:
        """Return the outputs along sequences whose rows lie end to end, each from its row of `hidden`."""
        rows, starts, counts = pack_sequences(hidden, lengths)
        obs, previous_actions, agents = (x.index_select(0, rows) for x in inputs)
        outputs, _ = self.along((obs, previous_actions, agents), starts, counts)
        return torch.empty_like(outputs).index_copy(0, rows, outputs)

    def along(
        self, inputs: tuple[Tensor, Tensor, Tensor], hidden: Tensor, counts: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Return the outputs and the hidden states of rows that are packed as `unroll` says."""
        encoded = self.encode(*inputs)
        if not isinstance(encoded, tuple) or len(encoded) != 2:
            raise EmixError("encode should return two things: the inputs of self.rnn, and what decode needs.")
        states = unroll(self.rnn, encoded[0], hidden, counts)
        require_shape("The agent's next hidden state", states, len(inputs[0]), self.hidden_size)
        outputs = self.decode(states, encoded[1])
        require_shape("What decode returns", outputs, len(states), self.spec.n_actions)
        return outputs, states

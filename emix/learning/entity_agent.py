"""The agent network of `agent: entity`. No weight depends on how many units there are.

e_j  = relu( W_side [unit j's block, whether it was the previous target] ), or 0 if j is dead or unseen
x    = relu( fc [each side's Σ e_j / √seen and max e_j, own entries, previous action, code of the id] )
h_t  = GRU(x, h_t-1)
Q(a) = head(h_t)_a for an action without a target, and  offset(h_t) + query(h_t) · e_j / √WIDTH  for target j
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from emix.envs.protocol import Blocks, EnvSpec, require_entities
from emix.learning.kernels.arrays import parameters_of
from emix.learning.kernels.entity_agent import CompiledEntityActor, decode, encode
from emix.learning.kernels.matmul import LANES
from emix.learning.kernels.units import ON_ABOVE, POOLED, WIDTH
from emix.learning.network import Actor
from emix.learning.recurrent import GRU, RecurrentNetwork
from emix.learning.settings import Settings

ID_CODE_SIZE = 8


def id_codes(n_agents: int) -> Tensor:
    """Return cosines of each agent's place in the team, [N, ID_CODE_SIZE].

    They let agents that see the same act differently. Up to nine agents they say as much as a one-hot id. In
    a team of another size an agent gets the code of those at about its place, who tend to be of its type.
    """
    places = (torch.arange(n_agents) + 0.5) / n_agents
    return (torch.pi * places[:, None] * torch.arange(1, ID_CODE_SIZE + 1)).cos() * (2 / ID_CODE_SIZE) ** 0.5


def with_targets_as_one(vectors: Tensor, size: int) -> Tensor:
    """Shorten vectors that end with a one-hot action to this size, by adding up their last entries."""
    return torch.cat([vectors[..., : size - 1], vectors[..., size - 1 :].sum(-1, keepdim=True)], -1)


class EntityAgent(RecurrentNetwork):
    own_entries: Tensor
    healer_entries: Tensor
    id_codes: Tensor

    def __init__(self, spec: EnvSpec, settings: Settings) -> None:
        super().__init__(spec, settings)
        self.layout = layout = require_entities(spec)
        moves, sides = layout.first_target_action, (layout.obs_enemies, layout.obs_allies)
        ally_size = layout.obs_allies.size - layout.shows_ally_actions * (spec.n_actions - moves - 1)
        self.enemy, self.ally = nn.Linear(layout.obs_enemies.size + 1, WIDTH), nn.Linear(ally_size + 1, WIDTH)
        self.fc = nn.Linear(len(layout.obs_own) + moves + 1 + ID_CODE_SIZE + POOLED, self.hidden_size)
        self.rnn = GRU(self.hidden_size, self.hidden_size, settings)
        self.head = nn.Linear(self.hidden_size, WIDTH + moves + 1)
        # These follow from the task, so they are not saved.
        self.register_buffer("own_entries", torch.tensor(layout.obs_own), False)
        self.register_buffer("healer_entries", torch.tensor(layout.obs_healer, dtype=torch.int64), False)
        self.register_buffer("id_codes", id_codes(spec.n_agents), False)
        blocks = np.array([(side.start, side.count, side.size) for side in sides])
        entries = self.own_entries.numpy(), self.healer_entries.numpy()
        self.arrays = blocks, *entries, self.id_codes.numpy(), moves, spec.n_actions  # for the kernels
        self.compiled = settings.uses_kernels and self.hidden_size % LANES == 0
        # Its actor joins all stages in one kernel, and a subclass may have others.
        self.acts_compiled = (
            settings.acts_in_kernels and self.hidden_size % LANES == 0 and type(self) is EntityAgent
        )

    @property
    def reads(self) -> str:
        """A policy can play the tasks on which this is the same."""
        return (
            f"{len(self.layout.obs_own)} entries of the agent, {self.enemy.in_features - 1} of each enemy "
            f"and {self.ally.in_features - 1} of each ally, with {self.layout.type_bits} for a unit's type"
        )

    def encode(self, obs: Tensor, previous_actions: Tensor, agents: Tensor) -> tuple[Tensor, Any]:
        """In plain torch, the second result is the embedding of each action's target, [R, targets, WIDTH]."""
        if self.compiled:
            return encode(self.arrays, obs, previous_actions, agents, self._layers(self.fc))
        layout, moves = self.layout, self.layout.first_target_action
        aimed = previous_actions[:, moves:]
        heals = obs[:, self.healer_entries].abs().gt(float(ON_ABOVE)).any(1, keepdim=True)
        # A healer's targets go by the allies' ids, and their blocks leave the healer out.
        blocks = torch.arange(layout.obs_allies.count, device=obs.device)
        ally_ids = blocks + (blocks >= agents[:, None])
        patients = (ally_ids[:, None] == torch.arange(aimed.shape[1], device=obs.device)[:, None]).float()
        attacked, healed = aimed[:, : layout.obs_enemies.count], (aimed[..., None] * patients).sum(1)

        enemies, pooled_enemies = _embed(self.enemy, layout.obs_enemies, obs, attacked * ~heals)
        allies, pooled_allies = _embed(self.ally, layout.obs_allies, obs, healed * heals)
        own = (
            obs[:, self.own_entries],
            with_targets_as_one(previous_actions, moves + 1),
            self.id_codes[agents],
        )
        targets = pad(enemies, (0, 0, 0, aimed.shape[1] - layout.obs_enemies.count))
        if layout.obs_healer:
            targets = torch.where(heals[..., None], patients @ allies, targets)
        return self.fc(torch.cat([pooled_enemies, pooled_allies, *own], 1)).relu(), targets

    def decode(self, hidden: Tensor, context: Any) -> Tensor:
        if self.compiled:
            return decode(self.arrays, context, hidden, self._layers(self.head))
        query, moves, offset = self.head(hidden).split([WIDTH, self.layout.first_target_action, 1], 1)
        return torch.cat([moves, offset + (context * query[:, None]).sum(2) / WIDTH**0.5], 1)

    def actor(self, episodes: int) -> Actor:
        if not self.acts_compiled:
            return super().actor(episodes)
        layers = [p.cpu() for p in self._layers(self.fc, self.head)]
        rnn = [p.cpu() for p in parameters_of(self.rnn)]
        return CompiledEntityActor(self.arrays, layers, rnn, self.spec.n_agents, episodes)

    def _layers(self, *others: nn.Linear) -> list[Tensor]:
        return [tensor for layer in (self.enemy, self.ally, *others) for tensor in parameters_of(layer)]


def _embed(layer: nn.Linear, side: Blocks, obs: Tensor, was_target: Tensor) -> tuple[Tensor, Tensor]:
    """Return the embeddings of one side's units, [R, units, WIDTH], and what is pooled of them."""
    blocks = side.of(obs)
    seen = blocks.abs().gt(float(ON_ABOVE)).any(2, keepdim=True)
    features = torch.cat([with_targets_as_one(blocks, layer.in_features - 1), was_target[..., None]], 2)
    embedded = layer(features).relu() * seen
    peak = pad(embedded, (0, 0, 0, 1)).amax(1)  # a lone agent has no allies
    return embedded, torch.cat([embedded.sum(1) / seen.sum(1).clamp(min=1).sqrt(), peak], 1)

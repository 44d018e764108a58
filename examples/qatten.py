"""Qatten's attention mixer (Yang et al., 2020, arXiv:2002.03939), as an algorithm of your own.

    emix train examples.qatten:Qatten 3m --set heads=2

Q_tot = c(s) + Σ_h Σ_i λ_ih Q_i, where each head's weights λ are a softmax over the agents. The paper's keys
come from each unit's own features. Here each agent has a learned key, so that any task will do.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

import emix


class QattenSettings(emix.QSettings):
    heads: int = Field(4, gt=0)


class AttentionMixer(nn.Module):
    def __init__(self, n_agents: int, state_size: int, heads: int, width: int) -> None:
        super().__init__()
        self.queries = nn.Sequential(nn.Linear(state_size, 64), nn.ReLU(), nn.Linear(64, heads * width))
        self.keys = nn.Parameter(torch.randn(heads, width, n_agents) / width**0.5)
        self.constant = nn.Sequential(nn.Linear(state_size, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, q: Tensor, state: Tensor) -> Tensor:
        """Return Q_tot, [slots, 1], from the agents' values, [slots, agents], and the state."""
        queries = self.queries(state).view(len(state), len(self.keys), -1)
        attention = torch.einsum("shw,hwn->shn", queries, self.keys).softmax(-1)
        return (attention.sum(1) * q).sum(1, keepdim=True) + self.constant(state)


class Qatten(emix.QLearner):
    settings_class = QattenSettings
    settings: QattenSettings

    def make_mixer(self) -> nn.Module:
        spec, settings = self.spec, self.settings
        return AttentionMixer(spec.n_agents, spec.state_size, settings.heads, settings.mixing_embed_dim)

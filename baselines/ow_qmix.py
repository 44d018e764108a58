"""Optimistically weighted QMIX (Rashid et al., NeurIPS 2020). Q* is a team value that need not be monotonic.

u'   = each agent's available action with the largest online value at t + 1
y    = r + γ Q*bar(s', τ', u')
w    = 1 where Q_tot < y, and α elsewhere
loss = mean of  w (Q_tot - y)² + (Q* - y)²
"""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from baselines.qmix import QMIX
from emix import (
    AgentNetwork,
    Batch,
    EnvSpec,
    QSettings,
    best_available,
    frozen_copy,
    lambda_returns,
    perceptron,
    value_of,
)


class WeightedSettings(QSettings):
    groups = ("all", "q_learning", "ow_qmix")

    overestimate_weight: float = Field(0.5, gt=0, le=1, description="α, the loss weight of an overestimate.")
    central_mixing_embed_dim: int = Field(
        256, gt=0, le=4096, description="The width of the unrestricted mixer."
    )
    # Targets come from Q*, so QMIX's other targets do not apply.
    target_mixers: Literal[1] = 1
    soft_target: Literal[False] = False


class CentralQ(nn.Module):
    """Q*: a second agent network, whose values a feed-forward network mixes with the state."""

    def __init__(self, agent: AgentNetwork, width: int) -> None:
        super().__init__()
        state, n_agents = agent.spec.state_size, agent.spec.n_agents
        self.agent = agent
        self.mixer = nn.ModuleDict(
            {"net": perceptron(state + n_agents, width, width, width, 1), "V": perceptron(state, width, 1)}
        )

    def forward(self, batch: Batch, actions: Tensor) -> Tensor:
        """Return Q*, [S, 1], of the joint actions, [S, N]."""
        q = value_of(actions, self.agent(batch))
        return self.mixer["net"](torch.cat([batch.state, q], 1)) + self.mixer["V"](batch.state)


class OWQMIX(QMIX):
    settings_class = WeightedSettings
    settings: WeightedSettings

    def __init__(self, spec: EnvSpec, settings: WeightedSettings) -> None:
        super().__init__(spec, settings)
        self.central = CentralQ(self.make_agent(), settings.central_mixing_embed_dim)
        self.target_central = frozen_copy(self.central)
        self.optimiser.add(self.central.parameters())
        self.optimiser.slow_down(self.central.mixer, settings.mixer_lr_share)

    def update(self, batch: Batch, episode: int, epsilon: float) -> dict[str, float]:
        settings, q = self.settings, self.agent(batch)
        total = self.mixer(value_of(batch.actions, q), batch.state)[batch.now]
        central = self.central(batch, batch.actions)[batch.now]
        next_value = self.target_central(batch, best_available(q, batch.available))[batch.next]
        y = lambda_returns(
            batch, batch.reward, next_value, gamma=settings.gamma, td_lambda=settings.td_lambda
        )

        w = torch.where(total < y, 1.0, settings.overestimate_weight)
        qmix_loss, central_loss = (w * (total - y).square()).mean(), (central - y).square().mean()
        (qmix_loss + central_loss).backward()
        grad_norm = self.step_optimiser()
        if self.refresh_is_due(episode):
            self.target_central.load_state_dict(self.central.state_dict())
            self.refreshed_at.fill_(episode)
        return {
            "learn/loss": qmix_loss.item(),
            "learn/central_loss": central_loss.item(),
            "learn/grad_norm": grad_norm,
            "learn/td_error_abs": (total - y).abs().mean().item(),
            "learn/q_taken_mean": total.mean().item(),
            "learn/target_mean": y.mean().item(),
        }

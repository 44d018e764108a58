"""The EMIX authors' learner from the time of their tables (karush17/ECE1657-Project, commit 90d7896).

Φ_c  = logsumexp over the steps of episode c, padding included, of S(Q_t, s_t)
Φ'_c = the same of S(Qbar_t+1, s_t+1), without gradient
loss = mean over transitions and over all episodes c of (Q_t - y_t + β (Φ_c - Φ'_c))²

y is QMIX's target. S is never trained, so it stays a random function.

Their release (karush17/emix, commit 1bd3362) differs: a line break drops the γ term from its target.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from emix.envs.protocol import EnvSpec
from emix.learning.episodes import Batch
from emix.learning.mixer import QMixer
from emix.learning.perceptron import perceptron
from emix.learning.q_learner import QLearner, QValues
from emix.learning.settings import QSettings
from emix.learning.targets import value_of
from emix.surprise.distance import gradient_distances

UNAVAILABLE = -9_999_999.0  # PyMARL's value for an unavailable action, which in padding is every action
EMBED = 4


class Settings2020(QSettings):
    groups = ("all", "q_learning", "emix_2020")

    beta: float = Field(0.01, ge=0, le=1, description="The authors' temp.")
    surprise_hidden_dim: int = Field(256, gt=0, le=4096)


class RandomSurprise(nn.Module):
    def __init__(self, state_size: int, width: int) -> None:
        super().__init__()
        self.state_net = perceptron(state_size, width, EMBED)
        self.surp_net, self.q_net = perceptron(1, width, EMBED), perceptron(1, width, EMBED)
        self.main_net = perceptron(3 * EMBED, width, 1)

    def embed(self, state: Tensor) -> Tensor:
        """Return the part that Q has no say in. σ is the sample deviation across the state's entries."""
        sigma = state.std(1, keepdim=True, correction=min(1, state.shape[1] - 1))
        return torch.cat([self.state_net(state), self.surp_net(sigma)], 1)

    def forward(self, total: Tensor, embedded_state: Tensor) -> Tensor:
        """Return S, [slots, 1]."""
        return self.main_net(torch.cat([embedded_state, self.q_net(total)], 1))


def pad(batch: Batch) -> tuple[Batch, Tensor]:
    """Fill each episode up to the longest, as PyMARL stores it. Return that and the real slots' places.

    Padding has zeros, no available action and the action -1, which no one-hot input shows.
    """
    episodes, longest = len(batch.slots_per_episode), int(batch.slots_per_episode.max())
    real = ((batch.time == 0).cumsum(0) - 1) * longest + batch.time

    def spread(x: Tensor, filler: int = 0) -> Tensor:
        return x.new_full((episodes * longest, *x.shape[1:]), filler).index_copy_(0, real, x)

    padded = replace(
        batch,
        obs=spread(batch.obs),
        state=spread(batch.state),
        available=spread(batch.available),
        actions=spread(batch.actions, -1),
        time=torch.arange(longest, device=real.device).repeat(episodes),
        now=real[batch.now],
        next=real[batch.next],
        slots_per_episode=np.full(episodes, longest),
    )
    return padded, real


class Terms(NamedTuple):
    values: QValues
    targets: Tensor  # [M, 1], y
    phi: Tensor  # [episodes]
    next_phi: Tensor  # [episodes]
    errors: Tensor  # [M, episodes], Q_t - y_t + β (Φ_c - Φ'_c)


class EMIX2020(QLearner):
    settings_class = Settings2020
    settings: Settings2020

    def __init__(self, spec: EnvSpec, settings: Settings2020) -> None:
        super().__init__(spec, settings)
        self.surprise = RandomSurprise(spec.state_size, settings.surprise_hidden_dim).requires_grad_(False)

    def make_mixer(self) -> nn.Module:
        return QMixer(self.spec.n_agents, self.spec.state_size, self.settings)

    def terms(self, batch: Batch) -> Terms:
        (padded, real), episodes = pad(batch), len(batch.slots_per_episode)
        q, state = self.agent(padded), padded.state
        taken = value_of(padded.actions.clamp(min=0), q)
        total = self.mixer(taken, state)
        with torch.no_grad():
            target_q = torch.where(padded.available, self.target_agent(padded), UNAVAILABLE)
            best = self.target_values(q, target_q, padded)[0]
            next_total = torch.stack([mixer(best, state) for mixer in self.target_mixers]).amin(0)
            embedded = self.surprise.embed(state)
            next_phi = self.surprise(next_total, embedded).view(episodes, -1)[:, 1:].logsumexp(1)
        phi = self.surprise(total, embedded).view(episodes, -1)[:, :-1].logsumexp(1)

        values = QValues(taken[real], best[real], total.index_select(0, padded.now), next_total[padded.next])
        targets = self.targets(batch, batch.reward, values)
        # [M, 1] + [episodes]: every transition meets every episode's energy.
        errors = values.total - targets + self.settings.beta * (phi - next_phi)
        return Terms(values, targets, phi, next_phi, errors)

    def update(self, batch: Batch, episode: int, epsilon: float) -> dict[str, float]:
        values, targets, phi, next_phi, errors = self.terms(batch)
        loss = errors.square().mean()
        loss.backward()
        grad_norm = self.step_optimiser()
        self.refresh_targets(episode)
        logged = {
            "learn/loss": loss,
            "learn/td_error_abs": errors.abs(),
            "learn/q_taken_mean": values.total,
            "learn/target_mean": targets.mean() + self.settings.beta * next_phi,
            "surprise/phi": phi,
            "surprise/energy": next_phi - phi,
            "surprise/energy_abs": (next_phi - phi).abs(),
        }
        means = {name: value.detach().mean().item() for name, value in logged.items()}
        return means | {"learn/grad_norm": grad_norm, "surprise/beta": self.settings.beta}

    def gradient_metrics(self, draw: Callable[[], Batch]) -> dict[str, float]:
        def loss_of(batch: Batch) -> tuple[Tensor, QValues]:
            terms = self.terms(batch)
            return terms.errors.square().mean(), terms.values

        return gradient_distances(self, draw, loss_of)

"""EMIX: QMIX whose target also holds the change in the agents' surprise.

Φ_t  = logsumexp over agents of V(s_t, u_t, σ_t)
Φ'_t = logsumexp over agents of Vbar(s_t+1, u', σ_t+1)
E_t  = Φ'_t - Φ_t
y_t  = r_t + γ (1 - d_t) min over i of Qbar_i(s_t+1, u') + β E_t
loss = mean (y_t - Q_t)²
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from emix.envs.protocol import EnvSpec
from emix.learning.episodes import Batch
from emix.learning.mixer import QMixer
from emix.learning.optimiser import Optimiser
from emix.learning.q_learner import QLearner, QValues
from emix.learning.targets import frozen_copy
from emix.surprise.beta import AutomaticBeta, armijo_beta
from emix.surprise.distance import gradient_distances
from emix.surprise.network import SurpriseNetwork, deviation, energy
from emix.surprise.settings import EmixSettings

ALIVE_ABOVE = 1e-6


class EMIX(QLearner):
    settings_class = EmixSettings
    settings: EmixSettings
    beta: Tensor
    updates: Tensor

    def __init__(self, spec: EnvSpec, settings: EmixSettings) -> None:
        super().__init__(spec, settings)
        # With its own random stream and optimiser, it leaves Q-learning untouched when β = 0.
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(torch.initial_seed() ^ 1)
            self.surprise = SurpriseNetwork(spec.state_size, settings)
        self.surprise_optimiser = Optimiser(self.surprise.parameters(), settings, settings.surprise_lr)
        self.surprise.requires_grad_(not settings.surprise_frozen)
        self.target_surprise = frozen_copy(self.surprise)
        self.register_buffer("beta", torch.tensor(settings.beta, dtype=torch.float64))
        self.register_buffer("updates", torch.tensor(0))
        if settings.beta_tuning == "auto":
            self.automatic_beta = AutomaticBeta(settings.beta, settings.beta_lr)

    def make_mixer(self) -> nn.Module:
        return QMixer(self.spec.n_agents, self.spec.state_size, self.settings)

    def update(self, batch: Batch, episode: int, epsilon: float) -> dict[str, float]:
        settings, refreshing = self.settings, self.refresh_is_due(episode)
        values = self.values(batch)
        surprise, phi, energy_ratio = self.energies(batch, values)

        if settings.beta_tuning == "armijo" and (refreshing or self.updates == 0):
            td_error = self.targets(batch, batch.reward, values) - values.total.detach()
            self.beta.fill_(armijo_beta(td_error, energy_ratio))
        beta = self.beta.item()

        targets = self.targets(batch, batch.reward + beta * energy_ratio, values)
        targets = targets + own_energy_gradient(phi, beta)
        metrics = self.descend(values.total, targets, episode, penalty=self.anchor(surprise, beta))

        if not settings.surprise_frozen:
            metrics["surprise/grad_norm"] = self.surprise_optimiser.step()
        if refreshing:
            self.target_surprise.load_state_dict(self.surprise.state_dict())
        if settings.beta_tuning == "auto":
            self.beta.fill_(self.automatic_beta.step(phi))
        self.updates += 1
        surprise_now = surprise.detach().index_select(0, batch.now)
        return metrics | _surprise_metrics(surprise_now, energy_ratio) | {"surprise/beta": beta}

    def energies(self, batch: Batch, values: QValues) -> tuple[Tensor, Tensor, Tensor]:
        """Return V, [S, N], then Φ_t and E_t, [M, 1]. E has no gradient."""
        sigma = deviation(batch.obs)
        surprise = self.surprise(batch.state, values.taken.detach(), sigma)
        next_surprise = self.target_surprise(batch.state, values.best, sigma).index_select(0, batch.next)
        phi = energy(surprise.index_select(0, batch.now))
        return surprise, phi, (energy(next_surprise) - phi).detach()

    def gradient_metrics(self, draw: Callable[[], Batch]) -> dict[str, float]:
        def loss_of(batch: Batch) -> tuple[Tensor, QValues]:
            values = self.values(batch)
            with torch.no_grad():
                reward = batch.reward + self.beta.item() * self.energies(batch, values)[2]
            return (values.total - self.targets(batch, reward, values)).square().mean(), values

        return gradient_distances(self, draw, loss_of)

    def anchor(self, surprise: Tensor, beta: float) -> Tensor | float:
        """Pull V towards 0, on last slots too, which are read as Φ' but never trained as Φ."""
        weight = self.settings.surprise_anchor
        return weight * (beta * surprise).square().mean() if weight else 0.0


def own_energy_gradient(phi: Tensor, beta: float) -> Tensor:
    """Return zeros that have the gradient of -β Φ_t.

    Under TD(λ), y_t also holds later steps' β E. Those are constants, and step t trains its own Φ_t alone.
    """
    return -beta * (phi - phi.detach())


def _surprise_metrics(surprise: Tensor, energy_ratio: Tensor) -> dict[str, float]:
    by_agent = surprise.mean(0).tolist()
    return {
        "surprise/value": sum(by_agent) / len(by_agent),
        "surprise/alive": (surprise > ALIVE_ABOVE).float().mean().item(),
        "surprise/energy": energy_ratio.mean().item(),
        "surprise/energy_abs": energy_ratio.abs().mean().item(),
    } | {f"surprise/value_agent_{agent}": value for agent, value in enumerate(by_agent)}

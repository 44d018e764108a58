"""Double Q-learning through a mixer. IQL, VDN and QMIX differ in `make_mixer` alone."""

from abc import abstractmethod
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from emix.envs.protocol import EnvSpec
from emix.learning.choices import best_available, only_available
from emix.learning.episodes import Batch
from emix.learning.holdings import register_holdings, trained_by, without_optimiser
from emix.learning.learner import Learner
from emix.learning.optimiser import Optimiser, flat_gradient, norm_of
from emix.learning.settings import QSettings
from emix.learning.shapes import require_shape
from emix.learning.targets import frozen_copy, lambda_returns, value_of


class QValues(NamedTuple):
    """K is 1 for a team value, and N if the mixer leaves each agent its own."""

    taken: Tensor  # [S, N], online value of the action taken
    best: Tensor  # [S, N], target value of the action that the online network prefers, or the soft value
    total: Tensor  # [M, K], Q_t
    next_total: Tensor  # [M, K], min over i of Qbar_i at t + 1


class QLearner(Learner):
    settings_class: ClassVar[type[QSettings]] = QSettings
    settings: QSettings
    refreshed_at: Tensor
    mixers_refreshed: Tensor

    def __init__(self, spec: EnvSpec, settings: QSettings) -> None:
        super().__init__(spec, settings)
        self.mixer = self.make_mixer()
        register_holdings(self)
        self.optimiser: Any = self.make_optimiser()
        self.target_agent = frozen_copy(self.agent)
        self.target_mixers = nn.ModuleList(frozen_copy(self.mixer) for _ in range(settings.target_mixers))
        self.register_buffer("refreshed_at", torch.tensor(0))
        self.register_buffer("mixers_refreshed", torch.tensor(1))

    def _complete(self) -> None:
        """Give the optimiser the networks that a subclass has added, unless they are targets or have one."""
        super()._complete()
        added = {
            name: parameter
            for name, parameter in without_optimiser(self).items()
            if isinstance(parameter, nn.Parameter) and parameter.requires_grad and "target" not in name
        }
        # An optimiser that picks its parameters, or groups them, says nothing of how to train others.
        groups = getattr(self.optimiser, "param_groups", [])
        if not added or len(groups) > 1 or any(name.startswith(("agent.", "mixer.")) for name in added):
            return
        self.taken_on.update(added.values())
        if groups:
            groups[0]["params"] += added.values()
        elif isinstance(self.optimiser, Optimiser):
            self.optimiser.add(added.values())

    @abstractmethod
    def make_mixer(self) -> nn.Module:
        """Return a module that maps the agents' values [S, N] and the state [S, state size] to [S, K]."""

    def make_optimiser(self) -> Optimiser | torch.optim.Optimizer:
        """Return what trains `self.parameters()`. Gradients are clipped to `grad_norm_clip` either way."""
        optimiser = Optimiser(self.parameters(), self.settings)
        optimiser.slow_down(self.mixer, self.settings.mixer_lr_share)
        return optimiser

    def apply_mixer(
        self, mixer: nn.Module, chosen: Tensor, q: Tensor, actions: Tensor, batch: Batch
    ) -> Tensor:
        """Call the online mixer or a target one. Override this to show it more than `chosen` and the state.

        Args:
            chosen: Each agent's value for its action, [S, N].
            q: The values of all actions, [S, N, A], from the network that goes with the mixer.
            actions: Those taken, or for a target mixer those that the online network prefers, [S, N].
        """
        return mixer(chosen, batch.state)

    def update(self, batch: Batch, episode: int, epsilon: float) -> dict[str, float]:
        values = self.values(batch)
        targets = self.targets(batch, batch.reward, values)
        return self.descend(values.total, targets, episode)

    def values(self, batch: Batch) -> QValues:
        q = self.agent(batch)
        taken = value_of(batch.actions, q)
        with torch.no_grad():
            target_q = self.target_agent(batch)
            best, preferred = self.target_values(q, target_q, batch)
            mixed = [
                self.apply_mixer(mixer, best, target_q, preferred, batch) for mixer in self.target_mixers
            ]
            next_total = reduce(torch.minimum, mixed)
        total = self.apply_mixer(self.mixer, taken, q, batch.actions, batch)
        require_shape("The mixer's output", total, len(taken), total.numel() // len(taken))
        return QValues(taken, best, total.index_select(0, batch.now), next_total.index_select(0, batch.next))

    def target_values(self, q: Tensor, target_q: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each agent's target value and the action that the online network prefers, both [S, N]."""
        preferred = best_available(q, batch.available)
        if self.settings.soft_target:
            return only_available(target_q, batch.available).logsumexp(-1), preferred
        return value_of(preferred, target_q), preferred

    def targets(self, batch: Batch, reward: Tensor, values: QValues) -> Tensor:
        gamma, td_lambda = self.settings.gamma, self.settings.td_lambda
        return lambda_returns(batch, reward, values.next_total, gamma=gamma, td_lambda=td_lambda)

    def descend(
        self, total: Tensor, targets: Tensor, episode: int, penalty: Tensor | float = 0.0
    ) -> dict[str, float]:
        """Take one step on mean (Q_t - y_t)² + penalty, then refresh whichever targets are due."""
        error = total - targets
        loss = error.square().mean()
        (loss + penalty).backward()
        grad_norm = self.step_optimiser()
        self.refresh_targets(episode)
        with torch.no_grad():
            return {
                "learn/loss": loss.item(),
                "learn/grad_norm": grad_norm,
                "learn/td_error_abs": error.abs().mean().item(),
                "learn/q_taken_mean": total.mean().item(),
                "learn/target_mean": targets.mean().item(),
            }

    def step_optimiser(self) -> float:
        """Clip the gradients, apply them and clear them. Return their norm before clipping."""
        if not isinstance(self.optimiser, torch.optim.Optimizer):
            return self.optimiser.step()
        trained = trained_by(self.optimiser)
        norm = norm_of(flat_gradient(trained))
        nn.utils.clip_grads_with_norm_(trained, self.settings.grad_norm_clip, torch.tensor(norm))
        self.optimiser.step()
        self.optimiser.zero_grad()
        return norm

    def refresh_is_due(self, episode: int) -> bool:
        return episode - int(self.refreshed_at) >= self.settings.target_update_interval

    def refresh_targets(self, episode: int) -> None:
        """Copy the agent and mixer 0 once per interval, and mixer i of m a share i/m of the way through it.

        Mixers refreshed together would be identical, and their minimum pointless.
        """
        count, interval = len(self.target_mixers), self.settings.target_update_interval
        elapsed = episode - int(self.refreshed_at)
        for i in range(int(self.mixers_refreshed), count):
            if elapsed * count >= i * interval:
                self.target_mixers[i].load_state_dict(self.mixer.state_dict())
                self.mixers_refreshed.fill_(i + 1)
        if self.refresh_is_due(episode):
            self.target_agent.load_state_dict(self.agent.state_dict())
            self.target_mixers[0].load_state_dict(self.mixer.state_dict())
            self.refreshed_at.fill_(episode)
            self.mixers_refreshed.fill_(1)

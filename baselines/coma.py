"""Counterfactual multi-agent policy gradients (Foerster et al., AAAI 2018), as PyMARL runs it."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from emix import (
    Batch,
    EnvSpec,
    Episode,
    Learner,
    Optimiser,
    Settings,
    frozen_copy,
    lambda_returns,
    perceptron,
    value_of,
)


class ComaSettings(Settings):
    groups = ("all", "coma")

    critic_lr: float = Field(5e-4, gt=0, le=1e30, description="The critic's learning rate.")
    critic_hidden_dim: int = Field(128, gt=0, le=4096, description="The critic's width.")
    critic_slots_per_step: int = Field(1, gt=0, le=10**15, description="Time steps per update of the critic.")


def policy(logits: Tensor, available: Tensor, epsilon: float) -> Tensor:
    """Return π: the softmax with a floor of ε / A on every action, renormalised over the available ones."""
    floored = (1 - epsilon) * logits.softmax(-1) + epsilon / logits.shape[-1]
    # Without a floor, all the available actions' probabilities can underflow.
    masked = floored.clamp(min=1e-30) * available
    return masked / masked.sum(-1, keepdim=True)


def counterfactual_advantage(q: Tensor, pi: Tensor, actions: Tensor) -> Tensor:
    """Return Q(u) - Σ_a π(a) Q(a), [M, N]: how much better the action was than the agent's alternatives."""
    return value_of(actions, q) - (pi * q).sum(-1)


def critic_inputs(batch: Batch) -> Tensor:
    """Return [state, own observation, the others' actions, all previous actions, id] per slot and agent."""
    slots, n_agents, n_actions = batch.available.shape
    ids = torch.eye(n_agents, device=batch.obs.device)
    others = batch.actions_onehot.flatten(1)[:, None] * (1 - ids).repeat_interleave(n_actions, 1)
    parts = batch.state[:, None], batch.obs, others, batch.previous_actions_onehot.flatten(1)[:, None], ids
    return torch.cat([part.expand(slots, n_agents, -1) for part in parts], -1)


class COMA(Learner):
    settings_class = ComaSettings
    settings: ComaSettings
    steps_since_refresh: Tensor

    def __init__(self, spec: EnvSpec, settings: ComaSettings) -> None:
        super().__init__(spec, settings)
        self.state_size = spec.state_size - spec.state_action_size
        inputs = self.state_size + spec.obs_size + spec.n_agents * (2 * spec.n_actions + 1)
        width = settings.critic_hidden_dim
        self.critic = perceptron(inputs, width, width, spec.n_actions)
        self.target_critic = frozen_copy(self.critic)
        self.optimiser = Optimiser(self.agent.parameters(), settings)
        self.critic_optimiser = Optimiser(self.critic.parameters(), settings, settings.critic_lr)
        self.register_buffer("steps_since_refresh", torch.tensor(0))

    def explore(
        self, outputs: np.ndarray, available: np.ndarray, epsilon: float, draws: np.ndarray
    ) -> np.ndarray:
        pi = policy(torch.from_numpy(outputs), torch.from_numpy(available), epsilon).numpy()
        cumulative = pi.cumsum(-1, dtype=np.float64)
        return (cumulative > draws[..., None] * cumulative[..., -1:]).argmax(-1)

    def prepare(self, episode: Episode) -> Episode:
        """Leave the last actions out of the state, since the critic reads them anyway."""
        return replace(episode, state=episode.state[:, : self.state_size].copy())

    def update(self, batch: Batch, episode: int, epsilon: float) -> dict[str, float]:
        q, metrics = self.fit_critic(batch)

        actions = batch.actions[batch.now]
        pi = policy(self.agent(batch)[batch.now], batch.available[batch.now], epsilon)
        advantage = counterfactual_advantage(q, pi.detach(), actions)
        loss = -(advantage * value_of(actions, pi).log()).mean()
        loss.backward()
        grad_norm = self.optimiser.step()

        if self.steps_since_refresh >= self.settings.target_update_interval:
            self.target_critic.load_state_dict(self.critic.state_dict())
            self.steps_since_refresh.zero_()
        return metrics | {
            "learn/coma_loss": loss.item(),
            "learn/agent_grad_norm": grad_norm,
            "learn/advantage_mean": advantage.mean().item(),
            "learn/pi_max": pi.detach().amax(-1).mean().item(),
        }

    def fit_critic(self, batch: Batch) -> tuple[Tensor, dict[str, float]]:
        """Sweep from the last time slot to the first, with one optimiser step on each.

        Return the critic's values [M, N, A], each from just before its own step, and the steps' mean metrics.
        """
        settings, inputs = self.settings, critic_inputs(batch)
        next_value = value_of(batch.actions, self.target_critic(inputs))[batch.next]
        targets = lambda_returns(
            batch, batch.reward, next_value, gamma=settings.gamma, td_lambda=settings.td_lambda
        )

        stage = batch.time[batch.now] // settings.critic_slots_per_step
        stages = stage.argsort(stable=True).split(stage.bincount().tolist())
        q = targets.new_empty(*targets.shape, self.spec.n_actions)
        logged = defaultdict(list)
        for transitions in reversed(stages):
            slots, target = batch.now[transitions], targets[transitions]
            values = self.critic(inputs.index_select(0, slots))
            taken = value_of(batch.actions[slots], values)
            loss = nn.functional.mse_loss(taken, target)
            loss.backward()
            grad_norm = self.critic_optimiser.step()
            q[transitions], taken = values.detach(), taken.detach()
            logged["learn/critic_loss"].append(loss.item())
            logged["learn/critic_grad_norm"].append(grad_norm)
            logged["learn/td_error_abs"].append((taken - target).abs().mean().item())
            logged["learn/q_taken_mean"].append(taken.mean().item())
            logged["learn/target_mean"].append(target.mean().item())
        self.steps_since_refresh += len(stages)
        return q, {name: fmean(values) for name, values in logged.items()}

"""Independent PPO, as Yu et al. (NeurIPS 2022) run it on SMAC. MAPPO differs in `critic_inputs` alone.

R, A   = GAE(λ) from the values before the update, with A standardised over the living agents
actor  = mean over living agents of  -min(ρ A, clip(ρ, 1 - c, 1 + c) A) - entropy_coef H(π)
critic = mean of  max( huber(z - v), huber(z - v_old - clip(v - v_old, -c, c)) ),  z = (R - μ) / σ
"""

from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import huber_loss

import emix
from emix import Batch, EnvSpec, Step, lambda_returns, value_of


class PPOSettings(emix.OnPolicySettings):
    groups = ("all", "ppo")

    critic_lr: float = Field(5e-4, gt=0, le=1e30, description="The critic's learning rate.")
    ppo_epoch: int = Field(15, gt=0, le=1000, description="Passes over each batch.")
    clip_param: float = Field(0.2, gt=0, le=1e30, description="Clips the ratio and the value.")
    entropy_coef: float = Field(0.01, ge=0, le=1e30, description="The weight of the entropy.")
    huber_delta: float = Field(10.0, gt=0, le=1e30, description="Where the critic's loss turns linear.")
    data_chunk_length: int = Field(10, gt=0, le=10**9, description="Steps of back-propagation.")
    use_value_active_masks: bool = Field(False, description="Leave dead agents out of the critic's loss.")


def is_alive(slots: Batch) -> Tensor:
    """A dead agent sees nothing and has no choice."""
    return (slots.obs != 0).any(-1) | (slots.available.sum(-1) > 1)


def with_ids(*parts: Tensor) -> Tensor:
    rows, n_agents, _ = parts[0].shape
    return torch.cat([*parts, torch.eye(n_agents, device=parts[0].device).expand(rows, -1, -1)], -1)


def log_policy(logits: Tensor, available: Tensor) -> Tensor:
    return torch.where(available, logits, -1e10).log_softmax(-1)


class PolicyNetwork(emix.AgentNetwork):
    def __init__(self, spec: EnvSpec, settings: PPOSettings) -> None:
        super().__init__(spec, settings.rnn_hidden_dim)
        inputs = spec.obs_size + spec.n_actions + spec.n_agents
        self.network = emix.NormalisedRNN(inputs, spec.n_actions, settings, head_gain=0.01)

    def step(self, obs: Tensor, previous_actions: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.step(with_ids(obs, previous_actions), hidden)

    def actor(self, episodes: int) -> Any:
        # A subclass may step in another way.
        is_compiled = self.network.compiled and type(self) is PolicyNetwork
        return self.network.actor(self.spec, episodes) if is_compiled else super().actor(episodes)


class Chunks(NamedTuple):
    """The rows that a network learns from: runs of one agent's consecutive steps, laid end to end."""

    at: tuple[Tensor, Tensor]  # each row's transition and agent
    slots: tuple[Tensor, Tensor]  # each row's slot and agent
    replay: tuple[Tensor, Tensor, np.ndarray]  # the inputs, and each run's recorded hidden state and length


def into_chunks(batch: Batch, wanted: Tensor, inputs: Tensor, hidden: Tensor, longest: int) -> Chunks:
    """Cut the `wanted` transitions, [M, N], wherever an episode, a gap or a chunk begins."""
    agent, transition = wanted.T.nonzero(as_tuple=True)
    slot = batch.now[transition]
    begins = (slot != slot.roll(1) + 1) | (agent != agent.roll(1)) | (batch.time[slot] % longest == 0)
    lengths = np.diff(np.flatnonzero(begins.cpu()), append=len(slot))
    replay = inputs[slot, agent], hidden[slot[begins], agent[begins]], lengths
    return Chunks((transition, agent), (slot, agent), replay)


class IPPO(emix.OnPolicyLearner):
    settings_class = PPOSettings
    settings: PPOSettings
    agent: PolicyNetwork | emix.RecurrentNetwork
    moments: Tensor  # running means of R, R² and 1

    def __init__(self, spec: EnvSpec, settings: PPOSettings) -> None:
        super().__init__(spec, settings)
        self.critic = emix.NormalisedRNN(self.critic_input_size(), 1, settings)
        self.optimiser = emix.Optimiser(self.agent.parameters(), settings)
        self.critic_optimiser = emix.Optimiser(self.critic.parameters(), settings, settings.critic_lr)
        self.register_buffer("moments", torch.zeros(3, dtype=torch.float64))

    def make_agent(self) -> emix.AgentNetwork:
        if self.settings.agent == "entity":
            return super().make_agent()
        return PolicyNetwork(self.spec, self.settings)

    def logits(self, inputs: Tensor, hidden: Tensor, lengths: np.ndarray) -> Tensor:
        """Replay the actor along the runs of `Chunks`."""
        if not isinstance(self.agent, emix.RecurrentNetwork):
            return self.agent.network(inputs, hidden, lengths)
        obs, previous, ids = inputs.split([self.spec.obs_size, self.spec.n_actions, self.spec.n_agents], 1)
        return self.agent.end_to_end((obs, previous, ids.argmax(1)), hidden, lengths)

    def critic_input_size(self) -> int:
        return self.spec.obs_size + self.spec.n_actions + self.spec.n_agents

    def critic_inputs(self, slots: Batch) -> Tensor:
        """What the actor sees. For a dead agent that leaves its id alone."""
        return with_ids(slots.obs, slots.previous_actions_onehot * is_alive(slots)[..., None])

    def record(self, step: Step) -> dict[str, Tensor]:
        log_prob = value_of(step.actions, log_policy(step.outputs, step.available))
        return {"log_prob": log_prob, "hidden": step.hidden}

    def with_critic_values(self, batch: Batch, start: Tensor | float = 0.0) -> Batch:
        """Add the critic's values, and its hidden states before each slot. It has not changed since play."""
        inputs, slots = self.critic_inputs(batch), batch.slots_per_episode
        hidden = batch.obs.new_zeros(len(slots), self.spec.n_agents, self.settings.rnn_hidden_dim) + start
        value, after = self.critic.replay(inputs, hidden, slots)
        before = after.roll(1, 0)
        before[slots.cumsum() - slots] = hidden
        extras = {"value": value[..., 0], "critic_hidden": before, "critic_inputs": inputs}
        return replace(batch, extras={**batch.extras, **extras})

    def update(self, batch: Batch, episode: int, epsilon: float) -> dict[str, float]:
        batch = self.with_critic_values(batch)
        settings, recorded, alive = self.settings, batch.extras, is_alive(batch)[batch.now]
        if not alive.any():
            return {}
        returns, advantage = self.estimate(batch, alive)
        longest, valued = settings.data_chunk_length, alive | (not settings.use_value_active_masks)
        acting = into_chunks(
            batch, alive, with_ids(batch.obs, batch.previous_actions_onehot), recorded["hidden"], longest
        )
        valuing = into_chunks(batch, valued, recorded["critic_inputs"], recorded["critic_hidden"], longest)
        choices = (
            batch.available[acting.slots],
            batch.actions[acting.slots],
            recorded["log_prob"][acting.slots],
        )
        targets = returns[valuing.at], recorded["value"][valuing.slots]
        moments = torch.stack([returns.double().pow(power).mean() for power in (1, 2, 0)])
        epochs = []
        for _ in range(settings.ppo_epoch):
            self.moments.lerp_(moments, 1e-5)
            metrics = self.fit_actor(self.logits(*acting.replay), *choices, advantage[acting.at])
            epochs.append(metrics | self.fit_critic(self.critic(*valuing.replay)[:, 0], *targets))
        return {f"learn/{name}": fmean(metrics[name] for metrics in epochs) for name in epochs[0]}

    def value_scale(self) -> tuple[float, float]:
        """Return μ and σ. The critic predicts (R - μ) / σ."""
        mean, mean_square, _ = (self.moments / self.moments[2].clamp(min=1e-5)).tolist()
        return mean, max(mean_square - mean**2, 0.01) ** 0.5

    def estimate(self, batch: Batch, alive: Tensor) -> tuple[Tensor, Tensor]:
        """Return R and A, [M, N]. GAE's return is TD(λ)'s."""
        (mean, std), gamma, td_lambda = self.value_scale(), self.settings.gamma, self.settings.td_lambda
        value = std * batch.extras["value"] + mean
        returns = lambda_returns(batch, batch.reward, value[batch.next], gamma=gamma, td_lambda=td_lambda)
        gain = returns - value[batch.now]
        return returns, (gain - gain[alive].mean()) / (gain[alive].std(correction=0) + 1e-5)

    def fit_actor(
        self, logits: Tensor, available: Tensor, actions: Tensor, old_log_prob: Tensor, advantage: Tensor
    ) -> dict[str, float]:
        clip, log_pi = self.settings.clip_param, log_policy(logits, available)
        ratio = (value_of(actions, log_pi) - old_log_prob).exp()
        loss = -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()
        entropy = -(log_pi.exp() * log_pi).sum() / len(log_pi)
        (loss - self.settings.entropy_coef * entropy).backward()
        metrics = {"policy_loss": loss.item(), "entropy": entropy.item(), "ratio": ratio.mean().item()}
        return metrics | {"agent_grad_norm": self.optimiser.step()}

    def fit_critic(self, value: Tensor, returns: Tensor, old_value: Tensor) -> dict[str, float]:
        (mean, std), clip, delta = self.value_scale(), self.settings.clip_param, self.settings.huber_delta
        target, clipped = (returns - mean) / std, old_value + (value - old_value).clamp(-clip, clip)
        loss = torch.maximum(*(huber_loss(v, target, "none", delta) for v in (value, clipped))).mean()
        loss.backward()
        return {"critic_loss": loss.item(), "critic_grad_norm": self.critic_optimiser.step()}

"""QPLEX (Wang et al., ICLR 2021), with the duplex dueling mixer `dmaq` that reads any state.

λ_i   = Σ_k |key_k(s)| sigmoid(agents_k(s)_i) sigmoid(action_k(s, u)_i)
Q_tot = Σ_i (w_i q_i + b_i) + Σ_i (λ_i - 1) stop_gradient( w_i (q_i - max q_i) )
"""

from itertools import pairwise

import torch
from pydantic import Field
from torch import Tensor, nn

from emix import Batch, EnvSpec, QLearner, QSettings, perceptron


class QplexSettings(QSettings):
    groups = ("all", "q_learning", "qplex")

    num_kernel: int = Field(4, gt=0, le=64, description="Heads that weigh the advantages.")
    adv_hypernet_layers: int = Field(2, gt=0, le=8, description="Layers in each head's networks.")
    adv_hypernet_embed: int = Field(64, gt=0, le=4096, description="The width of those layers.")


class Heads(nn.Module):
    """K networks of linear layers with ReLU between them, on one input. Each layer holds all K."""

    def __init__(self, inputs: int, outputs: int, settings: QplexSettings) -> None:
        super().__init__()
        self.count = settings.num_kernel
        sizes = [inputs, *[settings.adv_hypernet_embed] * (settings.adv_hypernet_layers - 1), outputs]
        self.layers = nn.ModuleList(
            nn.Linear(before, self.count * after) for before, after in pairwise(sizes)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        """Return [K, outputs, S] from [S, inputs]. Products and sums are faster with the long axis last."""
        first, *later = (tuple(layer.parameters()) for layer in self.layers)
        x = torch.addmm(first[1][:, None], first[0], inputs.T)
        for weight, bias in later:
            hidden = x.relu_().view(self.count, -1, len(inputs))
            x = torch.baddbmm(bias.view(self.count, -1, 1), weight.unflatten(0, (self.count, -1)), hidden)
        return x.view(self.count, -1, len(inputs))


class DuplexMixer(nn.Module):
    def __init__(self, spec: EnvSpec, settings: QplexSettings) -> None:
        super().__init__()
        state, n_agents, width = spec.state_size, spec.n_agents, settings.hypernet_embed
        self.hyper_w_final, self.V = perceptron(state, width, n_agents), perceptron(state, width, n_agents)
        self.key, self.agents = Heads(state, 1, settings), Heads(state, n_agents, settings)
        self.action = Heads(state + n_agents * spec.n_actions, n_agents, settings)

    def importance(self, state: Tensor, actions_onehot: Tensor) -> Tensor:
        """Return λ, [S, N]."""
        by_action = self.action(torch.cat([state, actions_onehot.flatten(1)], 1)).sigmoid()
        return ((self.key(state).abs() + 1e-10) * self.agents(state).sigmoid() * by_action).sum(0).T

    def forward(self, q: Tensor, best: Tensor, actions_onehot: Tensor, state: Tensor) -> Tensor:
        """Return Q_tot, [S, 1], from each agent's value for its action and its largest value, [S, N]."""
        w = self.hyper_w_final(state).abs() + 1e-10
        advantage = (w * (q - best)).detach()
        per_agent = w * q + self.V(state) + (self.importance(state, actions_onehot) - 1) * advantage
        return per_agent.sum(1, keepdim=True)


class QPLEX(QLearner):
    settings_class = QplexSettings
    settings: QplexSettings

    def make_mixer(self) -> nn.Module:
        return DuplexMixer(self.spec, self.settings)

    def apply_mixer(
        self, mixer: nn.Module, chosen: Tensor, q: Tensor, actions: Tensor, batch: Batch
    ) -> Tensor:
        # The chosen action is available, so its value can stand in for those that are not.
        best = torch.where(batch.available, q.detach(), chosen.detach()[..., None]).amax(-1)
        return mixer(chosen, best, torch.zeros_like(q).scatter_(-1, actions[..., None], 1), batch.state)

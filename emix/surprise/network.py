"""The surprise value function V^a(s, u, σ) of appendix D.1, and the energy operator."""

import torch
from torch import Tensor, nn

from emix.learning.kernels.matmul import LANES
from emix.learning.perceptron import perceptron
from emix.surprise.kernels.deviation import row_deviations
from emix.surprise.kernels.narrow import narrow_network
from emix.surprise.kernels.pieces import piecewise_network
from emix.surprise.kernels.scalar import scalar_network
from emix.surprise.kernels.wide import wide_network
from emix.surprise.settings import EmixSettings


def energy(values: Tensor) -> Tensor:
    """Return Φ = log Σ_a exp V^a, [S, 1], from V, [S, N]. The sum runs over the agents and nothing else."""
    return values.logsumexp(1, keepdim=True)


def deviation(obs: Tensor) -> Tensor:
    """Return σ^a, [S, N]: the population standard deviation of each observation across its dimensions."""
    if obs.is_cpu and obs.dtype == torch.float32:
        return torch.from_numpy(row_deviations(obs.flatten(0, -2).contiguous().numpy())).view(obs.shape[:-1])
    return obs.std(-1, correction=0)


class SurpriseNetwork(nn.Module):
    def __init__(self, state_size: int, settings: EmixSettings) -> None:
        super().__init__()
        hidden, embed = [settings.surprise_hidden_dim], settings.surprise_embed_dim
        self.state_net = perceptron(state_size, *hidden * settings.surprise_depth, embed)
        self.q_net = perceptron(1, *hidden * settings.surprise_depth, embed)
        self.surp_net = perceptron(1, *hidden * settings.surprise_depth, embed)
        self.main_net = perceptron(3 * embed, *hidden, 1)
        self.output = nn.Softplus() if settings.surprise_output == "softplus" else nn.ReLU()
        self.compiled = settings.uses_kernels and hidden[0] % LANES == 0

    def forward(self, state: Tensor, q: Tensor, sigma: Tensor) -> Tensor:
        """Return V, [S, N], from the state, each agent's Q-value [S, N] and its σ [S, N]."""
        if self.compiled:
            of_scalar = scalar_network if len(self.q_net) == 3 else piecewise_network
            of_state = wide_network(self.state_net, state)
            of_agents = of_scalar(self.q_net, q), of_scalar(self.surp_net, sigma)
        else:
            of_state = self.state_net(state)
            of_agents = self.q_net(q[..., None]), self.surp_net(sigma[..., None])
        joined = torch.cat([of_state[:, None].expand_as(of_agents[0]), *of_agents], -1)
        value = narrow_network(self.main_net, joined) if self.compiled else self.main_net(joined)[..., 0]
        return self.output(value)

"""QMIX's monotonic mixing network (Rashid et al., ICML 2018)."""

from torch import Tensor, nn
from torch.nn.functional import elu

from emix.learning.kernels.arrays import parameters_of
from emix.learning.kernels.matmul import LANES
from emix.learning.kernels.mixer import mix_compiled
from emix.learning.perceptron import perceptron
from emix.learning.settings import QSettings
from emix.learning.shapes import require_shape


class QMixer(nn.Module):
    """Hypernetworks turn the state into the weights of a two-layer network over the agents' Q-values."""

    def __init__(self, n_agents: int, state_size: int, settings: QSettings) -> None:
        super().__init__()
        embed, hyper = settings.mixing_embed_dim, settings.hypernet_embed
        self.n_agents = n_agents
        self.hyper_w_1 = perceptron(state_size, hyper, n_agents * embed)
        self.hyper_b_1 = nn.Linear(state_size, embed)
        self.hyper_w_final = perceptron(state_size, hyper, embed)
        self.V = perceptron(state_size, embed, 1)
        # The kernel knows these very layers, and a subclass may have others.
        self.compiled = settings.uses_kernels and embed % LANES == hyper % LANES == 0 and type(self) is QMixer

    def forward(self, q: Tensor, state: Tensor) -> Tensor:
        """Return Q_tot, [S, 1], from the agents' values, [S, N], and the state."""
        require_shape("QMixer's agent values", q, len(state), self.n_agents)
        require_shape("QMixer's state", state, len(state), self.hyper_b_1.in_features)
        if self.compiled and not state.requires_grad:
            return mix_compiled(q, state, parameters_of(self))
        # Weights that are never negative keep Q_tot monotonic in each agent's value.
        w1 = self.hyper_w_1(state).abs().view(*q.shape, -1)
        w2 = self.hyper_w_final(state).abs()
        hidden = elu((q[..., None] * w1).sum(1) + self.hyper_b_1(state))
        return (hidden * w2).sum(1, keepdim=True) + self.V(state)

"""QTRAN-base (Son et al., ICML 2019), as PyMARL runs it. ū is each agent's best available action.

Q_jt = Q( s, Σ_i encode(h_i, u_i) ),  with h_i the agent's hidden state
td   = Q_jt(u) - ( r + γ Qbar_jt(ū') )
opt  = Σ_i q_i(ū_i) - stop_gradient( Q_jt(ū) ) + V(s)
nopt = min( Σ_i q_i(u_i) - stop_gradient( Q_jt(u) ) + V(s), 0 )
loss = mean of  td² + λ_opt opt² + λ_nopt nopt²
"""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import one_hot

from emix import Batch, EnvSpec, QLearner, QSettings, best_available, lambda_returns, perceptron, value_of


class QtranSettings(QSettings):
    groups = ("all", "q_learning", "qtran")

    opt_loss: float = Field(1.0, ge=0, le=1e30, description="λ_opt, for the greedy actions.")
    nopt_min_loss: float = Field(0.1, ge=0, le=1e30, description="λ_nopt, for the actions taken.")
    # Targets come from Q_jt, so QMIX's other targets do not apply.
    target_mixers: Literal[1] = 1
    soft_target: Literal[False] = False


class JointQ(nn.Module):
    def __init__(self, spec: EnvSpec, hidden_size: int, width: int) -> None:
        super().__init__()
        self.n_actions, size = spec.n_actions, hidden_size + spec.n_actions
        self.action_encoding = perceptron(size, size, size)
        self.Q = perceptron(spec.state_size + size, width, width, 1)
        self.V = perceptron(spec.state_size, width, width, 1)

    def forward(self, state: Tensor, hidden: Tensor, actions: Tensor) -> Tensor:
        """Return Q_jt, [S, 1], from the agents' hidden states, [S, N, hidden size], and actions, [S, N]."""
        first, relu, second = self.action_encoding
        each = relu(first(torch.cat([hidden, one_hot(actions, self.n_actions).float()], -1)))
        # The second layer is linear, so its sum over the agents needs it only once.
        return self.Q(torch.cat([state, each.shape[1] * second(each.mean(1))], 1))


class QTRAN(QLearner):
    settings_class = QtranSettings
    settings: QtranSettings
    mixer: JointQ

    def make_mixer(self) -> nn.Module:
        return JointQ(self.spec, self.agent.hidden_size, self.settings.mixing_embed_dim)

    def update(self, batch: Batch, episode: int, epsilon: float) -> dict[str, float]:
        settings, now, state = self.settings, batch.now, batch.state
        q, hidden = self.agent.with_hidden(batch)
        best = best_available(q, batch.available)
        joint, v = self.mixer(state, hidden, batch.actions)[now], self.mixer.V(state)[now]
        with torch.no_grad():
            best_joint = self.mixer(state, hidden, best)[now]
            next_joint = self.target_mixers[0](state, self.target_agent.with_hidden(batch)[1], best)[
                batch.next
            ]
        y = lambda_returns(
            batch, batch.reward, next_joint, gamma=settings.gamma, td_lambda=settings.td_lambda
        )

        opt = value_of(best, q).sum(1, keepdim=True)[now] - best_joint + v
        nopt = (value_of(batch.actions, q).sum(1, keepdim=True)[now] - joint.detach() + v).clamp(max=0)
        opt_loss, nopt_loss = opt.square().mean(), nopt.square().mean()
        # This adds the mean of td², takes a step, and refreshes the targets if they are due.
        metrics = self.descend(
            joint, y, episode, settings.opt_loss * opt_loss + settings.nopt_min_loss * nopt_loss
        )
        return metrics | {"learn/opt_loss": opt_loss.item(), "learn/nopt_loss": nopt_loss.item()}

"""QMIX (Rashid et al., ICML 2018): the team's value is a monotonic, state-dependent mix of the agents'."""

from torch import nn

from emix import QLearner, QMixer


class QMIX(QLearner):
    def make_mixer(self) -> nn.Module:
        return QMixer(self.spec.n_agents, self.spec.state_size, self.settings)

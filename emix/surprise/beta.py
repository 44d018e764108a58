"""Two ways to choose β while training (appendix D.3). The third, the grid, is a set of separate runs."""

import math

import torch
from torch import Tensor, nn

from emix.learning.optimiser import Optimiser
from emix.learning.settings import Settings
from emix.surprise.settings import BETA_CEILING, BETA_FLOOR

ARMIJO_SHRINK = 0.5
ARMIJO_SLOPE_SHARE = 1e-4


def armijo_beta(td_error: Tensor, energy_ratio: Tensor) -> float:
    """Algorithm 2: halve β from 1 while f(β) > f(0) + α β f'(0), where f(β) = mean (δ + β E)².

    Args:
        td_error: δ = y - Q, without the energy term.
        energy_ratio: E, of the same shape.
    """
    td_error, energy_ratio = td_error.double(), energy_ratio.double()

    def f(beta: float) -> float:
        return (td_error + beta * energy_ratio).square().mean().item()

    slope = 2 * (td_error * energy_ratio).mean().item()
    if slope >= 0:
        return BETA_FLOOR
    beta = BETA_CEILING
    while beta > BETA_FLOOR and f(beta) > f(0) + ARMIJO_SLOPE_SHARE * beta * slope:
        beta *= ARMIJO_SHRINK
    return max(beta, BETA_FLOOR)


class AutomaticBeta(nn.Module):
    """Algorithm 3, on log β. Its loss has a positive gradient whatever the data, so β can only fall."""

    def __init__(self, start: float, lr: float) -> None:
        super().__init__()
        self.log_beta = nn.Parameter(torch.tensor([math.log(start)]))
        adam = {"optimiser": "adam", "optim_alpha": 0.999, "optim_eps": 1e-8, "grad_norm_clip": 1e30}
        self.optimiser = Optimiser([self.log_beta], Settings.model_validate(adam), lr)

    def step(self, energy: Tensor) -> float:
        """Take one step on β · ½ · mean Φ², and return the new β."""
        loss = self.log_beta.exp() * 0.5 * energy.detach().square().mean()
        loss.backward()
        self.optimiser.step()
        self.log_beta.data.clamp_(math.log(BETA_FLOOR), math.log(BETA_CEILING))
        return min(max(math.exp(self.log_beta.item()), BETA_FLOOR), BETA_CEILING)

"""Gradient clipping, then RMSprop, Adam or Muon, on all parameters as one vector.

torch.optim would add over a second to each job's start, and keeps its state outside the
module tree, where a checkpoint would not find it.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch._utils import _flatten_dense_tensors

from emix.learning.kernels.optimiser import find_changes
from emix.learning.orthogonal import orthogonalise
from emix.learning.settings import Settings

MUON_SIZE = 0.2  # the root mean square of its step, which is about that of Adam's


def flat_gradient(parameters: Iterable[Tensor]) -> Tensor:
    return _flatten_dense_tensors([torch.zeros_like(p) if p.grad is None else p.grad for p in parameters])


def norm_of(gradient: Tensor) -> float:
    """Over a long episode a GRU's gradient can pass 1e19. It can be clipped, but its square needs 64 bits."""
    norm = gradient.norm().item()
    return gradient.double().norm().item() if math.isinf(norm) else norm


class Optimiser(nn.Module):
    mean: Tensor
    mean_square: Tensor
    steps_taken: Tensor

    def __init__(
        self, parameters: Iterable[nn.Parameter], settings: Settings, lr: float | None = None
    ) -> None:
        super().__init__()
        self.settings = settings
        self.lr = settings.lr if lr is None else lr
        self.progress = 0.0  # the share of the run that is over, which the training loop keeps up to date
        self.trained: list[Tensor] = []
        self.shares: list[float] = []
        self.add(parameters)

    def add(self, parameters: Iterable[Tensor]) -> None:
        """Train these too. The moments of all start again."""
        settings = self.settings
        self.trained += [parameter for parameter in parameters if parameter.requires_grad]
        sizes = [parameter.numel() for parameter in self.trained]
        by_muon = [settings.optimiser == "muon" and p.dim() == 2 and min(p.shape) > 1 for p in self.trained]
        rows = [len(p) if muon else 0 for p, muon in zip(self.trained, by_muon, strict=True)]
        self.blocks = np.array([np.cumsum(sizes) - sizes, sizes, rows], np.int64).T.copy()
        self.gains = [
            MUON_SIZE * max(n, size // n) ** 0.5 if n else 1.0 for size, n in zip(sizes, rows, strict=True)
        ]
        self.shares += [1.0] * (len(self.trained) - len(self.shares))
        # The kernel writes `flat`, of which `changes` are views in the parameters' shapes.
        self.flat = torch.zeros(sum(sizes), device="cpu")
        self.changes = [
            part.view(p.shape) for part, p in zip(self.flat.split(sizes), self.trained, strict=True)
        ]
        self.register_buffer("mean", torch.zeros(sum(sizes)))
        self.register_buffer("mean_square", torch.zeros(sum(sizes)))
        self.register_buffer("steps_taken", torch.tensor(0))

    def slow_down(self, module: nn.Module, share: float) -> None:
        """Give the module's parameters this share of the rate."""
        slowed = set(module.parameters())
        self.shares = [
            share if p in slowed else old for p, old in zip(self.trained, self.shares, strict=True)
        ]

    @torch.no_grad()
    def step(self) -> float:
        """Apply the gradients and clear them. Return their norm before clipping."""
        settings = self.settings
        gradient = flat_gradient(self.trained)
        norm = norm_of(gradient)
        clip = min(1.0, settings.grad_norm_clip / (norm + 1e-6))
        # RMSprop is Adam with no momentum and no correction for bias.
        if settings.optimiser == "rmsprop":
            momentum, mean_bias, square_bias = 0.0, 1.0, 1.0
        else:
            momentum, count = settings.momentum, int(self.steps_taken.add_(1))
            mean_bias, square_bias = 1 - momentum**count, 1 - settings.optim_alpha**count
        factors = clip, momentum, settings.optim_alpha, mean_bias, square_bias, settings.optim_eps
        lr = self.lr * (1 - settings.lr_decay * self.progress)
        rates = [lr * share * gain for share, gain in zip(self.shares, self.gains, strict=True)]

        if settings.uses_kernels and gradient.is_cpu and gradient.dtype == torch.float32:
            state = gradient.numpy(), self.mean.numpy(), self.mean_square.numpy()
            find_changes(
                state,
                np.array(factors, np.float32),
                self.blocks,
                np.array(rates, np.float32),
                self.flat.numpy(),
            )
            torch._foreach_sub_(self.trained, self.changes)
        else:
            self._plain_step(gradient, factors, rates)
        for parameter in self.trained:
            parameter.grad = None
        return norm

    def _plain_step(self, gradient: Tensor, factors: Sequence[float], rates: Sequence[float]) -> None:
        clip, momentum, alpha, mean_bias, square_bias, eps = factors
        gradient *= clip
        self.mean.lerp_(gradient, 1 - momentum)
        self.mean_square.lerp_(gradient.square(), 1 - alpha)
        changes = self.mean / mean_bias / ((self.mean_square / square_bias).sqrt() + eps)
        aheads = gradient.lerp(self.mean, momentum)
        for parameter, rate, (first, size, rows) in zip(
            self.trained, rates, self.blocks.tolist(), strict=True
        ):
            change = changes[first : first + size]
            if rows:  # Muon replaces Adam's change of each matrix by Nesterov's look ahead, orthogonalised.
                change = orthogonalise(aheads[first : first + size].view(rows, -1))
            parameter.sub_(change.view(parameter.shape), alpha=rate)

"""Gradient clipping, then RMSprop, Adam or Muon, on all parameters as one vector.

torch.optim would add over a second to each job's start, and keeps its state outside the
module tree, where a checkpoint would not find it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from emix.learning.orthogonal import orthogonalise
from emix.learning.settings import Settings

MUON_SIZE = 0.2  # the root mean square of its step, which is about that of Adam's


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
        self.trained = [parameter for parameter in parameters if parameter.requires_grad]
        self.sizes = [parameter.numel() for parameter in self.trained]
        self.shares = [1.0] * len(self.trained)
        self.register_buffer("mean", torch.zeros(sum(self.sizes)))
        self.register_buffer("mean_square", torch.zeros(sum(self.sizes)))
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
        gradient = torch.cat(
            [(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in self.trained]
        )
        norm = gradient.norm().item()
        gradient *= min(1.0, settings.grad_norm_clip / (norm + 1e-6))

        self.mean_square.lerp_(gradient.square(), 1 - settings.optim_alpha)
        if settings.optimiser == "rmsprop":
            direction, scale = gradient, self.mean_square.sqrt()
        else:
            count = int(self.steps_taken.add_(1))
            self.mean.lerp_(gradient, 1 - settings.momentum)
            direction = self.mean / (1 - settings.momentum**count)
            scale = (self.mean_square / (1 - settings.optim_alpha**count)).sqrt_()
        changes = (direction / scale.add_(settings.optim_eps)).split(self.sizes)
        # Muon replaces Adam's change of each matrix by Nesterov's look ahead, orthogonalised.
        is_muon = settings.optimiser == "muon"
        aheads = (gradient.lerp_(self.mean, settings.momentum) if is_muon else gradient).split(self.sizes)

        lr = self.lr * (1 - settings.lr_decay * self.progress)
        for parameter, share, change, ahead in zip(self.trained, self.shares, changes, aheads, strict=True):
            shape = parameter.shape
            if is_muon and len(shape) == 2 and min(shape) > 1:
                change = orthogonalise(ahead.view(shape), settings.uses_kernels and parameter.is_cpu)
                share *= MUON_SIZE * max(shape) ** 0.5
            parameter.sub_(change.view(shape), alpha=lr * share)
            parameter.grad = None
        return norm

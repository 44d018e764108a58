"""Gradient clipping, then RMSprop or Adam, on all parameters as one vector.

torch.optim gives the same steps, but adds over a second to each job's start and keeps its state outside the
module tree, where a checkpoint would not find it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from emix.learning.settings import Settings

ADAM_MOMENTUM = 0.9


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
        self.trained = [parameter for parameter in parameters if parameter.requires_grad]
        self.sizes = [parameter.numel() for parameter in self.trained]
        self.register_buffer("mean", torch.zeros(sum(self.sizes)))
        self.register_buffer("mean_square", torch.zeros(sum(self.sizes)))
        self.register_buffer("steps_taken", torch.tensor(0))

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
        if settings.optimiser == "adam":
            count = int(self.steps_taken.add_(1))
            self.mean.lerp_(gradient, 1 - ADAM_MOMENTUM)
            direction = self.mean / (1 - ADAM_MOMENTUM**count)
            scale = (self.mean_square / (1 - settings.optim_alpha**count)).sqrt_()
        else:
            direction, scale = gradient, self.mean_square.sqrt()
        change = direction.div_(scale.add_(settings.optim_eps))

        for parameter, part in zip(self.trained, change.split(self.sizes), strict=True):
            parameter.view(-1).sub_(part, alpha=self.lr)
            parameter.grad = None
        return norm

"""A gradient whose square overflows is clipped like any other."""

import math

import pytest
import torch

from emix import Optimiser, Settings
from tests.learning.support import make_learner


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("kind", ["rmsprop", "adam", "muon"])
def test_a_huge_gradient_gives_the_step_of_a_large_one(kind, compiled):
    ends = []
    for scale in (1e2, 1e30):
        weight = torch.zeros(2, 2, requires_grad=True)
        optimiser = Optimiser([weight], Settings(optimiser=kind, lr=0.1, compiled=compiled))
        weight.grad = scale * torch.tensor([[3.0, 0], [0, -4]])
        assert optimiser.step() == pytest.approx(5 * scale)
        ends.append([weight, optimiser.mean_square])
    torch.testing.assert_close(*ends)


def test_a_huge_gradient_is_clipped_for_an_optimiser_from_torch():
    learner = make_learner("vdn", grad_norm_clip=10)
    weight = torch.zeros(2, requires_grad=True)
    del learner.optimiser
    learner.optimiser = torch.optim.SGD([weight], lr=1)
    weight.grad = torch.tensor([3e30, -4e30])
    assert learner.step_optimiser() == pytest.approx(5e30)
    assert weight.tolist() == pytest.approx([-6, 8])


def test_an_infinite_gradient_still_shows_in_the_norm():
    weight = torch.zeros(2, requires_grad=True)
    weight.grad = torch.tensor([1, math.inf])
    assert Optimiser([weight], Settings()).step() == math.inf

"""A deep network of one input, read off its linear pieces, against the network itself."""

import pytest
import torch

from emix import perceptron
from emix.surprise.kernels.pieces import piecewise_network


@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize(("centre", "spread"), [(0, 3), (0.3, 0.01), (0, 0), (-50, 100)])
def test_values_and_gradients_match(depth, centre, spread):
    torch.manual_seed(depth)
    network, x, weights = (
        perceptron(1, *[32] * depth, 4),
        centre + spread * torch.randn(60, 5),
        torch.rand(60, 5, 4),
    )
    x[40:, :2] = 0  # as the deviations of dead agents are
    found, expected = (
        (y, *torch.autograd.grad((y * weights).sum(), list(network.parameters())))
        for y in (piecewise_network(network, x), network(x[..., None]))
    )
    for ours, plain in zip(found, expected, strict=True):
        assert (ours - plain).abs().max() <= 1e-4 * plain.abs().max()


@pytest.mark.parametrize("broken", [torch.nan, torch.inf])
def test_an_input_that_is_not_finite_shows_in_the_output(broken):
    assert not piecewise_network(perceptron(1, 32, 32, 4), torch.tensor([[0, 1, broken]])).isfinite().all()

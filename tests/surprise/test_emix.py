import math

import numpy as np
import pytest
import torch
from torch import nn

from emix import lambda_returns
from emix.surprise.beta import AutomaticBeta, armijo_beta
from emix.surprise.kernels.scalar import scalar_network
from emix.surprise.network import deviation, energy
from tests.learning.support import first_gradients, make_learner, random_batch


def weights(module):
    return torch.cat([parameter.detach().flatten() for parameter in module.parameters()])


def test_the_log_sum_exp_runs_over_agents():
    values = torch.tensor([[1.0, 2, 5], [4, 4, 4]]).log()
    assert energy(values).exp()[:, 0].tolist() == pytest.approx([8, 12])


def test_sigma_is_the_population_deviation_across_an_observation():
    assert deviation(torch.tensor([[[1.0, 3], [5, 5]]])).tolist() == [pytest.approx([1, 0])]


@pytest.mark.parametrize("td_lambda", [0.0, 0.6])
def test_update_follows_the_equations_step_by_step(td_lambda):
    beta = 0.5
    learner = make_learner("emix", beta=beta, td_lambda=td_lambda, surprise_anchor=0, compiled=False)
    for target in (learner.target_surprise, *learner.target_mixers):
        nn.utils.vector_to_parameters(
            weights(target) + 0.05 * torch.randn_like(weights(target)), target.parameters()
        )
    batch = random_batch(learner)
    values, sigma = learner.values(batch), batch.obs.std(-1, correction=0)

    def phi(network, q, slot):
        return network(batch.state[[slot]], q[[slot]].detach(), sigma[[slot]]).exp().sum().log()

    now = torch.stack([phi(learner.surprise, values.taken, slot) for slot in batch.now.tolist()])[:, None]
    later = torch.stack([phi(learner.target_surprise, values.best, slot) for slot in batch.next.tolist()])[
        :, None
    ]
    returns = lambda_returns(
        batch, batch.reward + beta * (later - now), values.next_total, gamma=0.99, td_lambda=td_lambda
    )
    error = (returns - values.total).detach()
    expected = torch.autograd.grad((2 * error * -beta * now).mean(), list(learner.surprise.parameters()))

    twin = make_learner("emix", beta=beta, td_lambda=td_lambda, surprise_anchor=0)
    twin.load_state_dict(learner.state_dict())
    assert twin.update(batch, 0, 0.0)["learn/loss"] == pytest.approx(error.square().mean().item(), rel=1e-5)
    gradients = first_gradients(learner, batch)
    for (name, _), gradient in zip(learner.surprise.named_parameters(), expected, strict=True):
        torch.testing.assert_close(gradients[f"surprise.{name}"], gradient, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("mixers", [1, 2])
@pytest.mark.parametrize(("beta", "same"), [(0.0, True), (0.01, False)])
def test_at_beta_zero_emix_is_qmix_bit_for_bit(mixers, beta, same):
    shared = {"target_mixers": mixers, "target_update_interval": 4, "td_lambda": 0.6}
    emix, qmix = make_learner("emix", beta=beta, **shared), make_learner("qmix", **shared)
    for episode in range(10):
        for learner in (emix, qmix):
            learner.update(random_batch(learner, episode), episode, 0.0)
    assert torch.equal(weights(emix.agent), weights(qmix.agent)) == same
    assert torch.equal(weights(emix.mixer), weights(qmix.mixer)) == same


def test_the_surprise_network_is_trained_stays_alive_and_its_target_follows():
    learner = make_learner("emix", target_update_interval=50)
    start = [parameter.detach().clone() for parameter in learner.surprise.parameters()]
    for episode in range(101):
        metrics = learner.update(random_batch(learner, episode), episode, 0.0)
        assert metrics["surprise/alive"] == 1
        assert torch.equal(weights(learner.surprise), weights(learner.target_surprise)) == (
            episode in (50, 100)
        )
    assert not any(map(torch.equal, start, learner.surprise.parameters()))


def test_a_frozen_surprise_network_does_not_change_but_still_counts():
    learner = make_learner("emix", surprise_frozen=True)
    start = weights(learner.surprise)
    assert learner.update(random_batch(learner), 0, 0.0)["surprise/energy_abs"] > 0
    assert torch.equal(start, weights(learner.surprise))


def test_a_dead_relu_output_shows_in_the_metrics():
    learner = make_learner("emix", surprise_output="relu")
    nn.init.constant_(learner.surprise.main_net[-1].bias, -100)
    metrics = learner.update(random_batch(learner), 0, 0.0)
    assert metrics["surprise/alive"] == metrics["surprise/value"] == 0


def test_encoders_can_be_deeper():
    learner = make_learner("emix", surprise_depth=2)
    assert first_gradients(learner, random_batch(learner))["surprise.q_net.2.weight"].shape == (256, 256)


@pytest.mark.parametrize("hidden", [1, 7, 256])
def test_scalar_kernel_matches_torch_even_with_flat_units(hidden):
    torch.manual_seed(hidden)
    network = nn.Sequential(nn.Linear(1, hidden), nn.ReLU(), nn.Linear(hidden, 3))
    network[0].weight.data[1::3] = 0
    x, direction = 5 * torch.randn(50, 4), torch.randn(50, 4, 3)
    fast, plain = scalar_network(network, x), network(x[..., None])
    torch.testing.assert_close(fast, plain, rtol=1e-4, atol=1e-4)
    gradients = [torch.autograd.grad(y, list(network.parameters()), direction) for y in (fast, plain)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-3)


def test_armijo_search_matches_its_closed_form():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(300):
        ratio = rng.normal(size=20)
        error = 10 ** rng.uniform(-4, 1) * (rng.normal(size=20) - rng.normal() * ratio)
        # f is quadratic, so the condition holds just for β up to this bound.
        bound = -2 * (1 - 1e-4) * np.mean(error * ratio) / np.mean(ratio**2)
        expected = 0.001 if bound <= 0 else min(1, max(0.001, 2.0 ** math.floor(math.log2(bound))))
        assert armijo_beta(torch.tensor(error), torch.tensor(ratio)) == expected
        seen.add(expected)
    assert len(seen) == 11


def test_armijo_search_is_repeated_at_each_target_refresh(monkeypatch):
    answers = iter([0.5, 0.25, 0.125])
    monkeypatch.setattr("emix.surprise.learner.armijo_beta", lambda *_: next(answers))
    learner = make_learner("emix", beta_tuning="armijo", target_update_interval=3)
    path = [learner.update(random_batch(learner), episode, 0.0)["surprise/beta"] for episode in range(7)]
    assert path == [0.5, 0.5, 0.5, 0.25, 0.25, 0.25, 0.125]


def test_automatic_beta_only_falls_and_stops_at_the_floor():
    torch.manual_seed(0)
    tuner = AutomaticBeta(0.01, lr=0.1)
    path = [tuner.step(torch.randn(8, 1)) for _ in range(100)]
    assert path[0] == pytest.approx(0.01 * math.exp(-0.1))
    assert path == sorted(path, reverse=True)
    assert path[-1] == pytest.approx(0.001)

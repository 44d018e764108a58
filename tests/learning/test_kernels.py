"""Each compiled path against its plain twin."""

import numpy as np
import pytest
import torch

from emix import Batch, EnvSpec, Optimiser, Settings
from emix.learning.kernels.gru import tanh
from emix.learning.kernels.matmul import add_product
from emix.training.algorithms import ALGORITHMS
from tests.learning.support import SPEC, first_gradients, make_learner, random_batch, random_episode


@pytest.mark.parametrize("rows", range(1, 15))
def test_product_matches_numpy_for_every_remainder_of_rows(rows):
    rng = np.random.default_rng(rows)
    left, right, bias = (
        rng.normal(size=shape).astype(np.float32) for shape in [(rows, 37), (37, 48), (1, 48)]
    )
    guarded = np.full((rows + 2, 48), 7, np.float32)
    out = guarded[1:-1]
    add_product(bias, left, right, out)
    add_product(out, np.asfortranarray(left), right, out)
    np.testing.assert_allclose(out, bias + 2 * left @ right, atol=1e-4)
    assert (guarded[[0, -1]] == 7).all()


def test_tanh_is_right_to_float32_precision_and_keeps_nan():
    x = np.r_[np.linspace(-12, 12, 4801), -1e30, 1e30, np.inf].astype(np.float32)
    assert np.abs([tanh(value) - np.tanh(float(value)) for value in x]).max() < 5e-7
    assert np.isnan(tanh(np.float32("nan")))


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize(
    ("spec", "lengths", "hidden"),
    [
        (SPEC, (5, 12, 1, 9, 12, 3), 64),
        (EnvSpec(1, 2, 1, 1, 4), (1,), 16),
        (EnvSpec(7, 38, 50, 33, 40), (40, 2, 2, 31, 17, 17, 8), 48),
    ],
)
def test_compiled_and_plain_updates_have_the_same_gradients(name, spec, lengths, hidden):
    gradients = []
    for compiled in (True, False):
        learner = make_learner(name, spec, compiled=compiled, rnn_hidden_dim=hidden, td_lambda=0.6)
        assert learner.agent.compiled == compiled
        gradients.append(first_gradients(learner, random_batch(learner, lengths=lengths)))
    fast, plain = gradients
    assert fast.keys() == plain.keys() == {key for key, p in learner.named_parameters() if p.requires_grad}
    for key, expected in plain.items():
        assert (fast[key] - expected).abs().max() <= 1e-4 * expected.abs().max(), key


@pytest.mark.parametrize("compiled", [True, False])
def test_acting_step_by_step_matches_replaying_the_episode(compiled):
    agent = make_learner("iql", compiled=compiled).agent
    rng = np.random.default_rng(0)
    episodes = [random_episode(rng, length) for length in (2, 6, 4)]
    replayed = agent(Batch.of(episodes)).detach().split([3, 7, 5])
    actor = agent.actor(3)
    for t in range(7):
        active = np.array([t <= len(episode) for episode in episodes])
        obs = np.stack([episode.obs[min(t, len(episode))] for episode in episodes])
        previous = np.stack([episode.actions[min(t - 1, len(episode))] for episode in episodes])
        outputs = actor(obs, previous if t else np.full_like(previous, -1), active)
        for i in np.flatnonzero(active):
            np.testing.assert_allclose(outputs[i], replayed[i][t], atol=1e-5)


def test_a_width_that_the_kernel_cannot_take_falls_back_to_torch():
    learner = make_learner("qmix", rnn_hidden_dim=50)
    assert not learner.agent.compiled
    assert learner.update(random_batch(learner), 0, 0.0)["learn/grad_norm"] > 0


@pytest.mark.parametrize("kind", ["rmsprop", "adam"])
def test_optimiser_matches_torch(kind):
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in [(3, 4), (5,)]]
    theirs = [parameter.detach().clone().requires_grad_() for parameter in ours]
    optimiser = Optimiser(ours, Settings(optimiser=kind, lr=0.01, grad_norm_clip=4))
    if kind == "adam":
        reference = torch.optim.Adam(theirs, 0.01, betas=(0.9, 0.99), eps=1e-5)
    else:
        reference = torch.optim.RMSprop(theirs, 0.01, alpha=0.99, eps=1e-5)
    for scale in [0.1, 10, 1e-5, 3, 1]:
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = scale * torch.randn_like(mine)
            other.grad = mine.grad.clone()
        assert optimiser.step() == pytest.approx(torch.nn.utils.clip_grad_norm_(theirs, 4).item(), rel=1e-5)
        reference.step()
    torch.testing.assert_close(ours, theirs)

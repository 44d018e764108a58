"""Each compiled path against its plain twin."""

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from emix import Batch, EnvSpec, Optimiser, Settings
from emix.built_in import BUILT_IN
from emix.learning.choices import best_available, only_available, sample_softmax
from emix.learning.kernels.arrays import arrays_of
from emix.learning.kernels.gru import tanh
from emix.learning.kernels.matmul import add_product, add_sparse_product
from emix.learning.kernels.sparse import Sparse
from emix.learning.kernels.tracks import longest_first
from emix.learning.orthogonal import orthogonalise, orthogonalise_compiled
from emix.training.process import reproducible_arithmetic
from tests.learning.support import (
    SPEC,
    acting_along,
    first_gradients,
    make_learner,
    random_batch,
    random_episode,
)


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


@pytest.mark.parametrize("rows", [1, 5, 6, 13])
def test_skipping_zeros_changes_no_bit_of_a_product(rows):
    rng = np.random.default_rng(rows)
    left, right, bias = (
        rng.normal(size=shape).astype(np.float32) for shape in [(rows, 37), (37, 48), (1, 48)]
    )
    left *= rng.random(left.shape) < 0.1
    dense, sparse = np.empty((2, rows, 48), np.float32)
    add_product(bias, left, right, dense)
    add_sparse_product(bias, left, right, sparse)
    assert sparse.tobytes() == dense.tobytes()


def test_tracks_are_in_the_order_of_a_stable_sort():
    slots, computed = np.array([4, 2, 4]), np.array([[2, 4], [2, 1], [4, 3]])
    in_order = [[0, 2, 4, 0], [1, 4, 4, 1], [8, 2, 2, 2], [9, 1, 2, 3], [12, 4, 4, 4], [13, 3, 4, 5]]
    assert longest_first(slots, computed).tolist() == sorted(in_order, key=lambda track: -track[1])


def test_a_parameters_array_follows_every_kind_of_change():
    weight = torch.nn.Parameter(torch.zeros(2, 3))
    changes = lambda x: x.add_(1), lambda x: x + 1, lambda x: x.T, lambda x: x.add_(1)
    for change in changes:
        arrays_of(weight)
        weight.data = change(weight.data)
        assert arrays_of(weight)[0].tolist() == weight.tolist()


def test_sampling_matches_numpy_and_stays_available_when_logits_are_not_finite():
    rng = np.random.default_rng(0)
    logits, draws = 3 * rng.normal(size=(300, 4, 7)).astype(np.float32), rng.random((300, 4))
    available = (rng.random(logits.shape) < 0.5) | (np.arange(7) == 3)
    cumulative = (np.exp(logits.astype(float)) * available).cumsum(-1)
    expected = (cumulative > draws[..., None] * cumulative[..., -1:]).argmax(-1)
    assert (sample_softmax(logits, available, draws) == expected).all()
    for broken in (np.nan, np.inf, -np.inf):
        actions = sample_softmax(np.full_like(logits, broken), available, draws)
        assert np.take_along_axis(available, actions[..., None], -1).all()


def test_tanh_is_right_to_float32_precision_and_keeps_nan():
    x = np.r_[np.linspace(-12, 12, 4801), -1e30, 1e30, np.inf].astype(np.float32)
    assert np.abs([tanh(value) - np.tanh(float(value)) for value in x]).max() < 5e-7
    assert np.isnan(tanh(np.float32("nan")))


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize(
    ("spec", "lengths", "hidden"),
    [
        (SPEC, (5, 12, 1, 9, 12, 3), 64),
        (EnvSpec(1, 2, 1, 1, 4), (1,), 16),
        (EnvSpec(7, 38, 50, 33, 40), (40, 2, 2, 31, 17, 17, 8, 9, 30), 48),
    ],
)
@pytest.mark.parametrize("hold", [False, True])
def test_compiled_and_plain_updates_have_the_same_gradients(name, spec, lengths, hidden, hold):
    gradients = []
    for compiled in (True, False):
        settings = {"rnn_hidden_dim": hidden, "td_lambda": 0.6, "hold_dead_agents": hold}
        learner = make_learner(name, spec, compiled=compiled, **settings)
        assert getattr(learner.agent, "network", learner.agent).compiled == compiled
        gradients.append(first_gradients(learner, random_batch(learner, lengths=lengths)))
    fast, plain = gradients
    assert fast.keys() == plain.keys() == {key for key, p in learner.named_parameters() if p.requires_grad}
    for key, expected in plain.items():
        assert (fast[key] - expected).abs().max() <= 1e-4 * expected.abs().max(), key


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("name", ["iql", "ippo"])
def test_acting_step_by_step_matches_replaying_the_episode(name, compiled):
    agent = make_learner(name, compiled=compiled).agent
    rng = np.random.default_rng(0)
    episodes = [random_episode(rng, length) for length in (2, 6, 4)]
    replayed = agent(Batch.of(episodes)).detach().split([3, 7, 5])
    actor = agent.actor(3)
    for t, active, outputs in acting_along(actor, episodes):
        for i in np.flatnonzero(active):
            np.testing.assert_allclose(outputs[i], replayed[i][t], atol=1e-5)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_dead_agent_repeats_the_output_of_its_first_dead_slot(compiled):
    episode = random_episode(np.random.default_rng(0), 6)
    episode.available[:] = True
    episode.available[3:, 1, 1:] = False  # agent 1 dies
    episode.available[2:4, 2, 1:] = False  # agent 2 has no choice for a while, and then has again
    batch = Batch.of([episode, episode])
    free, held = (
        make_learner("iql", compiled=compiled, hold_dead_agents=hold).agent(batch).view(2, 7, 3, -1)
        for hold in (False, True)
    )
    assert batch.slots_until_out.tolist() == [[7, 4, 7]] * 2
    assert not torch.allclose(free, held)
    free.data[:, 4:, 1] = free[:, 3:4, 1]
    torch.testing.assert_close(held, free)


def test_the_best_available_action_matches_torch_even_with_ties():
    torch.manual_seed(0)
    values, available = torch.randint(4, (200, 3, 9)).float(), torch.rand(200, 3, 9) < 0.3
    assert torch.equal(best_available(values, available), only_available(values, available).argmax(-1))


def test_the_best_action_is_available_even_if_no_value_is_finite():
    values = torch.tensor([[[1, torch.nan, torch.nan], [1, -torch.inf, -torch.inf]]])
    assert best_available(values, torch.tensor([[[False, True, True]] * 2])).tolist() == [[1, 1]]


def orthogonalise_fast(matrix):
    return torch.from_numpy(orthogonalise_compiled(matrix.numpy()))


@pytest.mark.parametrize("shape", [(2, 2), (32, 133), (96, 32), (17, 32), (40, 3)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    torch.manual_seed(0)
    matrix = 1e-3 * torch.randn(shape)
    fast, plain = orthogonalise_fast(matrix), orthogonalise(matrix)
    torch.testing.assert_close(fast, plain, rtol=0, atol=1e-4)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ fast @ right.T
    torch.testing.assert_close(core, core.diag().diag(), rtol=0, atol=1e-3)
    assert 0.6 < core.diag().min() <= core.diag().max() < 1.25
    assert not orthogonalise_fast(torch.zeros(shape)).any()


@pytest.mark.parametrize("step", [orthogonalise_fast, orthogonalise])
def test_orthogonalising_stays_bounded_while_a_dead_layers_momentum_fades(step):
    torch.manual_seed(0)
    matrix = torch.randn(32, 200)
    with reproducible_arithmetic():
        for exponent in range(45):
            assert torch.linalg.matrix_norm(step(matrix * 0.1**exponent), 2) < 1.25


@pytest.mark.parametrize("optimiser", ["rmsprop", "adam", "muon"])
def test_the_mixers_share_of_the_rate_scales_its_step_alone(optimiser):
    steps = []
    for share in (1, 0.25):
        learner = make_learner("qmix", optimiser=optimiser, lr=0.01, mixer_lr_share=share)
        networks = learner.agent, learner.mixer
        before = [parameters_to_vector(network.parameters()) for network in networks]
        learner.update(random_batch(learner), 0, 0.1)
        steps.append(
            [parameters_to_vector(n.parameters()) - b for n, b in zip(networks, before, strict=True)]
        )
    (agent, mixer), (same_agent, slowed_mixer) = steps
    assert torch.equal(agent, same_agent)
    torch.testing.assert_close(slowed_mixer, mixer / 4, rtol=0, atol=1e-7)


def test_muon_matches_torch_on_matrices_and_is_adam_on_the_rest():
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in [(8, 24), (5,), (1, 4)]]
    theirs = [parameter.detach().clone().requires_grad_() for parameter in ours]
    start = ours[0].detach().clone()
    optimiser = Optimiser(ours, Settings(optimiser="muon", lr=0.01, grad_norm_clip=1e9))
    references = (
        torch.optim.Muon(theirs[:1], 0.01, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(theirs[1:], 0.01, betas=(0.9, 0.99), eps=1e-5),
    )
    for _ in range(5):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        optimiser.step()
        for reference in references:
            reference.step()
    torch.testing.assert_close(ours[1:], theirs[1:])
    assert (ours[0] - theirs[0]).norm() < 0.03 * (theirs[0] - start).norm()  # torch's is in bfloat16


@pytest.mark.parametrize("kind", ["rmsprop", "adam", "muon"])
def test_the_compiled_optimiser_matches_the_plain_one(kind):
    ends = []
    for compiled in (True, False):
        torch.manual_seed(0)
        weights = [
            torch.randn(shape, requires_grad=True) for shape in [(8, 24), (5,), (1, 4), (20, 3), (2, 3, 4)]
        ]
        optimiser = Optimiser(weights, Settings(optimiser=kind, lr=0.01, lr_decay=0.5, compiled=compiled))
        for step, scale in enumerate([0.1, 10, 1e-3, 3]):
            for weight in weights[: 4 + step % 2]:  # the last has no gradient every other step
                weight.grad = scale * torch.randn_like(weight)
            optimiser.progress = step / 4
            optimiser.step()
        ends.append([*weights, optimiser.mean, optimiser.mean_square])
    torch.testing.assert_close(*ends)


def test_the_rate_decays_with_the_progress_of_the_run():
    weight = torch.zeros(1, requires_grad=True)
    optimiser = Optimiser([weight], Settings(optimiser="adam", lr=1, lr_decay=0.8))
    optimiser.progress, weight.grad = 0.5, torch.ones(1)
    optimiser.step()
    assert weight.item() == pytest.approx(-0.6, rel=1e-4)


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


@pytest.mark.parametrize("shape", [(0,), (1,), (63,), (64,), (5, 3, 11), (2, 0)])
@pytest.mark.parametrize("density", [0, 0.5, 1])
def test_a_sparse_array_holds_what_boolean_indexing_finds_and_comes_back_bit_for_bit(shape, density):
    rng = np.random.default_rng(0)
    array = rng.choice([1.5, -2, -0.0, np.nan, 1e-42], shape)
    array = np.where(rng.random(shape) < density, array, 0).astype(np.float32).T
    sparse = Sparse.of(array)
    assert sparse.values.tobytes() == array[(array != 0) | np.signbit(array)].tobytes()
    assert sparse.unpack().shape == array.shape
    assert sparse.unpack().tobytes() == array.tobytes()

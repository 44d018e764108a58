"""EMIX's three readings, and their gradients' distance from QMIX's."""

from copy import deepcopy

import pytest
import torch

from emix.training.config import resolve_run
from tests.learning.support import first_gradients, make_learner, random_batch
from tests.training.support import results, tiny_run

READINGS = ["emix", "emix_as_printed", "emix_2020"]


@pytest.mark.parametrize(
    ("protocol", "overrides", "rate"),
    [
        ("paper", {}, 5e-4),
        ("fast", {}, 0.02),
        ("fast", {"lr": 0.1}, 0.1),
        ("fast", {"surprise_lr": 0.3}, 0.3),
    ],
)
def test_as_printed_has_a_relu_two_layers_and_the_agents_rate(protocol, overrides, rate):
    settings = resolve_run("emix_as_printed", "3m", seed=1, protocol=protocol, overrides=overrides).settings
    assert [settings[f"surprise_{key}"] for key in ("output", "depth", "lr")] == ["relu", 2, rate]


def test_emix_2020_without_its_term_is_qmix():
    learners = make_learner("qmix"), make_learner("emix_2020", beta=0)
    expected, found = (first_gradients(learner, random_batch(learner)) for learner in learners)
    torch.testing.assert_close(found, expected)


def gradient_of(name, weights, batch_seed, **settings):
    """Return the gradient of a real update, by a learner with these weights."""
    learner = make_learner(name, **settings)
    learner.load_state_dict({key: weights[key] for key, _ in learner.named_parameters()}, strict=False)
    gradients = first_gradients(learner, random_batch(learner, batch_seed))
    return torch.cat(
        [gradients[key].flatten() for key in sorted(gradients) if not key.startswith("surprise")]
    )


@pytest.mark.parametrize(
    ("name", "extra"), [*((name, {}) for name in READINGS), ("emix", {"soft_target": True})]
)
def test_the_distances_are_those_between_real_updates(name, extra):
    learner = make_learner(name, seed=2, beta=1, td_lambda=0.5, **extra)
    with torch.no_grad():
        for key, parameter in learner.named_parameters():
            parameter += 0.05 * torch.randn_like(parameter) + (key.endswith("main_net.2.bias"))
    weights, batches = deepcopy(learner.state_dict()), (random_batch(learner, seed) for seed in (0, 1))
    found = learner.gradient_metrics(lambda: next(batches))
    torch.testing.assert_close(learner.state_dict(), weights, rtol=0, atol=0)
    assert all(parameter.grad is None for parameter in learner.parameters())

    own, without_term = (gradient_of(name, weights, 0, beta=beta, td_lambda=0.5, **extra) for beta in (1, 0))
    qmix, on_other = (gradient_of("qmix", weights, seed, td_lambda=0.5) for seed in (0, 1))
    gaps = {"from_qmix": own - qmix, "surprise_term": own - without_term, "between_batches": on_other - qmix}
    expected = {f"gradient/{key}": (gap.norm() / qmix.norm()).item() for key, gap in gaps.items()}
    assert min(expected.values()) > 1e-3
    assert found == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", READINGS)
def test_logging_the_distances_changes_no_training(tmp_path, name):
    often, once = (tiny_run(tmp_path / str(n), name, steps=600, test_interval=n) for n in (150, 600))
    assert results(often)[1] == results(once)[1]
    assert [step for step, metric, _ in often.metrics() if metric == "gradient/from_qmix"] == [
        150,
        300,
        450,
        600,
    ]

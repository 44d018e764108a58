"""The measure of surprise that no learner trains on."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from emix import EnvSpec, Episode
from emix.training import predictability
from emix.training.predictability import prediction_error, surprise_met
from emix.training.verify import original_in, verify
from tests.training.support import tiny_run

SPEC = EnvSpec(n_agents=1, n_actions=2, obs_size=1, state_size=3, episode_limit=1000, state_action_size=1)


def walks(noise, count=32, length=60):
    """Each action pushes two entries one way, and noise is added. The third is like a last action."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        actions = rng.integers(2, size=(length + 1, 1))
        moves = 2.0 * actions[:-1] - 1 + noise * rng.normal(size=(length, 2))
        state = np.c_[np.r_[np.zeros((1, 2)), moves.cumsum(0)], 100 * rng.normal(size=length + 1)]
        yield Episode(
            np.zeros((length + 1, 1, 1)),
            state,
            np.ones((length + 1, 1, 2), bool),
            actions,
            np.zeros(length),
            True,
        )


@pytest.mark.parametrize(("noise", "length"), [(0, 60), (0.1, 60), (0.5, 60), (0.5, 700)])
def test_it_finds_the_noise_that_actions_do_not_explain(noise, length):
    assert prediction_error(list(walks(noise, length=length)), SPEC) == pytest.approx(
        noise, rel=0.03, abs=0.002
    )


def test_a_model_that_could_memorise_its_episodes_is_scored_on_others():
    rng, spec = np.random.default_rng(0), replace(SPEC, state_size=1500, state_action_size=0)
    episodes = [replace(e, state=rng.normal(size=(6, 1500)).cumsum(0)) for e in walks(0, count=8, length=5)]
    assert prediction_error(episodes, spec) > 0.95


@pytest.mark.parametrize("rows", [5, 50])
def test_both_forms_of_the_regression_are_ridge_with_a_free_intercept(rows):
    x, y, new = (
        np.random.default_rng(n).normal(size=shape) for n, shape in enumerate([(rows, 9), (rows, 2), (4, 9)])
    )
    design = np.r_[np.c_[x, np.ones(rows)], predictability.RIDGE**0.5 * np.eye(9, 10)]
    expected = np.c_[new, np.ones(4)] @ np.linalg.lstsq(design, np.r_[y, np.zeros((9, 2))])[0]
    np.testing.assert_allclose(predictability._ridge(*map(torch.tensor, (x, y, new))), expected)


def test_one_episode_gives_no_figure():
    assert [list(surprise_met(list(walks(0, count)), SPEC)) for count in (1, 2)] == [[], ["test/surprise"]]


def test_it_reads_the_task_and_not_what_a_learner_makes_of_it(tmp_path):
    # Both start from the same agent network, and SMiRL stores a longer state.
    plain, smirl = (
        {
            step: value
            for step, metric, value in tiny_run(tmp_path / name, name, steps=600).metrics()
            if metric == "test/surprise"
        }
        for name in ("qmix", "smirl_qmix")
    )
    assert list(plain) == list(smirl) == [0, 300, 600]
    assert plain[0] == smirl[0] > 0


def test_a_run_from_before_these_metrics_still_verifies_and_an_altered_one_does_not(tmp_path):
    original = original_in(tiny_run(tmp_path, "emix", steps=300))
    older = [row for row in original.rows if not row[1].startswith(("test/surprise", "gradient/"))]
    assert len(older) == len(original.rows) - 5
    assert verify(replace(original, rows=older)).mismatch == ""
    altered = [(step, name, value + (name == "test/surprise")) for step, name, value in original.rows]
    assert "test/surprise was" in verify(replace(original, rows=altered)).mismatch

import numpy as np
import pytest
import torch

from emix import Batch, lambda_returns
from emix.learning.choices import epsilon_greedy, only_available
from emix.learning.replay import Replay
from tests.learning.support import make_learner, random_batch, random_episode


def two_episodes():
    """Two steps that terminate, then two that the time limit cuts short."""
    rng = np.random.default_rng(0)
    return Batch.of([random_episode(rng, 2, terminated=True), random_episode(rng, 2, terminated=False)])


def test_a_batch_never_links_one_episode_to_the_next():
    batch = two_episodes()
    assert (batch.now.tolist(), batch.next.tolist()) == ([0, 1, 3, 4], [1, 2, 4, 5])
    assert batch.previous_actions_onehot.sum((1, 2)).tolist() == [0, 3, 3, 0, 3, 3]


@pytest.mark.parametrize(
    ("td_lambda", "expected"), [(0.0, [3, 2, 7, 12]), (1.0, [2, 2, 9, 12]), (0.5, [2.5, 2, 8, 12])]
)
def test_a_time_limit_is_bootstrapped_and_a_terminal_state_is_not(td_lambda, expected):
    reward, next_value = torch.tensor([[1.0], [2], [3], [4]]), torch.tensor([[4.0], [99], [8], [16]])
    returns = lambda_returns(two_episodes(), reward, next_value, gamma=0.5, td_lambda=td_lambda)
    assert returns[:, 0].tolist() == expected


def test_masking_stays_finite_when_nothing_is_available():
    masked = only_available(
        torch.tensor([[9.0, -5.0], [1, 2]]), torch.tensor([[False, True], [False, False]])
    )
    assert masked[0].argmax() == 1
    assert masked.isfinite().all()


@pytest.mark.parametrize("name", ["qmix", "coma"])
@pytest.mark.parametrize("epsilon", [0.0, 0.3, 1.0])
def test_an_unavailable_action_is_never_taken(name, epsilon):
    rng = np.random.default_rng(0)
    available = random_episode(rng, 3000).available
    outputs = np.where(available, rng.normal(size=available.shape), 500).astype(np.float32)
    draws = rng.random(available.shape[:2])
    draws[:50], draws[50:100], draws[100:150] = 0, np.nextafter(1, 0), np.nextafter(epsilon, 0)
    actions = make_learner(name).explore(outputs, available, epsilon, draws)
    assert np.take_along_axis(available, actions[..., None], -1).all()


def test_greedy_choice_is_available_even_when_the_values_are_nan():
    values, available = np.full((1, 1, 3), np.nan, np.float32), np.array([[[False, True, True]]])
    assert epsilon_greedy(values, available, 0.0, np.zeros((1, 1))).item() == 1


def test_replay_keeps_the_latest_episodes_and_samples_without_replacement():
    replay, rng = Replay(4), np.random.default_rng(0)
    for length in range(1, 8):
        replay.add(random_episode(rng, length))
    assert sorted(map(len, replay.sample(4, rng))) == [4, 5, 6, 7]


def test_target_mixers_are_refreshed_in_turn_and_their_minimum_is_the_target():
    learner = make_learner("qmix", target_mixers=4, target_update_interval=8)
    batch, refreshed = random_batch(learner), []
    for episode in range(1, 17):
        learner.update(batch, episode, 0.0)
        current = [
            torch.equal(mixer.V[0].weight, learner.mixer.V[0].weight) for mixer in learner.target_mixers
        ]
        refreshed += [(episode, i) for i in np.flatnonzero(current)]
    assert refreshed == [(2, 1), (4, 2), (6, 3), (8, 0), (10, 1), (12, 2), (14, 3), (16, 0)]

    values = learner.values(batch)
    each = torch.stack([mixer(values.best, batch.state)[batch.next] for mixer in learner.target_mixers])
    assert torch.equal(values.next_total, each.amin(0))
    assert len(each.argmin(0).unique()) > 1


def test_soft_target_of_vdn_is_the_log_sum_exp_over_joint_actions():
    learner = make_learner("vdn", soft_target=True)
    batch = random_batch(learner)
    q = learner.target_agent(batch).masked_fill(~batch.available, -torch.inf)[batch.next]
    joint = q[:, 0, :, None, None] + q[:, 1, None, :, None] + q[:, 2, None, None, :]
    torch.testing.assert_close(learner.values(batch).next_total[:, 0], joint.flatten(1).logsumexp(1))

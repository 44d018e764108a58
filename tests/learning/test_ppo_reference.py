"""MAPPO and IPPO against numbers made by marlbenchmark/on-policy (commit de66d7a) in float64."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

from baselines.ippo import is_alive, with_ids
from baselines.mappo import MAPPO
from emix import Batch, Episode
from tests.learning.reference import (
    TOLERANCE,
    assert_close,
    both_paths,
    episodes_in,
    load,
    spec_in,
    under,
    watch_gradients,
)
from tests.learning.support import make_learner, recorded

pytestmark = pytest.mark.reference
SETTINGS = {"gae_lambda": "td_lambda", "opti_eps": "optim_eps", "max_grad_norm": "grad_norm_clip"}
STATS = {"dist_entropy": "entropy", "value_loss": "critic_loss", "actor_grad_norm": "agent_grad_norm"}
LAYERS = {
    "actor.": "agent.network.",
    "base.feature_norm": "norms.0",
    "base.mlp.fc1.0": "fc1",
    "base.mlp.fc1.2": "norms.1",
    "base.mlp.fc2.0.0": "fc2",
    "base.mlp.fc2.0.2": "norms.2",
    "rnn.rnn": "rnn",
    "_l0": "",
    "rnn.norm": "norms.3",
    "act.action_out.linear": "head",
    "v_out": "head",
}


def as_ours(arrays):
    for theirs, ours in LAYERS.items():
        arrays = {name.replace(theirs, ours): array for name, array in arrays.items()}
    return arrays


def build(name, case, compiled):
    data = load(name, "learners")
    settings = {"data_chunk_length": 10**6, "rnn_hidden_dim": int(data["dims/hidden_size"])}
    settings |= {SETTINGS.get(key, key): value.item() for key, value in under(data, f"{case}/hp/").items()}
    learner = make_learner(
        name, spec_in(data), compiled=compiled, optimiser="adam", optim_alpha=0.999, **settings
    )
    weights = as_ours(under(data, "init/"))
    assert set(weights) == set(dict(learner.named_parameters()))
    learner.load_state_dict({key: torch.tensor(value) for key, value in weights.items()}, strict=False)
    return learner, under(data, f"{case}/")


def from_episodes(learner, rollout, _):
    padded = under(rollout, "batch/")
    played = [recorded(learner, episode) for episode in episodes_in(padded)]
    mask = padded["filled"][:, 1:, 0] == 1
    return learner.with_critic_values(Batch.of(played)), lambda array: array[mask]


def from_window(learner, rollout, carried):
    """Cut each environment's window where episodes end. Chunks still count from the window's start."""
    spec, data, played, times, previous_actions = learner.spec, under(rollout, "batch/"), [], [], []
    (steps, environments), critic_starts, ends = data["reward"].shape, [], []
    for e in range(environments):
        inputs, carry = data["actor_input"][:, e].astype(np.float32), data["carry"][:, e]
        obs, previous = inputs[..., : spec.obs_size], inputs[..., spec.obs_size : -spec.n_agents]
        state = np.zeros((steps + 1, spec.state_size))
        if isinstance(learner, MAPPO):
            state = data["critic_input"][
                np.arange(steps + 1), e, data["alive"][:, e].argmax(-1), : spec.state_size
            ]
        available = data["avail_actions"][:, e].astype(bool)
        actions = np.concatenate([data["actions"][:, e], available[-1:].argmax(-1)]).astype(np.int64)
        for start, end in pairwise(sorted({0, *np.flatnonzero(carry == 0), steps})):
            slots = slice(start, end + 1)
            arrays = obs[slots], state[slots], available[slots], actions[slots], data["reward"][start:end, e]
            nothing = torch.zeros(2, 1, spec.n_agents, learner.agent.hidden_size)
            memory, critics = carried.get(e, nothing) if start == 0 and carry[0] else nothing
            critic_starts.append(critics)
            played.append(recorded(learner, Episode(*arrays, carry[end] == 0), previous[slots], memory))
            times.append(np.arange(start, end + 1))
            previous_actions.append(previous[slots])
        ends.append(sum(map(len, times)) - 1)
    batch = replace(Batch.of(played), time=torch.tensor(np.concatenate(times)))
    vars(batch)["previous_actions_onehot"] = torch.tensor(np.concatenate(previous_actions))
    batch = learner.with_critic_values(batch, torch.cat(critic_starts))
    vars(batch)["previous_actions_onehot"] = torch.tensor(np.concatenate(previous_actions))
    for e, end in enumerate(ends):
        carried[e] = [batch.extras[key][end, None] for key in ("hidden", "critic_hidden")]

    def in_order(array):
        return array[:steps].swapaxes(0, 1).reshape(-1, *array.shape[2:])

    assert_close(
        with_ids(batch.obs, batch.previous_actions_onehot)[batch.now], in_order(data["actor_input"]), "actor"
    )
    assert_close(learner.critic_inputs(batch)[batch.now], in_order(data["critic_input"]), "critic's input")
    return batch, in_order


@both_paths
@pytest.mark.parametrize("case", ["episodes", "clip", "window"])
@pytest.mark.parametrize("name", ["mappo", "ippo"])
def test_two_updates(name, case, compiled, monkeypatch):
    learner, expected = build(name, case, compiled)
    gradients, carried, logged = watch_gradients(learner), {}, {}

    def logging(fit):
        def logged_fit(*arguments):
            for key, value in (metrics := fit(*arguments)).items():
                logged.setdefault(key, []).append(value)
            return metrics

        return logged_fit

    for method in ("fit_actor", "fit_critic"):
        monkeypatch.setattr(learner, method, logging(getattr(learner, method)))

    for rollout in (under(expected, "0/"), under(expected, "1/")):
        batch, pick = (from_window if case == "window" else from_episodes)(learner, rollout, carried)
        alive = is_alive(batch)[batch.now]
        assert torch.equal(alive, ~batch.available[batch.now, :, 0])
        found = (
            batch.extras["log_prob"][batch.now],
            batch.extras["value"][batch.now],
            *learner.estimate(batch, alive),
        )
        for key, ours in zip(("old_log_prob", "old_value", "returns", "advantage"), found, strict=True):
            assert_close(ours, pick(rollout[key]), key)

        logged.clear()
        with monkeypatch.context() as patch:
            if case == "window":  # whose critic does not start from zeros
                patch.setattr(learner, "with_critic_values", lambda batch: batch)
            learner.update(batch, 0, 0.0)
        # The original's mean also counts dead agents, whose ratio is 1.
        logged["ratio"] = 1 + (np.array(logged["ratio"]) - 1) * alive.float().mean().item()
        for key, series in under(rollout, "stats/").items():
            for ours, theirs in zip(logged[STATS.get(key, key)], series, strict=True):
                assert_close(ours, theirs, key)
        mean, std = learner.value_scale()
        assert_close([mean, std**2], rollout["value_norm"], "value_norm")

    if case != "clip":
        for key, gradient in as_ours(under(expected, "grad/")).items():
            assert_close(gradients[key], gradient, key, floor=0, tolerance=5e-5)
    for key, weights in as_ours(under(expected, "final/")).items():
        assert np.abs(learner.get_parameter(key).detach().numpy() - weights).max() <= TOLERANCE, key

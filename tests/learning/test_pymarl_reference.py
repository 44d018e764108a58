"""Our learners against numbers made by PyMARL (oxwhirl/pymarl, commit c971afd) in float64."""

import re

import numpy as np
import pytest
import torch

from baselines import coma
from emix import Batch, EnvSpec, Settings, lambda_returns, value_of
from emix.envs.protocol import BatchEnv
from emix.learning.choices import epsilon_greedy
from emix.training.algorithms import load_algorithm
from emix.training.loop import Trainer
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
from tests.learning.support import make_learner

pytestmark = pytest.mark.reference


def our_name(name):
    name = re.sub(r"(agent\.rnn\..*)", r"\1_l0", name)
    return re.sub(r"critic\.fc(\d)", lambda match: f"critic.{2 * int(match[1]) - 2}", name)


def build(name, case, compiled):
    data = load(name)
    spec = spec_in(data)
    widths = {
        "rnn_hidden_dim": "agent.fc1",
        "mixing_embed_dim": "mixer.hyper_b_1",
        "hypernet_embed": "mixer.hyper_w_1.0",
        "critic_hidden_dim": "critic.fc1",
    }
    settings = {key: value.item() for key, value in under(data, "hp/").items()}
    settings |= {
        key: len(data[f"init/{layer}.bias"]) for key, layer in widths.items() if f"init/{layer}.bias" in data
    }
    learner = make_learner(
        name, spec, compiled=compiled, grad_norm_clip=data[f"{case}/grad_norm_clip"].item(), **settings
    )

    weights = {our_name(key): value for key, value in under(data, "init/").items()}
    for key, value in under(data, "target/").items():
        weights["target_" + our_name(key).replace("mixer.", "mixers.0.")] = value
    assert set(weights) == set(dict(learner.named_parameters()))
    learner.load_state_dict({key: torch.tensor(value) for key, value in weights.items()}, strict=False)

    return learner, Batch.of(episodes_in(under(data, f"{case}/batch/"))), under(data, f"{case}/")


@both_paths
@pytest.mark.parametrize("case", ["base", "clip"])
@pytest.mark.parametrize("name", ["iql", "vdn", "qmix"])
def test_q_values_and_targets(name, case, compiled):
    learner, batch, expected = build(name, case, compiled)
    filled, mask = expected["batch/filled"][..., 0] == 1, expected["first/mask"] == 1
    values = learner.values(batch)
    assert_close(learner.agent(batch), expected["first/q"][filled], "q")
    assert_close(learner.target_agent(batch), expected["first/target_q"][filled], "target_q")
    assert_close(values.taken[batch.now], expected["first/q_chosen"][mask], "q_chosen")
    next_actions = torch.tensor(expected["first/next_action"][mask]).long()
    assert torch.equal(
        values.best[batch.next], value_of(next_actions, learner.target_agent(batch)[batch.next])
    )
    assert_close(values.total, expected["first/q_tot"][mask], "q_tot")
    assert_close(values.next_total, expected["first/next_q_tot"][mask], "next_q_tot")
    assert_close(learner.targets(batch, batch.reward, values), expected["first/targets"][mask], "targets")


@both_paths
@pytest.mark.parametrize("case", ["base", "clip"])
def test_coma_values_and_advantages(case, compiled):
    learner, batch, expected = build("coma", case, compiled)
    filled, mask = expected["batch/filled"][..., 0] == 1, expected["first/mask"] == 1
    inputs, settings = coma.critic_inputs(batch), learner.settings
    assert_close(learner.critic(inputs), expected["first/critic_q_initial"][filled], "critic")
    next_value = value_of(batch.actions, learner.target_critic(inputs))[batch.next]
    targets = lambda_returns(
        batch, batch.reward, next_value, gamma=settings.gamma, td_lambda=settings.td_lambda
    )
    assert_close(targets, expected["first/targets"][mask], "targets")

    q, _ = learner.fit_critic(batch)
    pi = coma.policy(learner.agent(batch), batch.available, expected["epsilon"].item())[batch.now]
    advantage = coma.counterfactual_advantage(q, pi, batch.actions[batch.now])
    assert_close(q, expected["first/critic_q"][mask], "critic_q")
    assert_close(pi, expected["first/pi"][mask], "pi")
    assert_close(advantage, expected["first/advantage"][mask], "advantage")
    for name, weights in under(expected, "after_first/").items():
        assert_close(learner.get_parameter(our_name(name)), weights, name)


@both_paths
@pytest.mark.parametrize("case", ["base", "clip", "sync"])
@pytest.mark.parametrize("name", ["iql", "vdn", "qmix", "coma"])
def test_updates(name, case, compiled):
    learner, batch, expected = build(name, case, compiled)
    gradients = watch_gradients(learner)
    online, target = (
        (learner.critic, learner.target_critic) if name == "coma" else (learner.agent, learner.target_agent)
    )

    for i, episode in enumerate(expected["episode_num"]):
        metrics = learner.update(batch, int(episode), float(expected.get("epsilon", 0)))
        for key, series in under(expected, "stats/").items():
            # PyMARL's Q-learner divides these two by the number of agents once too often.
            scale = learner.spec.n_agents if name != "coma" and key in ("q_taken_mean", "target_mean") else 1
            tolerance = 1e-3 if case == "sync" else TOLERANCE
            assert_close(metrics[f"learn/{key}"] / scale, series[i], (key, i), tolerance=tolerance)
        synced = all(map(torch.equal, online.parameters(), target.parameters()))
        assert synced == expected["target_synced"][i]

    if case != "sync":
        for key, gradient in under(expected, "grad/").items():
            assert_close(gradients[our_name(key)], gradient, key, floor=0)
        for key, weights in under(expected, "final/").items():
            assert np.abs(learner.get_parameter(our_name(key)).detach().numpy() - weights).max() <= TOLERANCE


@pytest.mark.parametrize("name", ["q", "coma"])
def test_epsilon_schedule(name):
    data = under(load("schedule"), f"{name}/")
    settings = Settings(**{f"epsilon_{key}": data[key].item() for key in ("start", "finish", "anneal_time")})
    assert [settings.epsilon(step) for step in data["t_env"]] == pytest.approx(data["epsilon"], abs=1e-12)


class ScriptedLengths(BatchEnv):
    version = "test"

    def __init__(self, lengths):
        super().__init__(EnvSpec(2, 3, 4, 5, int(lengths.max())), lengths.shape[1])
        self.lengths = iter(lengths)
        self.available[:] = True

    def reset(self, seeds):
        self.left = next(self.lengths).copy()
        self.running[:] = True

    def step(self, actions):
        self.left -= 1
        self.running[:] = self.left > 0
        self.terminated[:] = ~self.running


@pytest.mark.parametrize(("loop", "name"), [("loop_q", "vdn"), ("loop_coma", "coma")])
def test_loop_updates_when_pymarl_does(loop, name):
    trace = under(load("schedule"), f"{loop}/")
    config = {key: value.item() for key, value in under(trace, "config/").items()}
    algorithm = load_algorithm(name)
    shared = "epsilon_start", "epsilon_finish", "epsilon_anneal_time", "batch_size", "target_update_interval"
    settings = algorithm.settings_class(
        **{key: config[key] for key in shared},
        parallel_episodes=config["batch_size_run"],
        episodes_per_update=config["batch_size_run"],
        buffer_size=config["batch_size"] * (1 if name == "coma" else 100),
    )
    trainer = Trainer(algorithm, settings, ScriptedLengths(trace["episode_lengths"]), seed=0)
    learner, calls = trainer.learner, []
    online, target = (
        (learner.critic, learner.target_critic) if name == "coma" else (learner.agent, learner.target_agent)
    )
    update = learner.update
    learner.update = lambda batch, episode, epsilon: (
        calls.append((episode, epsilon)) or update(batch, episode, epsilon)
    )

    for i, trained in enumerate(trace["trained"]):
        calls.clear()
        trainer.play_and_learn()
        assert trainer.history.step == trace["t_env_after"][i]
        assert calls == [(trace["episode_num"][i], pytest.approx(trace["epsilon"][i], abs=1e-12))] * int(
            trained
        )
        if trained:
            assert (
                all(map(torch.equal, online.parameters(), target.parameters())) == trace["target_synced"][i]
            )


def test_coma_policy():
    data = load("policy")
    logits, available = torch.tensor(data["logits"]), torch.tensor(data["avail_actions"]).bool()
    for epsilon, expected in zip(data["epsilon"], data["default/train_probs"], strict=True):
        assert_close(coma.policy(logits, available, float(epsilon)), expected, epsilon, tolerance=1e-6)


def test_greedy_and_epsilon_greedy_actions():
    data = load("policy")
    values, available = data["logits"].astype(np.float32), data["avail_actions"].astype(bool)
    greedy = epsilon_greedy(values, available, 0.0, np.zeros(values.shape[:2]))
    assert np.array_equal(greedy, data["greedy/test_action"].reshape(greedy.shape))
    assert np.array_equal(greedy, data["default/test_action"].reshape(greedy.shape))

    # An even grid of draws gives our exact probabilities. PyMARL's are sampled, within 0.025 of the truth.
    draws = (np.arange(5000) + 0.5) / 5000
    epsilon = data["greedy/epsilon"].item()
    actions = np.array(
        [epsilon_greedy(values, available, epsilon, np.full(greedy.shape, draw)) for draw in draws]
    )
    frequency = (actions[..., None] == np.arange(values.shape[-1])).mean(0)
    assert np.abs(frequency - data["greedy/frequency"]).max() < 0.03

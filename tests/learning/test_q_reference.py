"""QPLEX against wjh720/QPLEX (6c0a7ba) and pymarl2 (8ccac7c), and EMIX 2020 against its authors' code."""

import re

import numpy as np
import pytest
import torch

from emix import Batch, value_of
from emix.surprise.authors_2020 import pad
from emix.training.config import resolve_run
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
WIDTHS = {
    "rnn_hidden_dim": "init/agent.fc1",
    "mixing_embed_dim": "init/mixer.hyper_b_1",
    "hypernet_embed": "init/mixer.hyper_w_final.0",
    "adv_hypernet_embed": "init/mixer.si_weight.key_extractors.0.0",
    "surprise_hidden_dim": "surprise/state_net.0",
}


def as_ours(arrays):
    """Rename the original's parameters, and stack QPLEX's heads in order."""
    parts = {}
    for name, array in arrays.items():
        head = re.fullmatch(r"mixer\.si_weight\.(\w+)_extractors\.(\d+)(?:\.(\d+))?\.(\w+)", name)
        ours = f"mixer.{head[1]}.layers.{int(head[3] or 0) // 2}.{head[4]}" if head else name
        parts.setdefault(re.sub(r"(agent\.rnn\..*)", r"\1_l0", ours), {})[int(head[2]) if head else 0] = array
    return {name: np.concatenate([heads[k] for k in sorted(heads)]) for name, heads in parts.items()}


def build(name, case, compiled):
    data = load(name, "learners")
    expected = under(data, f"{case}/")
    settings = {key: value.item() for key, value in under(data, "hp/").items()}
    settings |= {key: len(data[f"{layer}.bias"]) for key, layer in WIDTHS.items() if f"{layer}.bias" in data}
    settings["grad_norm_clip"] = expected["grad_norm_clip"].item()
    if "temp" in expected:
        settings["beta"] = expected["temp"].item()
    if case == "pymarl2":
        # Its loss is half ours. This is how `qmix_tuned` makes up for that.
        settings |= {key: expected[key].item() for key in ("lr", "td_lambda")}
        settings |= {"optimiser": "adam", "optim_alpha": 0.999, "optim_eps": 2 * expected["adam_eps"].item()}
        settings["grad_norm_clip"] *= 2
    learner = make_learner(name, spec_in(data), compiled=compiled, **settings)

    weights = as_ours(under(data, "init/"))
    for key, value in as_ours(under(data, "target/")).items():
        weights["target_" + key.replace("mixer.", "mixers.0.")] = value
    weights |= {key.replace("/", "."): value for key, value in data.items() if key.startswith("surprise/")}
    assert set(weights) == set(dict(learner.named_parameters()))
    learner.load_state_dict({key: torch.tensor(value) for key, value in weights.items()}, strict=False)
    return learner, Batch.of(episodes_in(under(expected, "batch/"))), expected


def check_updates(learner, batch, expected, case, theirs_from):
    gradients, scale = watch_gradients(learner), 0.5 if case == "pymarl2" else 1
    for i, episode in enumerate(expected["episode_num"]):
        stats = theirs_from(learner, batch, int(episode))
        for key, series in under(expected, "stats/").items():
            if key != "hit_prob":
                factor = {"loss": scale, "grad_norm": scale}.get(key, 1)
                assert_close(factor * stats[key], series[i], (key, i))
        synced = all(map(torch.equal, learner.agent.parameters(), learner.target_agent.parameters()))
        assert synced == expected["target_synced"][i]
    if case != "sync":
        for key, gradient in as_ours(under(expected, "grad/")).items():
            assert_close(scale * gradients[key], gradient, key, floor=0)
        for key, weights in as_ours(under(expected, "final/")).items():
            assert np.abs(learner.get_parameter(key).detach().numpy() - weights).max() <= TOLERANCE, key


def pymarl_stats(learner, batch, episode):
    stats = {name.split("/")[1]: value for name, value in learner.update(batch, episode, 0.0).items()}
    return stats | {key: stats[key] / learner.spec.n_agents for key in ("q_taken_mean", "target_mean")}


@both_paths
@pytest.mark.parametrize("case", ["base", "clip", "pymarl2"])
def test_qplex_values(case, compiled):
    learner, batch, expected = build("qplex", case, compiled)
    first, values = under(expected, "first/"), learner.values(batch)
    mask = first["mask"] == 1
    assert_close(values.total, first["q_tot"][mask], "q_tot")
    assert_close(values.next_total, first["next_q_tot"][mask], "next_q_tot")
    assert_close(learner.targets(batch, batch.reward, values), first["targets"][mask], "targets")
    if case != "pymarl2":
        importance = learner.mixer.importance(batch.state, batch.actions_onehot)
        assert_close(importance[batch.now], first["lambda"][mask], "lambda")
        assert_close(value_of(batch.actions, learner.agent(batch))[batch.now], first["q_chosen"][mask], "q")


@both_paths
@pytest.mark.parametrize("case", ["base", "clip", "sync", "pymarl2"])
def test_qplex_updates(case, compiled):
    check_updates(*build("qplex", case, compiled), case, pymarl_stats)


def test_tuned_qmix_steps_as_pymarl2s_qplex_case_does():
    tuned = resolve_run("qmix_tuned", "3m", seed=1, protocol="paper").settings
    matched = build("qplex", "pymarl2", True)[0].settings
    for key in ("optimiser", "lr", "momentum", "optim_alpha", "optim_eps", "grad_norm_clip", "td_lambda"):
        assert tuned[key] == getattr(matched, key), key


@both_paths
@pytest.mark.parametrize("case", ["base", "clip", "hot"])
def test_emix_2020_values_with_their_padding(case, compiled):
    learner, batch, expected = build("emix_2020", case, compiled)
    first, terms = under(expected, "first/"), learner.terms(batch)
    mask = first["mask"] == 1
    assert_close(learner.agent(pad(batch)[0]).view(first["q"].shape), first["q"], "q")
    assert_close(terms.values.total, first["q_tot"][mask], "q_tot")
    assert_close(terms.values.next_total, first["next_q_tot"][mask], "next_q_tot")
    assert_close(terms.phi, first["energy"], "energy")
    assert_close(terms.next_phi, first["target_energy"], "target_energy")
    assert_close(terms.errors, first["td_error"][mask], "td_error")


@both_paths
@pytest.mark.parametrize("case", ["base", "clip", "sync", "hot"])
def test_emix_2020_updates(case, compiled):
    def authors_stats(*arguments):
        stats = pymarl_stats(*arguments)
        return stats | {
            "surprise_vals": stats["beta"] * stats["phi"],
            "surprise_ratio": -stats["beta"] * stats["energy"],
        }

    check_updates(*build("emix_2020", case, compiled), case, authors_stats)

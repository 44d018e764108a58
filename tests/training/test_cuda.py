"""`device=cuda` against the CPU. Where there is no GPU, a stand-in checks where tensors lie."""

import json
import os
from contextlib import nullcontext

import numpy as np
import pytest
import torch

from emix import Batch
from emix.built_in import BUILT_IN
from emix.envs.tasks import find_task
from emix.learning.agent import Agent
from emix.learning.settings import Settings
from emix.runs.folder import RunFolder
from emix.training.loop import Trainer
from emix.training.process import reproducible_arithmetic
from emix.training.run import train
from tests.learning.support import SPEC, acting_along, first_gradients, make_learner, random_episodes
from tests.training import snapshots
from tests.training.stand_in_gpu import stand_in_gpu
from tests.training.support import kill_at_call, results, start, tiny_config, tiny_run

HAS_GPU = torch.cuda.is_available()
too_slow_for_the_stand_in = pytest.mark.skipif(not HAS_GPU, reason="this machine has no GPU")

OWN = [
    "examples.entity_attention:AttentionQMIX",
    "examples.qatten:Qatten",
    *(
        f"tests.training.own_learners:{name}"
        for name in ("Noisy", "Scheduled", "Reinforce", "Critical", "Listed")
    ),
]
SHORT = {"steps": 70, "batch_size": 2, "target_update_interval": 2, "task.step_mul": 32}


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    with nullcontext() if HAS_GPU else stand_in_gpu(monkeypatch):
        yield


@pytest.mark.parametrize("hold", [False, True])
@pytest.mark.parametrize(
    ("algorithm", "agent"), [*((name, "rnn") for name in BUILT_IN), ("qtran", "entity"), ("mappo", "entity")]
)
def test_an_update_has_the_gradients_of_the_cpus(algorithm, agent, hold):
    spec = find_task("terran_3_vs_2").spec() if agent == "entity" else SPEC
    on_cpu, on_gpu = (
        make_learner(algorithm, spec, device=device, td_lambda=0.6, hold_dead_agents=hold, agent=agent)
        for device in ("cpu", "cuda")
    )
    episodes = random_episodes(on_cpu)
    with reproducible_arithmetic("cuda"):
        expected = first_gradients(on_cpu, Batch.of(episodes))
        found = first_gradients(on_gpu.cuda(), Batch.of(episodes, "cuda"))
    assert found.keys() == expected.keys()
    for name, gradient in expected.items():
        assert found[name].is_cuda
        assert (found[name].cpu() - gradient).abs().max() <= 1e-4 * gradient.abs().max(), name


@pytest.mark.parametrize(("width", "acts_on"), [(128, "cpu"), (144, "cuda")])
@pytest.mark.parametrize("agent", ["rnn", "entity"])
def test_an_agent_acts_with_its_latest_weights(agent, width, acts_on):
    spec = find_task("terran_3_vs_2").spec()
    learner = make_learner("iql", spec, device="cuda", agent=agent, rnn_hidden_dim=width).cuda()
    episodes = random_episodes(learner)
    batch = Batch.of(episodes, "cuda")
    with reproducible_arithmetic("cuda"):
        for _ in range(2):
            replayed = learner.agent(batch).detach().cpu().split(batch.slots_per_episode.tolist())
            actor = learner.agent.actor(len(episodes))
            assert actor.hidden_state().device.type == acts_on
            for t, active, outputs in acting_along(actor, episodes):
                for i in np.flatnonzero(active):
                    np.testing.assert_allclose(outputs[i], replayed[i][t], atol=1e-4)
            learner.update(batch, 0, 0.3)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_subclass_of_the_agent_acts_and_learns_by_its_own_stages(device):
    class Doubled(Agent):
        def encode(self, *inputs):
            return 2 * super().encode(*inputs)

    agent, episodes = Doubled(SPEC, Settings(device=device)), random_episodes(make_learner("iql"))[:1]
    alike = Agent(SPEC, Settings())
    alike.load_state_dict(
        {key: value * (2 if "fc1" in key else 1) for key, value in agent.state_dict().items()}
    )
    expected = alike(Batch.of(episodes)).detach()
    agent.to(device)
    with reproducible_arithmetic(device):
        acted = [outputs[0].copy() for _, _, outputs in acting_along(agent.actor(1), episodes)]
        learned = agent(Batch.of(episodes, device)).detach().cpu()
    np.testing.assert_allclose(acted, expected, atol=1e-4)
    np.testing.assert_allclose(learned, expected, atol=1e-4)


@too_slow_for_the_stand_in
@pytest.mark.parametrize("algorithm", BUILT_IN)
def test_a_short_run_learns_what_it_does_on_the_cpu(algorithm):
    stored = json.loads(snapshots.FILE.read_text())[algorithm]["cases"]
    for protocol, changes in snapshots.cases(algorithm):
        found = snapshots.learnt(algorithm, protocol, changes | {"device": "cuda"})
        case = f"{protocol} {changes}"
        assert found == pytest.approx(stored[case], rel=1e-4, abs=1e-6), case


@pytest.mark.parametrize("algorithm", [*BUILT_IN, *OWN])
def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, monkeypatch, capsys, algorithm):
    config, folder = tiny_config(algorithm, device="cuda", **SHORT), RunFolder(tmp_path / "killed")
    for calls in (3, 2):
        kill_at_call(monkeypatch, Trainer, "advance", calls, config, folder)
    assert train(config, folder).versions["processor"].endswith(f" with {torch.cuda.get_device_name()}")
    assert capsys.readouterr().err.count("Resuming from step") == 2
    assert results(folder) == results(tiny_run(tmp_path / "whole", algorithm, device="cuda", **SHORT))


@too_slow_for_the_stand_in
@pytest.mark.parametrize("agent", ["rnn", "entity"])
@pytest.mark.parametrize("algorithm", BUILT_IN)
def test_a_run_repeats(tmp_path, algorithm, agent):
    changes = {"device": "cuda", "agent": agent, "batch_size": 8}
    first, second = (tiny_run(tmp_path / name, algorithm, "8m", **changes) for name in "ab")
    assert results(first) == results(second)


@too_slow_for_the_stand_in
@pytest.mark.parametrize("algorithm", ["emix", "mappo"])
def test_its_policy_plays_where_there_is_no_gpu(tmp_path, algorithm):
    tiny_run(tmp_path, algorithm, steps=300, device="cuda")
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    said = start("evaluate", tmp_path, "--episodes=4", "--json", env=hidden).communicate()[0]
    assert json.loads(said)["episodes"] == 4


@pytest.mark.parametrize(
    "slip",
    [
        lambda x: x + torch.ones(2),
        lambda x: x.detach().numpy(),
        lambda x: torch.ones(2)[x.long()],
        lambda x: torch.cat([x, torch.ones(2)]),
        lambda x: x.index_select(0, torch.arange(2)),
        lambda x: torch.nn.Linear(2, 2)(x),
    ],
)
def test_tensors_on_two_devices_are_refused(slip):
    slip(torch.zeros(2))
    with pytest.raises((RuntimeError, TypeError), match=r"cuda|cpu"):
        slip(torch.zeros(2, device="cuda"))

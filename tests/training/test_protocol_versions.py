"""A protocol's settings can be improved without mixing its old runs with the new, or stranding them."""

import json

import pytest

import emix
from emix.training.config import resolve_run
from emix.training.folder import RunFolder
from emix.training.loop import Trainer
from tests.training.support import (
    kill_at_call,
    results,
    tiny_config,
    tiny_run,
    train_arguments,
    trainer_for,
)


def test_version_1_of_fast_is_the_released_one():
    overrides = {"protocol_version": 1}
    settings = resolve_run("qmix", "3s5z", seed=1, protocol="fast", overrides=overrides).settings
    released = {"steps": 800_000, "batch_size": 32, "episodes_per_update": 8, "buffer_size": 2000}
    assert settings.items() >= (released | {"target_update_interval": 240, "final_test_factor": 1}).items()


@pytest.mark.parametrize(("protocol", "version"), [("fast", 3), ("paper", 2), ("fast", "old"), ("fast", [1])])
def test_an_unknown_version_is_refused(protocol, version):
    with pytest.raises(emix.EmixError, match="protocol_version should be 1"):
        resolve_run("qmix", "3m", seed=1, protocol=protocol, overrides={"protocol_version": version})


def test_a_run_stopped_under_version_1_resumes_by_its_own_command(tmp_path, monkeypatch, emix_command):
    stopped = RunFolder(tmp_path / "stopped")
    kill_at_call(
        monkeypatch, Trainer, "advance", 8, tiny_config("qmix", "stag_hunt", protocol_version=1), stopped
    )
    stored = json.loads(stopped.config_file.read_text())
    del (
        stored["settings"]["protocol_version"],
        stored["settings"]["final_test_factor"],
    )  # as release 0.1.0 has it
    stopped.config_file.write_text(json.dumps(stored))

    code, said = emix_command(*train_arguments(stopped.path, "qmix", "stag_hunt"))
    assert code == 0 and "Resuming from step" in said
    assert results(stopped) == results(tiny_run(tmp_path / "whole", "qmix", "stag_hunt", protocol_version=1))


@pytest.mark.parametrize("second_task", ["stag_hunt", "predator_prey_easy"])
def test_runs_of_two_versions_are_never_pooled(tmp_path, emix_command, second_task):
    tiny_run(tmp_path / "runs/old", "qmix", "stag_hunt", 1, protocol_version=1)
    tiny_run(tmp_path / "runs/new", "qmix", second_task, 2)
    assert emix_command("import", tmp_path / "runs", "--out", tmp_path / "table.csv")[0] == 0
    groups = emix.load_results(tmp_path / "table.csv").groups
    assert sorted(len(group.runs) for group in groups) == [1, 1]
    assert sorted(group.scope.label.count("/fast-2") for group in groups) == [0, 1]


def test_only_the_scored_evaluations_play_more_episodes(monkeypatch):
    trainer = trainer_for(tiny_config(steps=1000, test_interval=100, final_test_factor=4))
    counts, test = [], trainer.player.test
    monkeypatch.setattr(
        trainer.player, "test", lambda seeds, keep: counts.append(len(seeds)) or test(seeds, keep)
    )
    while not trainer.finished:
        trainer.advance()
    assert counts == [3] * 9 + [12] * 2

from pathlib import Path

import pytest
import yaml

from emix.errors import EmixError
from emix.study.collect import collect
from emix.study.manifest import planned_manifest
from emix.study.session import Session
from emix.tables.manifest import read_manifest
from tests.study.support import document, finish, part


def session(*parts, config=None, **keys):
    Path("params.yaml").write_text(yaml.safe_dump(document(*parts, **keys)))
    return Session(config or {})


def test_misspelt_config_key_is_refused():
    with pytest.raises(EmixError, match="Did you mean 'study'"):
        session(part(), config={"stduy": "mine"})


def test_missing_game_is_refused_only_if_a_run_needs_it(monkeypatch, tmp_path):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    on_game = session(part(tasks=["3m"]), backend="sc2")
    with pytest.raises(EmixError, match="StarCraft II is not installed"):
        on_game.require_game(use_conda=True)
    finish(on_game.plan.runs[0])
    Session({}).require_game(use_conda=True)


def test_buffer_that_cannot_fit_is_refused():
    huge = session(part(tasks=["8m"], steps=10**9, set={"buffer_size": 10**8}))
    with pytest.raises(EmixError, match=r"qmix on 8m, seed 1: .* GB"):
        huge.require_machine()


def test_resources_grow_with_the_task_and_with_each_retry():
    study = session(part(tasks=["3m", "10m_vs_11m"]), protocol="paper")
    small, large = study.plan.runs
    assert study.minutes(small, 1) < study.minutes(large, 1) < study.minutes(large, 2)
    assert study.memory_mb(small, 1, True) < study.memory_mb(large, 1, True) < study.memory_mb(large, 2, True)


def test_triggers_change_only_with_what_they_stand_for():
    def files(*parts):
        study = session(*parts)
        study.write_triggers()
        return study.plan_file.stat().st_ino, study.fidelity_file.stat().st_ino  # a rewrite is a new file

    first = files(part())
    assert files(part()) == first
    plan_file, fidelity_file = files(part(seeds=[1, 2]))
    assert plan_file != first[0] and fidelity_file == first[1]


def test_a_later_call_does_not_change_the_plan_of_a_running_one():
    running = session(part(seeds=[1]))
    running.write_triggers()
    session(part(seeds=[2])).write_triggers()
    assert [run.seed for run in read_manifest(running.own_plan_file).runs] == [1]


def test_a_damaged_run_is_not_replayed_and_fails_the_call():
    damaged, whole = session(part(["baselines.vdn:VDN", "qmix"], seeds=[1, 2])).plan.runs[2:]
    finish(damaged).done_file.write_text("{")
    finish(whole)
    study = Session({})
    assert [run.folder for run in study.replayed().values()] == [whole.folder]
    collect(planned_manifest(study.plan), study.manifest_file.parent)
    (reason,) = study.unusable_runs()
    assert f"Delete {damaged.folder}" in reason


def test_the_largest_of_the_papers_maps_is_not_refused_on_a_small_machine(monkeypatch):
    for module in ("emix.training.memory", "emix.study.session"):
        monkeypatch.setattr(f"{module}.memory_present", lambda: 2_500_000_000)
    study = session(part(["smirl_qmix"], tasks=["10m_vs_11m"]), protocol="paper")
    study.require_machine()
    assert study.memory_mb(study.plan.runs[0], 1, False) == 2_500_000_000 >> 20

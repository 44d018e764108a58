"""Importing the folders that `emix train` writes."""

import pytest

from emix.results.changes import SWITCHES
from emix.results.grouping import group_runs
from emix.results.importing.logged_run import Hints
from emix.results.importing.logs import import_logs
from emix.training.config import PROTOCOLS, resolve_run
from tests.study.support import PREY, finish, part, plan


@pytest.fixture
def imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda: group_runs(import_logs([tmp_path], Hints())[0])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("algorithm", SWITCHES)
def test_the_switches_are_the_algorithms_own(algorithm, protocol):
    assert (
        SWITCHES[algorithm].items()
        <= resolve_run(algorithm, PREY, seed=1, protocol=protocol).settings.items()
    )


@pytest.mark.parametrize(("settings", "changes"), [({"beta": 0}, {"beta": "0"}), ({"lr": 0.1}, {})])
def test_an_ablation_does_not_pass_for_emix(imported, settings, changes):
    finish(plan(part(["emix"], set=settings)).runs[0])
    assert [(group.base, group.changes) for group in imported()] == [("emix", changes)]


def test_an_unfinished_seed_stays_with_the_finished_ones(imported):
    folders = [finish(run) for run in plan(part(seeds=[1, 2, 3])).runs]
    folders[2].done_file.unlink()
    assert [(len(g.runs), len(g.absent), g.scope.version) for g in imported()] == [(2, 1, "")]


@pytest.mark.parametrize("kept", [1, 3, 4])
def test_a_finished_run_whose_metrics_are_cut_at_a_lines_end_is_named(tmp_path, monkeypatch, kept):
    monkeypatch.chdir(tmp_path)
    cut, whole = map(finish, plan(part(seeds=[1, 2], steps=100)).runs)
    cut.write_metrics(
        [(step, metric, 1) for step in (0, 100) for metric in ("test/return", "test/win_rate")][: kept - 1]
    )
    table, notes = import_logs([tmp_path], Hints())
    assert set(table["seed"]) == {2} and f"{cut.metrics_file} is damaged" in notes[0] and whole.done()

"""Which run a study replays."""

from pathlib import Path

import pytest

from emix import EmixError
from emix.files import write_text
from emix.runs.folder import RunFolder
from emix.study.collect import collect
from emix.study.publication import publish
from emix.study.replays import best_policy
from emix.training.run import train
from tests.study.support import PREY, finish, part, plan
from tests.training.support import TINY

STUDY = Path("results/studies/mine")


def test_it_is_the_median_seed_of_the_best_algorithm_that_has_weights():
    study = plan(part(["coma", "vdn", "qmix"], seeds=[1, 2, 3]))
    for run, score in zip(study.runs, [0, 0, 0, 9, 4, 5, 1, 2, 3], strict=True):
        finish(run, score).weights_file.touch()
    collect(study, STUDY)
    assert best_policy(STUDY, PREY)[:2] == (study.runs[5].folder, "VDN")
    for run in study.runs[3:6]:
        RunFolder(run.folder).weights_file.unlink()
    folder, name, why = best_policy(STUDY, PREY)
    assert (folder, name) == (study.runs[7].folder, "QMIX") and "whose weights are here" in why
    for task, cause in ((None, "Add --task"), ("3m", "Unknown task")):
        with pytest.raises(EmixError, match=cause):
            best_policy(STUDY, task)


def test_a_seed_that_is_not_the_median_says_so():
    study = plan(part(seeds=[1, 2, 3]))
    folders = [finish(run, run.config.seed) for run in study.runs]
    folders[0].weights_file.touch()
    collect(study, STUDY)
    assert "whose weights are here" in best_policy(STUDY, PREY)[2]


@pytest.mark.parametrize(("with_weights", "published"), [(0, "first"), (1, "second")])
def test_a_published_replay_gives_way_only_to_one_of_the_best_algorithm(with_weights, published):
    study, replay = plan(part(["coma", "vdn"])), Path("replays", f"{PREY}.html")
    folders = [finish(run, score) for score, run in enumerate(study.runs)]
    folders[with_weights].weights_file.touch()
    collect(study, STUDY)
    for text in ("first", "second"):
        write_text(STUDY / replay, text)
        publish(STUDY, Path("out"))
    assert ("out" / replay).read_text() == published


def test_the_empty_page_of_a_task_without_a_policy_is_not_published():
    study = plan(part(["vdn"]))
    finish(study.runs[0], 1)
    collect(study, STUDY)
    write_text(STUDY / "replays" / f"{PREY}.html", "")
    publish(STUDY, Path("out"))
    assert not list(Path("out").rglob("*.html"))


def test_a_run_that_never_learned_is_still_replayed_so_that_the_report_is_not_held_up(emix_command):
    study = plan(part(["vdn"], set=TINY | {"steps": 50, "batch_size": 32, "buffer_size": 32}))
    train(study.runs[0].config, RunFolder(study.runs[0].folder))
    collect(study, STUDY)
    assert emix_command("replay", STUDY, "--task", PREY, "--episodes", 1)[0] == 0
    page = Path("replay.html").read_text()
    assert f"<h1>VDN on {PREY}" in page and "never made an update" in page

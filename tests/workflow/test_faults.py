"""Failures, kills and edits, on studies of one or two runs."""

import json
import os
import re
import signal
import time
from contextlib import chdir
from hashlib import md5

import pytest

from emix.envs.grid import predator_prey, stag_hunt
from emix.runs.evaluations import write_evaluation
from emix.runs.folder import RunFolder
from emix.study.plan import plan_study
from emix.training.run import train
from tests.study.support import PREY, document, finish, part
from tests.workflow.support import Folder, trained

pytestmark = pytest.mark.slow
TINY = {"steps": 2400, "set": {"test_interval": 1200, "test_episodes": 4, "batch_size": 4}}
MY_ALGORITHM = """
import time
from pathlib import Path

from baselines.vdn import VDN


class Mine(VDN):
    version = 1

    def update(self, *arguments):
        if Path("slowly").exists():
            time.sleep(0.5)
        return super().update(*arguments)
"""
MEETING = """
onstart:
    import time
    Path(STUDY).touch()
    while not Path("other" if STUDY == "mine" else "go").exists():
        time.sleep(0.1)
"""


def with_my_algorithm(tmp_path, params):
    folder = Folder.new(tmp_path / "study", params)
    (folder.path / "mine.py").write_text(MY_ALGORITHM)
    return folder


def test_a_paused_study_is_published_by_the_commands_that_the_refusal_names(tmp_path):
    keys = TINY | {"conditions": ["messy"], "condition_episodes": 4}
    folder = Folder.new(tmp_path / "study", document(part(["qmix", "vdn"]), **keys))
    with chdir(folder.path):
        first = plan_study().runs[0]
        train(first.config, RunFolder(first.folder))
    folder.run("emix", "collect")
    for command in re.findall("`(.*?)`", folder.run("emix", "publish", fails=True)):
        folder.run(*command.split())
    assert "holds 1 of the study's 2 runs" in folder.run("emix", "publish")


def test_a_diverged_run_is_a_result_and_a_new_condition_retrains_nothing(tmp_path):
    variants = {"boom": {"base": "qmix", "set": {"lr": 1e30}}}
    keys = TINY | {"conditions": ["messy"], "condition_episodes": 4}
    folder = Folder.new(tmp_path / "study", document(part(["boom", "qmix"]), variants=variants, **keys))
    output = folder.run("dvc", "repro")
    assert f"boom on {PREY}, seed 1 diverged" in output
    assert [run["status"] for run in folder.planned_runs("mine")] == ["diverged", "finished"]
    assert len(folder.read("results/archive/runs/*/*/*/failed.json")) == 1
    assert len(folder.read("results/archive/runs/*/*/*/conditions/*")) == 2
    assert all(folder.read("results/studies/mine/replays/*").values())

    folder.edit("params.yaml", "- messy", "- messy\n    - frozen_ally")
    assert folder.pending() == {"evaluate": 1, "collect": 1, "replay": 1, "report": 1}


def test_a_failed_run_fails_the_study_but_not_its_report_or_another_question(tmp_path):
    asked = {"algorithm": "vdn", "tasks": [PREY], "margin": 0, "max_seeds": 6}
    questions = {
        "held": asked | {"against": "broken:Mine", "tasks": ["stag_hunt"]},
        "free": asked | {"against": "iql", "condition": "messy"},
    }
    keys = {"steps": 200, "set": {"test_interval": 200, "test_episodes": 4, "batch_size": 1}, "seeds": 5}
    keys |= {"conditions": ["messy"], "condition_episodes": 4}
    folder = Folder.new(tmp_path / "study", document(questions=questions, **keys))
    (folder.path / "broken.py").write_text(MY_ALGORITHM.replace("return super()", "return None"))
    with chdir(folder.path):
        study = plan_study()
        for run in study.runs:
            if run.title != "broken:Mine on stag_hunt, seed 1":
                score = run.config.seed % 2 * 100.0
                finish(run, score, version=predator_prey.VERSION if run.task == PREY else stag_hunt.VERSION)
                write_evaluation(run.folder, study.conditions[1], {"test/return": score})

    output = folder.run("snakemake", "--cores", "1", fails=True)
    assert "broken:Mine on stag_hunt, seed 1 failed" in output
    free, held = json.loads((folder.path / "results/studies/mine/answers.json").read_text())
    assert (held["seeds"], free["seeds"]) == ([[5, 4]], [[6, 6]])
    assert b"broken:Mine" in folder.read("results/reports/mine/runs.html")["results/reports/mine/runs.html"]
    # The report that now exists must not hide the failure from the next call.
    assert folder.pending()["train"] == 1


def test_stopped_and_killed_study_resumes_to_the_same_bytes(tmp_path):
    folder = with_my_algorithm(tmp_path, document(part(["mine:Mine"]), **TINY | {"steps": 40_000}))
    (folder.path / "slowly").touch()

    process = folder.start("snakemake", "--cores", "1")
    folder.wait_for_step(process, 0)
    os.killpg(process.pid, signal.SIGINT)
    assert "The same command resumes" in process.communicate(timeout=300)[0]
    assert not (folder.path / "results/reports").exists()
    (progress,) = folder.read("results/runs/*/*/*/progress.json").values()
    saved = json.loads(progress)["step"]

    # DVC alone is told to stop. The output ends only when all that it started has ended too.
    process = folder.start("dvc", "repro", "train")
    folder.wait_for_step(process, saved)
    process.terminate()
    assert "The same command resumes" in process.communicate(timeout=300)[0]
    (run,) = folder.path.glob("results/runs/*/*/*")
    while RunFolder(run).is_running():
        time.sleep(0.1)
    assert RunFolder(run).done() is None
    saved = RunFolder(run).progress().step

    process = folder.start("dvc", "repro", "train")
    folder.wait_for_step(process, saved)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    (folder.path / "slowly").unlink()
    folder.run("dvc", "repro", "train")
    (log,) = folder.read("results/logs/*/*/*.log").values()
    assert f"Resuming from step {saved:,}".encode() in log
    assert "byte for byte" in folder.run("emix", "verify", run, "--trust")


def test_dvc_follows_a_users_file_and_the_choice_of_study(tmp_path):
    params = document(part(["vdn", "mine:Mine"]), **TINY)
    params["studies"]["more"] = document(part(["vdn"], seeds=[1, 2]), **TINY)["studies"]["mine"]
    folder = with_my_algorithm(tmp_path, params)
    folder.run("dvc", "config", "cache.type", "hardlink")
    assert len(trained(folder.run("dvc", "repro", "train"))) == 2

    folder.edit("mine.py", "version = 1", "version = 22")
    assert trained(folder.run("dvc", "repro", "train")) == [f"mine:Mine on {PREY}, seed 1"]

    folder.edit("params.yaml", "study: mine", "study: more")
    assert trained(folder.run("dvc", "repro", "train")) == [f"vdn on {PREY}, seed 2"]
    assert "results/reports/more" in folder.run("dvc", "stage", "list")

    # No file that DVC had stored was written in place, through its link.
    for path in folder.path.glob(".dvc/cache/files/md5/*/*"):
        assert md5(path.read_bytes()).hexdigest() == path.parent.name + path.stem

    assert "Deleted 1 run" in folder.run("emix", "prune", "--delete")
    assert len(folder.read("results/runs/*/*/*/done.json")) == 3


def test_two_studies_at_once_train_a_shared_run_once(tmp_path):
    params = document(part(["vdn", "iql"]), **TINY)
    params["studies"]["other"] = document(part(["iql", "vdn"]), **TINY)["studies"]["mine"]
    folder = Folder.new(tmp_path / "study", params)
    # Both plan first. Then one trains the runs, and only then does the other start its jobs for them.
    with (folder.path / "Snakefile").open("a") as snakefile:
        snakefile.write(MEETING)
    processes = [
        folder.start("snakemake", "runs", "--cores", "1", "--config", f"study={name}")
        for name in params["studies"]
    ]
    first = processes[0].communicate()[0]
    made = {path: path.stat().st_ino for path in folder.path.glob("results/runs/*/*/*/[dw]*")}
    (folder.path / "go").touch()
    second = processes[1].communicate()[0]
    assert [process.returncode for process in processes] == [0, 0], first + second
    assert len(trained(second)) == 2 and len(made) == 4
    assert {path: path.stat().st_ino for path in made} == made


def test_a_question_adds_seeds_through_a_kill_and_dvc_can_be_held_to_one_core(tmp_path):
    questions = {"mine": {"algorithm": "vdn", "against": "iql", "tasks": [PREY], "margin": 0, "max_seeds": 6}}
    settings = {"steps": 200, "set": {"test_interval": 200, "test_episodes": 4, "batch_size": 2}}
    folder = Folder.new(tmp_path / "study", document(seeds=5, questions=questions, **settings))
    with chdir(folder.path):
        for run in plan_study().runs[1:]:
            finish(run, score=run.config.seed % 2 * 100.0, version=predator_prey.VERSION)

    process = folder.start("snakemake", "--cores", "2", "runs")
    next(line for line in process.stdout if "seed 6" in line)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    folder.env["EMIX_CORES"] = "1"
    output = folder.run("dvc", "repro")
    assert trained(output) == [f"{name} on {PREY}, seed 6" for name in ("iql", "vdn")]
    assert "Provided cores: 1" in output and "Question mine, at 6 seeds: " in output
    (answer,) = json.loads((folder.path / "results/studies/mine/answers.json").read_text())
    assert (answer["answer"], answer["runs"]) == ("undecided", 12)
    assert folder.pending() == {}


def test_a_round_does_not_wait_for_later_parts_and_no_outdated_answer_is_shown(tmp_path):
    fixed = {"algorithm": "vdn", "against": "iql", "tasks": [PREY], "margin": 0}
    questions = {"growing": fixed | {"max_seeds": 6}, "fixed": fixed}
    settings = {"steps": 200, "set": {"test_interval": 200, "test_episodes": 4, "batch_size": 2}}
    parts = part(["vdn", "iql"], seeds=5), part(["qmix"], ["stag_hunt"], seeds=1)
    folder = Folder.new(tmp_path / "study", document(*parts, questions=questions, **settings))
    with chdir(folder.path):
        for run in plan_study().runs[1:10]:
            finish(run, score=run.config.seed % 2 * 100.0, version=predator_prey.VERSION)

    output = folder.run("snakemake", "--cores", "1", "runs")
    assert output.index("Asking whether the questions need") < output.index("Training qmix")
    meanwhile, _, at_the_end = output.rpartition("Study mine:")
    assert "Question growing, at " in meanwhile and "Question fixed" not in meanwhile
    assert "Question fixed: Whether VDN beats IQL is undecided: its lead is" in at_the_end


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (document(part(), part(["qmxi"])), "Did you mean 'qmix'?"),
        (document(part(), part(tasks=["3m"], backend="sc2")), "StarCraft II is not installed"),
    ],
)
def test_bad_study_starts_no_job(tmp_path, params, message):
    folder = Folder.new(tmp_path / "study", params)
    folder.env["SC2PATH"] = str(tmp_path)
    output = folder.run("snakemake", "--cores", "1", fails=True)
    assert message in output and "Traceback" not in output
    assert not (folder.path / "results").exists()

"""`emix restore`, and the policies that a publication ships."""

import json
import random
import shutil
from contextlib import chdir, suppress
from pathlib import Path

import pandas as pd
import pytest
import yaml

import emix
from emix import EmixError
from emix.results.manifest import read_manifest
from emix.runs.folder import RunFolder
from emix.runs.reader import state_of
from emix.runs.record import Failure
from emix.schema import write_record
from emix.study.collect import collect
from emix.study.plan import plan_study
from emix.study.publication import publish
from emix.study.restore import restore
from emix.study.workflow.call import Call
from emix.training.run import train
from tests.results.made_up import read_table, write_table
from tests.study.support import PREY, document, finish, part, plan
from tests.study.test_questions import BOTH, TUNE, asking, noisy, pursue
from tests.training.support import TINY, spoil

STUDY, OUT = Path("results/studies/mine"), Path("published/mine")
SETTINGS = {key: value for key, value in TINY.items() if key != "steps"}
ASKED = {"q": {"algorithm": "vdn", "against": "qmix"}}


def write_params(algorithms=BOTH, seeds=3):
    study = document(part(algorithms, set=SETTINGS), seeds=seeds, steps=600, questions=ASKED)
    Path("params.yaml").write_text(yaml.safe_dump(study))
    return plan_study(None)


def collected(study):
    return collect(study, STUDY)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A project that has trained its study and published it, with policies."""
    with chdir(tmp_path_factory.mktemp("origin")):
        study = write_params()
        for run in study.runs:
            train(run.config, RunFolder(run.folder))
        collected(study)
        publish(STUDY, OUT, "q")
        return Path.cwd()


@pytest.fixture
def study(origin):
    """The same study elsewhere, with nothing but its publication."""
    shutil.copytree(origin / OUT, OUT)
    return write_params()


def without_weights(study):
    return next(run.folder for run in study.runs if not RunFolder(run.folder).weights_file.exists())


def test_a_restored_study_is_published_again_byte_for_byte(emix_command, origin, study):
    assert emix_command("restore", OUT) == (0, "Restored 6 runs of the study mine.\n")
    for run in study.runs:
        for name in ("config.json", "metrics.csv", "done.json"):
            assert (run.folder / name).read_bytes() == (origin / run.folder / name).read_bytes()
    collected(study)
    publish(STUDY, Path("again"), "q")
    assert files_in("again").keys() == files_in(OUT).keys()
    assert [str(name) for name, data in files_in("again").items() if data != (OUT / name).read_bytes()] == [
        "manifest.json"  # which names its own folder
    ]
    assert read_manifest(Path("again")).runs == read_manifest(OUT).runs


def test_only_a_new_algorithm_is_left_to_train(emix_command, study):
    write_params([*BOTH, "iql"], seeds=2)
    offer = "`emix restore published/mine --study mine` would spare the training of 4 runs."
    assert offer in emix_command("plan")[1]
    assert "Not in the study: 2 published runs" in emix_command("restore", OUT, "--study=mine")[1]
    said = emix_command("plan")[1]
    assert "To train: 2 runs" in said and "emix restore" not in said


def test_a_run_begun_here_is_left_as_it_is(emix_command, study):
    finish(study.runs[0], score=123)
    write_record(RunFolder(study.runs[1].folder).config_file, study.runs[1].config)
    before = [files_in(run.folder) for run in study.runs[:2]]
    assert "since already here: 2 runs" in emix_command("restore", OUT)[1]
    assert [files_in(run.folder) for run in study.runs[:2]] == before


def test_a_restored_run_without_weights_says_so_and_can_be_verified(emix_command, study):
    restore(study, OUT)
    assert "does not ship its weights" in emix_command("evaluate", without_weights(study))[1]
    assert "Matches" in emix_command("verify", without_weights(study))[1]


def test_the_shipped_policy_is_the_median_seeds_and_plays(emix_command, origin, study):
    index = pd.read_csv(OUT / "policies/index.csv").set_index("folder")
    for group in emix.load_results(OUT).groups:
        seed = sorted(zip(group.scores, (run.seed for run in group.runs), strict=True))[1][1]
        assert len(set(group.scores)) == 3 and index.loc[f"{PREY}/{group.algorithm}", "seed"] == seed
        (run,) = [run for run in study.runs if (run.label, run.config.seed) == (group.algorithm, seed)]
        shipped = OUT / "policies" / PREY / group.algorithm
        assert RunFolder(shipped).weights_sha256() == RunFolder(origin / run.folder).weights_sha256()
        assert emix.load_policy(shipped).run[0] == run.config
    assert emix_command("replay", shipped, "--episodes=1")[0] == 0
    assert "has no metrics to compare with" in emix_command("verify", shipped)[1]


def test_policies_of_an_unknown_question_are_refused_before_anything_is_written(emix_command, study):
    restore(study, OUT)
    collected(study)
    status, said = emix_command("publish", "--policies=p", "--out=again")
    assert (status, "question" in said, Path("again").exists()) == (1, True, False)


def with_weights(runs):
    for run in runs:
        RunFolder(run.folder).weights_file.write_text(run.title)


def shipped_titles():
    """Return what `with_weights` wrote, for each policy that the index lists."""
    places = pd.read_csv(OUT / "policies/index.csv")["folder"]
    return sorted(RunFolder(OUT / "policies" / place).weights_file.read_text() for place in places)


def test_after_a_search_the_policies_are_those_of_the_chosen_settings():
    def score(run):
        return run.config.seed % 900 + 10 * (run.base == "vdn" and run.config.settings["lr"] == 0.001)

    study = asking(tasks=[PREY], tune=TUNE)
    with_weights(pursue(study, score)[0])
    publish(Path("out"), OUT, "q")
    assert shipped_titles() == [f"qmix on {PREY}, seed 3", f"vdn_lr_0.001 on {PREY}, seed 3"]


def test_policies_are_shipped_for_a_pettingzoo_task():
    study = asking(part(BOTH, ["pettingzoo:tests.zoo.relay"], set={"task.episode_limit": 3}), seeds=2)
    for run in study.runs:
        finish(run, run.config.seed, version="pettingzoo-1")
    with_weights(study.runs)
    collected(study)
    publish(STUDY, OUT, "q")
    assert shipped_titles() == ["qmix on relay, seed 1", "vdn on relay, seed 1"]


def test_the_index_still_lists_the_policies_of_an_earlier_question():
    study = plan(part([*BOTH, "iql"]), questions=ASKED | {"r": {"algorithm": "iql", "against": "qmix"}})
    for run in study.runs:
        finish(run)
    collected(study)
    with pytest.raises(EmixError, match="No run of the question q has its weights"):
        publish(STUDY, OUT, "q")
    assert not OUT.exists()
    with_weights(study.runs)
    for question in ("q", "r"):
        publish(STUDY, OUT, question)
    assert shipped_titles() == [f"{name} on {PREY}, seed 1" for name in ("iql", "qmix", "vdn")]


def test_a_question_carries_on_to_the_same_answer():
    study = asking(part(BOTH), max_seeds=25, margin=0.5)
    runs, answer = pursue(study, noisy(1))
    assert len(runs) > 20
    shutil.rmtree(runs[-1].folder)
    collected(study)
    publish(STUDY, OUT)
    shutil.rmtree("results")
    assert restore(study, OUT)[0] == {"restored": len(runs) - 1}
    assert pursue(study, noisy(1)) == (runs, answer)


def test_a_diverged_run_stays_diverged_and_is_not_trained_again():
    Path("params.yaml").write_text(yaml.safe_dump(document(part(seeds=3))))
    study = plan_study()
    finish(study.runs[0])
    for run, status in zip(study.runs[1:], ["diverged", "failed"], strict=True):
        write_record(RunFolder(run.folder).failure_file, Failure(status=status, reason="At step 9."))
    collected(study)
    publish(STUDY, OUT)
    shutil.rmtree("results")
    restore(study, OUT)
    assert [state_of(run.folder).stage for run in study.runs] == ["done", "diverged", "waiting"]
    call = Call({})
    assert call.to_train == [study.runs[2]]
    assert [Path(file).name for file in call.files_of(call.runs)[:2]] == ["done.json", "failed.json"]


def test_runs_with_other_settings_are_not_taken(emix_command, study):
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("steps: 600", "steps: 700"))
    status, said = emix_command("restore", OUT)
    assert (status, "has no run of the study mine" in said, Path("results").exists()) == (1, True, False)
    assert f"vdn on {PREY} is not as published: steps was 600, is now 700." in said


def test_a_project_without_the_published_study_is_told_to_name_its_own(emix_command, study):
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("mine", "other"))
    assert "with --study" in emix_command("restore", OUT)[1]
    assert "Restored 6 runs of the study other" in emix_command("restore", OUT, "--study=other")[1]


def test_a_folder_that_is_no_publication_is_refused(emix_command, study):
    assert "is not a published study" in emix_command("restore", "published")[1]


def test_a_table_that_is_cut_short_changes_no_file(study):
    for run in study.runs:
        write_record(RunFolder(run.folder).failure_file, Failure(reason="its job was refused"))
    before = files_in("results")
    table = read_table(OUT / "results.csv.gz")
    write_table(table[table.step < 600], OUT / "results.csv.gz")
    with pytest.raises(EmixError, match=r"results\.csv\.gz does not hold the whole of vdn"):
        restore(study, OUT)
    assert files_in("results") == before


def test_a_spoilt_publication_is_restored_or_refused_with_a_message(origin, study):
    rng, restored = random.Random(0), 0
    for _ in range(30):
        shutil.rmtree("results", ignore_errors=True)
        shutil.copytree(origin / OUT, OUT, dirs_exist_ok=True)
        file = OUT / rng.choice(["manifest.json", "provenance.json"])
        data = json.loads(file.read_text())
        spoil(data, rng)
        file.write_text(json.dumps(data))
        with suppress(EmixError):
            restored += restore(study, OUT)[0]["restored"] > 0
    assert 3 < restored < 30

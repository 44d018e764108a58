"""`emix publish`, and `emix verify` on what it wrote."""

import json
import random
import re
import shlex
import shutil
from contextlib import chdir, suppress
from pathlib import Path

import pandas as pd
import pytest
import yaml

from emix import EmixError, load_results
from emix.files import write_text
from emix.reporting.pages.runs import inventory
from emix.results.manifest import read_manifest
from emix.runs.folder import RunFolder
from emix.runs.record import Failure
from emix.schema import write_record
from emix.study.collect import collect
from emix.study.plan import plan_study
from emix.study.publication import publish, read_provenance
from emix.study.published_run import published_run
from emix.training.run import train
from tests.results.made_up import read_table, write_table
from tests.study.support import PREY, document, finish, part, plan
from tests.training.support import TINY, spoil

STUDY, OUT = Path("results/studies/mine"), Path("published/mine")
SAMPLE = Path(__file__).parents[1] / "formats" / "v1" / "publication"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    settings = {key: value for key, value in TINY.items() if key != "steps"}
    variants = {"bold": {"base": "emix", "set": {"beta": 0.5}}}
    with chdir(tmp_path_factory.mktemp("trained")):
        grid = part(["bold"], set=settings | {"task.lone_penalty": 0.1})
        study = plan(part(["qmix"], ["3m"], seeds=[1, 2], set=settings), grid, variants=variants, steps=600)
        for run in study.runs:
            train(run.config, RunFolder(run.folder))
        collect(study, STUDY)
        publish(STUDY, OUT)
        return OUT.resolve()


@pytest.fixture
def published(trained):
    return shutil.copytree(trained, OUT)


def collected(*seeds, finished=None):
    study = plan(part(seeds=list(seeds)))
    for run in study.runs[:finished]:
        finish(run)
    collect(study, STUDY)


@pytest.mark.parametrize("run", [("qmix", "3m", "--seed=2"), ("bold", PREY)])
def test_a_published_run_repeats_without_its_folder(emix_command, published, run):
    status, said = emix_command("verify", published, *run)
    assert (status, "Matches" in said, "(this seed)" in said) == (0, True, True)


def test_the_reports_short_command_gets_the_published_score(emix_command, published):
    (table,) = inventory(load_results(published))
    command, scored_seeds = table.data.set_index("Task").loc["3m", ["Command", "Scored seeds"]]
    assert (command, scored_seeds) == ("emix verify published/mine qmix 3m --seed 1", "1–2")
    status, said = emix_command(*shlex.split(command)[1:])
    assert status == 0 and re.search(r"\): (\S+)\. Published: \1 \(this seed\)", said) and "Matches" in said


def test_a_run_that_differs_is_still_scored_beside_its_published_seeds(emix_command, published):
    table = read_table(published / "results.csv.gz")
    table.loc[(table.step == 300) & (table.metric == "test/return"), "value"] += 1
    write_table(table, published / "results.csv.gz")
    status, said = emix_command("verify", published, "qmix", "3m")
    assert (status, "first at step 300" in said, "Final test win rate" in said) == (1, True, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "with an algorithm and a task"),
        (("qmix",), "with an algorithm and a task"),
        (("qmx", "3m"), "Did you mean 'qmix'"),
        (("qmix", "8m"), "published task"),
        (("qmix", "3m", "--seed=3"), "published seed"),
        (("qmix", "3m", "--protocol=paper"), "published protocol"),
    ],
)
def test_asking_for_a_run_that_is_not_there_names_the_cause(emix_command, published, arguments, cause):
    status, said = emix_command("verify", published, *arguments)
    assert (status, cause in said) == (1, True)


def test_a_publication_cannot_make_us_import_a_module(emix_command, published):
    manifest = published / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"base": "qmix"', '"base": "planted:Thing"'))
    assert "--trust" in emix_command("verify", published, "qmix", "3m")[1]


def test_a_publication_is_compared_as_a_folder(emix_streams, published):
    rows = json.loads(emix_streams("compare", published, "--json")[1])
    assert [(row["algorithm"], row["n"]) for row in rows] == [("qmix", 2), ("bold", 1)]


def test_an_unfinished_study_is_published_as_such_and_can_grow(emix_command):
    collected(1, 2, finished=1)
    assert "holds 1 of the study's 2 runs" in emix_command("publish", "mine")[1]
    assert "published as missing" in emix_command("verify", OUT, "qmix", PREY, "--seed=2")[1]
    collected(1, 2)
    assert "holds 2 of the study's 2 runs" in emix_command("publish", "mine")[1]
    assert json.loads((OUT / "answers.json").read_text()) == [] and not (OUT / "verdicts.csv").exists()


def test_a_study_of_emix_is_published_with_every_verdict(published):
    verdicts = pd.read_csv(published / "verdicts.csv").set_index("claim")["verdict"]
    assert verdicts["EMIX wins more often than QMIX"] == "not tested"
    assert verdicts["The energy operator is a contraction"] == "contradicted"


def test_no_published_run_is_ever_overwritten_by_a_study_that_lacks_it():
    collected(1, 2)
    publish(STUDY, OUT)
    collected(1, 3)
    with pytest.raises(EmixError, match=r"lacks or has changed: 1\. .*seed 2.* is left out here"):
        publish(STUDY, OUT)
    assert set(read_table(OUT / "results.csv.gz")["seed"]) == {1, 2}


def test_a_published_divergence_cannot_vanish():
    study = plan(part(), part(["vdn"]))
    finish(study.runs[0])
    write_record(
        RunFolder(study.runs[1].folder).failure_file, Failure(status="diverged", reason="It is nan.")
    )
    collect(study, STUDY)
    publish(STUDY, OUT)
    publish(STUDY, OUT)
    collect(plan(part()), STUDY)
    with pytest.raises(EmixError, match=r"vdn .* diverged there, and is left out here"):
        publish(STUDY, OUT)
    finish(study.runs[1])
    collect(study, STUDY)
    with pytest.raises(EmixError, match="diverged there, and is finished here"):
        publish(STUDY, OUT)


def test_published_numbers_cannot_change():
    collected(1, 2)
    publish(STUDY, OUT)
    study = plan(part(seeds=2))
    finish(study.runs[1], score=9.0)
    collect(study, STUDY)
    with pytest.raises(EmixError, match=r"seed 2.* has other numbers here"):
        publish(STUDY, OUT)


@pytest.mark.parametrize(
    ("edited", "cause"),
    [
        (document(part(seeds=3)), "only params.yaml has qmix"),
        (document(part(seeds=2, set={"lr": 0.1})), "only the results have qmix"),
        (document(part(seeds=2), description="New"), "their descriptions differ"),
    ],
)
def test_a_study_that_was_edited_since_it_was_collected_is_not_published(emix_command, edited, cause):
    collected(1, 2)
    Path("params.yaml").write_text(yaml.safe_dump(edited))
    status, said = emix_command("publish")
    assert status == 1 and cause in said and not OUT.exists()
    Path("params.yaml").write_text(yaml.safe_dump(document(part(seeds=2))))
    assert emix_command("publish")[0] == 0


@pytest.mark.parametrize(("out", "cause"), [("results", "other files"), (STUDY, "a folder of its own")])
def test_a_folder_in_use_is_refused(out, cause):
    collected(1)
    with pytest.raises(EmixError, match=cause):
        publish(STUDY, Path(out))


def test_a_folder_with_only_its_readme_takes_the_publication():
    collected(1)
    write_text(OUT / "README.md", "The plan")
    publish(STUDY, OUT)
    assert (OUT / "README.md").read_text() == "The plan" and len(read_manifest(OUT).runs) == 1


def test_a_publication_holds_no_path_of_the_machine(tmp_path_factory):
    collected(1)
    for out, shown in ((OUT.absolute(), OUT), (tmp_path_factory.mktemp("elsewhere") / "mine", "mine")):
        publish(STUDY, out)
        assert read_manifest(out).command.startswith(f"emix report {shown} ")


def test_a_run_is_not_published_before_its_conditions(emix_command):
    Path("params.yaml").write_text(yaml.safe_dump(document(part(), conditions=["random_actions"])))
    study = plan_study()
    finish(study.runs[0]).weights_file.touch()
    collect(study, STUDY)
    status, said = emix_command("publish")
    assert (status, "Still to be evaluated" in said, OUT.exists()) == (1, True, False)


def test_there_must_be_something_to_publish(emix_command):
    assert "has no results yet" in emix_command("publish", "mine")[1]
    collected(1, finished=0)
    assert "No run of mine had finished" in emix_command("publish", "mine")[1]
    assert not OUT.exists()


def test_format_1_still_opens_whole():
    original, seeds = published_run(SAMPLE, "bold", PREY, 1, None)
    assert (original.config.algorithm, original.config.settings["beta"]) == ("emix", 0.5)
    assert (original.rows[-1][0], len(original.weights_sha256), len(seeds.runs)) == (600, 64, 1)
    assert len(read_provenance(SAMPLE).runs) == 3


def test_format_2_opens_whole_and_is_stored_again_as_it_was():
    sample = SAMPLE.parents[1] / "v5" / "publication"
    original, _ = published_run(sample, "bold", PREY, 1, None)
    assert (original.config.settings["beta"], original.done.versions["torch"][:4]) == (0.5, "2.13")
    for name, record in (
        ("manifest.json", read_manifest(sample)),
        ("provenance.json", read_provenance(sample)),
    ):
        write_record(Path(name), record)
        assert Path(name).read_text() == (sample / name).read_text()


def test_seeds_store_their_settings_once(published):
    first, second, other = json.loads((published / "manifest.json").read_text())["runs"]
    assert first["settings"] == second["settings"] != other["settings"]
    assert [run.settings.get("beta") for run in read_manifest(published).runs] == [None, None, 0.5]


def test_a_spoilt_publication_is_opened_or_refused_with_a_message():
    rng, opened = random.Random(0), 0
    for _ in range(60):
        shutil.copytree(SAMPLE, OUT, dirs_exist_ok=True)
        file = OUT / rng.choice(["manifest.json", "provenance.json"])
        data = json.loads(file.read_text())
        spoil(data, rng)
        file.write_text(json.dumps(data))
        with suppress(EmixError):
            published_run(OUT, "qmix", "3m", 1, None)
            opened += 1
    assert 5 < opened < 55

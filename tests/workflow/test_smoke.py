"""The smoke study, trained once, and what Snakemake and DVC make of it afterwards."""

import shutil
import zipfile
from pathlib import Path

import pytest

from emix.built_in import BUILT_IN
from tests.results.made_up import read_table
from tests.workflow.support import ROOT, Folder, trained

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = Folder.new(tmp_path_factory.mktemp("smoke") / "a study")
    folder.edit("params.yaml", "\nstudy: quick", "\nstudy: smoke")
    folder.output = folder.run("snakemake", "--cores", "2")
    return folder


@pytest.fixture
def checkout(smoke, tmp_path):
    """The finished study beside its own copy of the code, which a test may edit."""
    path = tmp_path / "checkout"
    shutil.copytree(smoke.path, path)
    for name in ("emix", "baselines", "reports", "workflow"):
        shutil.copytree(ROOT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
    return Folder(path)


def test_every_run_reaches_the_table_and_the_reports(smoke):
    runs = smoke.planned_runs("smoke")
    assert {run["status"] for run in runs} == {"finished"}
    assert len(trained(smoke.output)) == len(runs)
    assert "of training left" in smoke.output

    table = read_table(smoke.path / "results/studies/smoke/results.csv.gz")
    assert set(table.algorithm) >= set(BUILT_IN)
    assert len(table[["protocol", "task", "algorithm", "seed"]].drop_duplicates()) == len(runs)
    pages = {path.stem for path in (smoke.path / "results/reports/smoke").glob("*.html")}
    assert pages == {path.stem for path in (ROOT / "reports").glob("*.py")}
    replays = {path.stem for path in (smoke.path / "results/studies/smoke/replays").iterdir()}
    assert replays == {run["task"] for run in runs}


def test_a_job_gives_what_the_same_command_gives_alone(smoke, tmp_path):
    run = next(run for run in smoke.planned_runs("smoke") if run["algorithm"] == "emix")
    settings = [word for key, value in run["settings"].items() for word in ("--set", f"{key}={value}")]
    smoke.run("emix", "train", "emix", run["task"], "--seed", str(run["seed"]), *settings, "--out", tmp_path)
    for name in ("metrics.csv", "weights.safetensors"):
        assert (tmp_path / name).read_bytes() == (smoke.path / run["folder"] / name).read_bytes()


def test_dvc_records_without_training_and_shows_the_results(smoke):
    assert smoke.run("dvc", "repro").count("Nothing to be done") == 2
    rows = smoke.run("dvc", "metrics", "show").splitlines()
    assert len(rows) > len(BUILT_IN) and max(map(len, rows)) < 120
    smoke.run("dvc", "plots", "show")
    assert "smirl_qmix" in (smoke.path / "dvc_plots/index.html").read_text()


def test_snakemakes_own_report_holds_the_results(smoke):
    smoke.run("snakemake", "--report", "report.zip")
    with zipfile.ZipFile(smoke.path / "report.zip") as report:
        names = {Path(name).name for name in report.namelist()}
    assert names >= {"index.html", "success.html", "answers.json", "results.csv.gz"}


def test_the_rules_pass_snakemakes_lint_and_a_dry_run_writes_nothing_of_ours(tmp_path):
    folder = Folder.new(tmp_path / "study")
    assert "good condition" in folder.run("snakemake", "--lint", "--config", "study=smoke")
    assert folder.pending("--config", "study=smoke")["report"] == 1
    assert not (folder.path / "results").exists() and not (folder.path / ".snakemake/emix").exists()


def test_only_what_a_change_affects_is_made_again(checkout):
    runs = checkout.planned_runs("smoke")
    assert checkout.pending() == {}

    notebook = checkout.path / "reports/success.py"
    notebook.write_text(notebook.read_text() + "\n# An edit.\n")
    assert checkout.pending() == {"report": 1}

    (checkout.path / "emix/results/grouping.py").write_text(
        (ROOT / "emix/results/grouping.py").read_text() + "# Edit\n"
    )
    assert set(checkout.pending()) >= {"collect", "report"} and "train" not in checkout.pending()

    checkout.edit("params.yaml", "seeds: [2]", "seeds: [2, 3]")
    assert checkout.pending()["train"] == 2
    checkout.edit("params.yaml", "target_mixers: 1", "target_mixers: 3")
    assert checkout.pending()["train"] == 3

    with (checkout.path / "baselines/coma.py").open("a") as code:
        code.write("\nAN_EDIT = 1\n")
    assert checkout.pending()["train"] == 3
    assert "since runs of coma were" in checkout.run("snakemake", "--dry-run", "--config", "study=smoke")
    checkout.edit("emix/built_in.py", 'coma:COMA",', 'coma:COMA", version=1000,')
    assert checkout.pending()["train"] == 3 + sum(run["base"] == "coma" for run in runs)


def test_the_paper_study_can_be_planned(smoke):
    assert smoke.pending("--config", "study=paper")["train"] > 6 * 12 * 5

"""published/survey can be carried on with today's emix, and the manual says what it shows."""

import json

import numpy as np
import pandas as pd
import pytest

from docs.blocks import BLOCK
from docs.survey.tables import PAGES, ROOT, SURVEY, filled, published_report
from emix.paper import published as paper
from emix.paper.variants import READINGS
from emix.results.conditions import curves_under
from emix.results.manifest import ANSWERS_NAME, read_manifest
from emix.runs.folder import RunFolder
from emix.study.plan import plan_study
from emix.study.publication import VERDICTS_NAME, read_provenance
from emix.study.sequential import SequentialStudy
from tests.results.made_up import read_table

RUN = ["protocol", "task", "algorithm", "seed"]


@pytest.fixture(scope="module")
def finished():
    runs = read_manifest(SURVEY).runs
    return {tuple(getattr(run, key) for key in RUN): run for run in runs if run.status == "finished"}


@pytest.fixture(scope="module")
def records():
    return read_provenance(SURVEY).runs


@pytest.fixture(scope="module")
def report():
    return published_report()


@pytest.fixture(scope="module")
def plan():
    """With the seeds that its main question has added: in their order, to both sides and all maps alike."""
    written = plan_study("survey", ROOT / "params.yaml")
    main = written.questions[0]
    count = len({run.seed for run in read_manifest(SURVEY).runs if run.algorithm == main.against})
    return written.with_runs(SequentialStudy(written).runs_of(0, main.sides, main.schedule.seeds[:count]))


def test_its_runs_and_questions_are_those_of_todays_study(report, plan):
    results = report.results
    assert {run.folder for run in results.runs} == {run.folder.as_posix() for run in plan.runs}
    assert (results.questions, tuple(results.manifests[0].conditions)) == (plan.questions, plan.conditions)


def test_no_run_was_begun_and_left_out():
    assert {run.status for run in read_manifest(SURVEY).runs} <= {"finished", "missing"}


def test_each_reading_and_rival_has_five_seeds_on_each_of_the_papers_maps(finished):
    algorithms = {*paper.ALGORITHMS, *READINGS}
    wanted = {("fast", t, a, seed) for t in paper.MAPS for a in algorithms for seed in range(1, 6)}
    assert len(wanted) == 12 * 8 * 5
    assert wanted - set(finished) == set()


def test_every_finished_run_was_played_under_its_conditions(report, plan):
    planned = {run.folder.as_posix(): run for run in plan.runs}
    finished = [run for run in report.results.runs if run.status == "finished"]
    due = [(run, condition) for run in finished for condition in plan.conditions_of(planned[run.folder])]
    assert due and [run.title for run, condition in due if not curves_under(run, condition.label)] == []


def test_every_task_has_a_replay(finished):
    assert {page.stem for page in (SURVEY / "replays").iterdir()} == {run.task for run in finished.values()}


def test_every_finished_run_is_evaluated_from_its_start_to_its_end(finished):
    table = read_table(SURVEY / "results.csv.gz")
    curves = dict(iter(table[table.metric == "test/return"].groupby(RUN, observed=True)))
    assert set(curves) == set(finished)
    for key, curve in curves.items():
        settings = finished[key].settings
        assert np.isfinite(curve.value).all(), key
        assert curve.step.max() >= settings["steps"], key
        assert np.diff([0, *curve.step]).max() < 2 * settings["test_interval"], key


def test_only_the_runs_that_met_a_fault_were_trained_at_a_later_commit(finished, records):
    assert set(records) == {run.folder for run in finished.values()}
    commits = [(run, records[run.folder].done.commit) for run in finished.values()]
    later = {(run.task, run.algorithm, run.seed): at for run, at in commits if at != "815c0015366d"}
    assert later == {("corridor", name, 3): "10b5347880a4" for name in ("vdn", "iql")}


def test_the_answers_are_those_of_the_table(report):
    published = json.loads((SURVEY / ANSWERS_NAME).read_text(encoding="utf-8"))
    for stored, computed in zip(published, report.answers, strict=True):
        keys = "against", "answer", "runs", "lead", "low", "high", "improvement", "p"
        assert [stored[key] for key in keys] == pytest.approx([getattr(computed, key) for key in keys])


@pytest.mark.parametrize("algorithm", ["emix", "qmix"])
@pytest.mark.parametrize("task", paper.MAPS)
def test_a_shipped_policy_has_the_weights_of_a_published_run(finished, records, task, algorithm):
    folder = RunFolder(SURVEY / "policies" / task / algorithm)
    run = finished["fast", task, algorithm, folder.config().seed]
    assert folder.weights_sha256() == records[run.folder].done.weights_sha256


def test_the_verdicts_are_those_of_the_table(report, tmp_path):
    report.results.verdicts().to_csv(tmp_path / VERDICTS_NAME, index=False)
    published, computed = (pd.read_csv(folder / VERDICTS_NAME) for folder in (SURVEY, tmp_path))
    pd.testing.assert_frame_equal(published, computed, obj="Run `python -m docs.survey`. The verdicts")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_figures_are_those_of_the_table(report, page):
    text = page.read_text(encoding="utf-8")
    emptied = BLOCK.sub(r"\1\3", text)
    assert emptied != text
    assert filled(emptied, report) == text, "Run `python -m docs.survey`."


def test_one_lead_has_one_interval(report):
    stored = report.answers[0]
    asked = report.results.ask("emix", "qmix", paper.MAPS, margin=3)
    verdicts = report.results.verdicts().query("reading == 'emix'").set_index("claim")
    for claim in ("EMIX wins more often than QMIX", "EMIX is at least level with QMIX"):
        ends = verdicts.loc[claim, ["low", "high"]].tolist()
        assert ends == pytest.approx([stored.low, stored.high]) == [asked.low, asked.high]


def test_it_is_small_enough_for_git():
    assert sum(path.stat().st_size for path in SURVEY.rglob("*") if path.is_file()) < 25_000_000

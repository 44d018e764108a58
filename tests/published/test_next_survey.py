"""published/next_survey can be carried on with today's emix."""

import pytest

from docs.survey.tables import ROOT
from emix import load_results
from emix.results.conditions import curves_under
from emix.study.plan import plan_study
from emix.study.publication import read_provenance

NEXT_SURVEY = ROOT / "published" / "next_survey"


@pytest.fixture(scope="module")
def results():
    return load_results(NEXT_SURVEY)


@pytest.fixture(scope="module")
def plan():
    return plan_study("survey", ROOT / "params.yaml")


def test_its_runs_and_questions_are_those_of_todays_study(results, plan):
    assert {run.folder for run in results.runs} == {run.folder.as_posix() for run in plan.runs}
    assert (results.questions, tuple(results.manifests[0].conditions)) == (plan.questions, plan.conditions)


def test_every_run_was_trained_at_one_commit():
    assert {record.done.commit for record in read_provenance(NEXT_SURVEY).runs.values()} == {"815c0015366d"}


def test_every_finished_run_was_played_under_its_conditions(results, plan):
    planned = {run.folder.as_posix(): run for run in plan.runs}
    finished = [run for run in results.runs if run.status == "finished"]
    due = [(run, condition) for run in finished for condition in plan.conditions_of(planned[run.folder])]
    assert due and [run.title for run, condition in due if not curves_under(run, condition.label)] == []

"""published/survey is whole, and the manual says what it shows."""

import json

import numpy as np
import pandas as pd
import pytest

from docs.blocks import BLOCK
from docs.survey.tables import PAGES, SURVEY, filled, published_report
from emix.envs.tasks import map_names
from emix.paper import published as paper
from emix.paper.pages.ablations import attribution
from emix.results.manifest import ANSWERS_NAME, read_manifest
from emix.runs.folder import RunFolder
from emix.study.publication import VERDICTS_NAME, read_provenance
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


def test_every_run_finished():
    runs = read_manifest(SURVEY).runs
    assert [run.folder for run in runs if run.status != "finished"] == []


def test_six_algorithms_have_five_seeds_on_each_of_smacs_maps(finished):
    wanted = {("fast", t, a, seed) for t in map_names() for a in paper.ALGORITHMS for seed in range(1, 6)}
    assert len(wanted) == 23 * 6 * 5
    assert wanted - set(finished) == set()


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


def test_every_run_was_trained_at_one_commit(finished, records):
    assert set(records) == {run.folder for run in finished.values()}
    assert {record.done.commit for record in records.values()} == {"fdb7ae5fa08e"}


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
    stored = next(each for each in report.answers if each.against == "qmix")
    asked = report.results.ask("emix", "qmix", paper.MAPS, margin=3)
    verdicts = report.results.verdicts().set_index("claim")
    for claim in ("EMIX wins more often than QMIX", "EMIX is at least level with QMIX"):
        ends = verdicts.loc[claim, ["low", "high"]].tolist()
        assert ends == pytest.approx([stored.low, stored.high]) == [asked.low, asked.high]


def test_no_p_uses_the_seeds_that_another_question_added(report):
    assert {answer.p_seeds for answer in (*report.answers, report.results.ask("qmix", "vdn"))} == {5}


def test_a_setting_that_varies_by_map_is_named_once(report):
    remarks = " ".join(report.results.ask("coma", "qmix", ["3m", "MMM"]).remarks)
    assert remarks.count("buffer_size") == 1
    assert "buffer_size (16 against 4000 or 2000)" in remarks


def test_the_split_of_the_lead_counts_the_seeds_of_all_three_sides(report):
    table = attribution([group for group in report.groups if group.task == "2s3z"])
    assert [row[table.header.index("Seeds")].text for row in table.rows] == ["5–40"]
    assert list(table.data.Seeds) == ["5–40"]


def test_it_is_small_enough_for_git():
    assert sum(path.stat().st_size for path in SURVEY.rglob("*") if path.is_file()) < 20_000_000

"""published/survey is whole, and the manual says what it shows."""

import numpy as np
import pandas as pd
import pytest

from docs.survey.tables import BLOCK, PAGES, SURVEY, filled, published_report
from emix.paper import published as paper
from emix.results.manifest import MANIFEST_NAME, read_manifest
from emix.results.reading import read_tables
from emix.study.publication import VERDICTS_NAME, read_provenance, verdicts_csv

RUN = ["protocol", "task", "algorithm", "seed"]


@pytest.fixture(scope="module")
def finished():
    runs = read_manifest(SURVEY / MANIFEST_NAME).runs
    return {tuple(getattr(run, key) for key in RUN): run for run in runs if run.status == "finished"}


@pytest.fixture(scope="module")
def report():
    return published_report()


def test_every_planned_run_is_finished():
    runs = read_manifest(SURVEY / MANIFEST_NAME).runs
    assert [run.folder for run in runs if run.status != "finished"] == []


def test_emix_and_qmix_have_five_seeds_under_the_papers_protocol(finished):
    wanted = {("paper", t, a, seed) for t in ("3m", "2s3z") for a in ("emix", "qmix") for seed in range(1, 6)}
    assert wanted - set(finished) == set()


def test_six_algorithms_have_five_seeds_on_each_of_the_papers_maps(finished):
    wanted = {("fast", t, a, seed) for t in paper.MAPS for a in paper.ALGORITHMS for seed in range(1, 6)}
    assert len(wanted) == 360
    assert wanted - set(finished) == set()


def test_every_finished_run_is_evaluated_from_its_start_to_its_end(finished):
    table = read_tables([SURVEY / "results.csv.gz"])
    curves = dict(iter(table[table.metric == "test/return"].groupby(RUN, observed=True)))
    assert set(curves) == set(finished)
    for key, curve in curves.items():
        settings = finished[key].settings
        assert np.isfinite(curve.value).all(), key
        assert curve.step.max() >= settings["steps"], key
        assert np.diff([0, *curve.step]).max() < 2 * settings["test_interval"], key


def test_every_run_was_trained_at_the_manifests_commit(finished):
    commit, records = read_manifest(SURVEY / MANIFEST_NAME).commit, read_provenance(SURVEY).runs
    assert set(records) == {run.folder for run in finished.values()}
    assert {record.done.commit for record in records.values()} == {commit}


def test_the_verdicts_are_those_of_the_table(report, tmp_path):
    (tmp_path / VERDICTS_NAME).write_text(verdicts_csv(report), encoding="utf-8")
    published, computed = (pd.read_csv(folder / VERDICTS_NAME) for folder in (SURVEY, tmp_path))
    pd.testing.assert_frame_equal(published, computed, obj="Run `python -m docs.survey`. The verdicts")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_figures_are_those_of_the_table(report, page):
    text = page.read_text(encoding="utf-8")
    emptied = BLOCK.sub(r"\1\3", text)
    assert emptied != text
    assert filled(emptied, report) == text, "Run `python -m docs.survey`."


def test_it_is_small_enough_for_git():
    assert sum(path.stat().st_size for path in SURVEY.rglob("*") if path.is_file()) < 10_000_000

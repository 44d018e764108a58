import numpy as np
import pandas as pd
import pytest

from emix.results.columns import COLUMNS
from emix.results.comparisons import compare, fairness_remarks
from emix.results.frames import mean_curves, run_scores
from emix.results.grouping import read_groups
from emix.results.groups import by_scope
from tests.results.made_up import NOISE, flat, groups_of, run_rows, write_study


def rising(algorithm, seed, last):
    steps = np.linspace(0, last, 3).astype(int)
    return run_rows("3m", algorithm, seed, {"test/win_rate": steps / 1000}, steps)


@pytest.mark.parametrize("column", ["backend", "protocol", "version"])
def test_other_sources_are_never_pooled_or_compared(column):
    here, there = {column: "a"}, {column: "b"}
    groups = groups_of(
        flat("3m", "qmix", [0.1], **here),
        flat("3m", "emix", [0.2], **here),
        flat("3m", "emix", [0.9], **there),
    )
    assert [group.scores.tolist() for group in groups] == [[0.2], [0.1], [0.9]]
    assert list(compare(groups, "qmix")) == [groups[0]]


def test_versions_split_maps_from_each_other_but_not_from_grid_tasks():
    first = flat("3m", "qmix", [0.1], version="battle-1")
    assert len(by_scope(groups_of(first, flat("stag_hunt", "qmix", [1], version="stag-1")))) == 1
    assert len(by_scope(groups_of(first, flat("zerg_5_vs_5", "qmix", [1], version="smacv2-1")))) == 1
    assert len(by_scope(groups_of(first, flat("8m", "qmix", [0.1], version="battle-2")))) == 2


def test_one_label_for_two_settings_is_kept_apart():
    other = run_rows("3m", "emix", 2, {"test/win_rate": 0.9}, changes="lr=1")
    assert [group.algorithm for group in groups_of(flat("3m", "emix", [0.1]), other)] == [
        "emix",
        "emix (emix lr=1)",
    ]


def test_runs_without_a_score_are_named_and_count_for_nothing():
    (group,) = groups_of(
        flat("3m", "qmix", [0.8, 0.6, np.nan]),
        run_rows("3m", "qmix", 4, {"test/win_rate": 0}, np.array([0, 10]), status="unfinished"),
        run_rows("3m", "qmix", 5, {"learn/loss": 1}),
    )
    assert (group.scores.tolist(), group.steps) == ([0.8, 0.6], 100_000)
    assert [(run.seed, run.status) for run in group.absent] == [
        (3, "diverged"),
        (4, "unfinished"),
        (5, "not evaluated"),
    ]


def test_seeds_are_scored_at_equal_steps():
    groups = groups_of(rising("qmix", 1, 400), rising("qmix", 2, 1000))
    assert groups[0].scores.tolist() == [0.4, 0.4]
    assert "step 400" in fairness_remarks(groups, {})[0]


def test_a_shorter_algorithm_is_tested_at_equal_steps_and_changes_no_other_score():
    groups = groups_of(rising("qmix", 1, 1000), rising("mine", 1, 400))
    comparisons = compare(groups, "qmix")
    assert [group.scores.item() for group in groups] == [1.0, 0.4]
    assert (comparisons[groups[1]].steps, comparisons[groups[1]].u) == (400, 0.5)
    assert "tested at step 400" in fairness_remarks(groups, comparisons)[0]


def test_the_order_of_rows_does_not_matter():
    table = pd.concat([rising("qmix", 1, 400), rising("qmix", 2, 1000), flat("stag_hunt", "iql", NOISE)])
    pd.testing.assert_frame_equal(
        mean_curves(groups_of(table)), mean_curves(groups_of(table.sample(frac=1, random_state=0)))
    )


def test_summaries():
    groups = groups_of(flat("3m", "qmix", [0.5, 1.0]))
    assert set(mean_curves(groups)["mean"]) == {0.75}
    assert run_scores(groups_of(pd.DataFrame(columns=COLUMNS))).empty


def test_holm_runs_over_the_tasks_of_one_algorithm():
    scores = {"emix": 0.9, "qmix": 0.5, "iql": 0.1}
    for tasks, findings in ((6, {"better", "worse"}), (7, {"untestable below 6 seeds"})):
        groups = groups_of(
            *(flat(f"map{i}", name, s + NOISE) for i in range(tasks) for name, s in scores.items())
        )
        comparisons = compare(groups, "qmix").values()
        assert {pair.finding for pair in comparisons} == findings
        assert [pair.p_holm for pair in comparisons] == pytest.approx([tasks * 2 / 252] * 2 * tasks)


def test_a_source_without_win_rates_is_scored_by_return_whatever_other_sources_log():
    groups = groups_of(
        flat("3m", "qmix", [0.5]), run_rows("3m", "qmix", 1, {"test/return": 12}, backend="sc2")
    )
    assert [(group.metric, group.scores.item()) for group in groups] == [
        ("test/return", 12),
        ("test/win_rate", 0.5),
    ]


def test_a_name_that_the_reader_respells_is_not_taken_for_a_missing_run(tmp_path):
    (group,), _ = read_groups([write_study(tmp_path, flat("3m", "Q-MIX", [0.5], protocol="Mine"))])
    assert (group.algorithm, len(group.runs), group.absent) == ("qmix", 1, [])


def test_a_task_without_a_finished_run_has_the_metric_of_its_kind(tmp_path):
    lost = [(task, "qmix", 1) for task in ("MMM", "terran_5_vs_5", "stag_hunt")]
    groups, _ = read_groups([write_study(tmp_path, flat("3m", "qmix", [0.5]), lost)])
    assert {group.task for group in groups if group.metric == "test/return"} == {"stag_hunt"}
    assert len(by_scope(groups)) == 1


def test_a_pettingzoo_task_is_not_credited_to_the_simulator():
    (group,) = groups_of(flat("spread", "qmix", [0.1], version="pettingzoo-0123"))
    assert group.scope.label.startswith("PettingZoo,")

"""`emix ask` and `emix.load_results`, on made-up tables."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import emix
from tests.results.made_up import NOISE, STEPS, flat, results_of, run_rows, write_study, write_table

MANY, SIDES = np.tile(NOISE, 20), ("mine", "qmix")


def two(lead, noise=NOISE, tasks=("3m",), level=0.5):
    return pd.concat(
        flat(task, name, level + x + noise) for task in tasks for name, x in (("mine", lead), ("qmix", 0))
    )


@pytest.mark.parametrize(
    ("table", "margin", "answer"),
    [
        (two(0.1, MANY), 2, "ahead"),
        (two(-0.1, MANY), 2, "behind"),
        (two(0, MANY), 5, "below_margin"),
        (two(0, MANY), 0.1, "undecided"),
        (two(0.1), 2, "undecided"),
        (two(0.4, NOISE[:1]), 2, "undecided"),
    ],
)
def test_each_answer(table, margin, answer):
    found = results_of(table).ask("mine", "QMIX", margin=margin)
    assert (found.answer, found.runs) == (answer, len(table) // len(STEPS))
    assert ("seeds" in "".join(found.remarks)) == (answer == "undecided")


def test_six_lucky_seeds_of_a_fragile_algorithm_show_ranks_and_no_lead():
    found = results_of(two(0.12, np.arange(6) / 500, level=0.84)).ask("mine", "qmix")
    assert (found.answer, found.improvement, found.p) == ("undecided", 1, pytest.approx(2 / 924))
    assert str(found).startswith(
        "mine's runs usually score higher than QMIX's (probability of improvement 1.00"
    )
    assert "by how much on average is still open" in str(found)


def test_the_seeds_that_it_asks_for_do_decide():
    noise = 5 * NOISE
    needed = results_of(two(0.1, noise)).ask("mine", "qmix").seeds_needed
    answers = [
        results_of(two(0.1, np.resize(noise, n))).ask("mine", "qmix").answer for n in (needed - 5, needed)
    ]
    assert answers == ["undecided", "ahead"]


def test_the_margin_the_order_of_paths_and_a_manifest_never_choose_the_runs(tmp_path):
    question = {"name": "q", "algorithm": "mine", "against": "qmix", "tasks": ["3m"], "margin": 2.3}
    study = write_study(tmp_path / "a", two(0.1, tasks=("3m", "8m")), questions=[question]).parent
    other = write_study(tmp_path / "b", two(-0.2, tasks=["2s3z"])).parent
    bare = write_table(two(0.1, tasks=("8m", "3m")), tmp_path / "bare.csv")
    found = [
        emix.load_results(*paths).ask("mine", "qmix", margin=margin)
        for paths in ((study, other), (other, study), (bare, other))
        for margin in (2.3, 3)
    ]
    assert len({(each.lead, each.low, each.high, each.p) for each in found}) == 1 and len(found[0].tasks) == 3
    named = emix.load_results(other, study).ask(question="q", margin=3)
    assert (named.tasks, named.margin, named.lead) == (["3m"], 3, pytest.approx(10))


def test_returns_of_several_tasks_are_scaled():
    tasks = {f"predator_prey_{n}": (0, 1) for n in (5, 10, 15)} | {"stag_hunt": (1020, 1000)}
    table = [
        flat(task, name, [x] * 10)
        for task, both in tasks.items()
        for name, x in zip(SIDES, both, strict=True)
    ]
    found = results_of(*table, flat("predator_prey_20", "qmix", NOISE)).ask("mine", "qmix")
    assert (found.answer, found.lead, found.unit) == ("behind", -50, "points of scaled return")
    assert found.left_out == {"predator_prey_20": "mine has no scored run there"}
    assert "predator_prey_20" in str(found) and "It assumes that no run's return" in str(found)


def test_only_the_average_over_training_shows_a_gain_at_the_ceiling():
    table = [
        run_rows("3m", name, seed, {"test/win_rate": np.minimum(1, STEPS / rise), "test/length": rise / 1000})
        for name, rise in (("mine", 10_000), ("qmix", 80_000))
        for seed in range(1, 31)
    ]
    results = results_of(*table)
    final, auc = (results.ask("mine", "qmix", score=score) for score in ("final", "auc"))
    assert (final.lead, auc.lead, auc.answer) == (0, pytest.approx(35), "ahead")
    length = results.ask("mine", "qmix", metric="test/length")
    assert (length.lead, length.answer, length.metric) == (pytest.approx(-70), "behind", "test/length")


def test_by_default_it_takes_the_widest_source_and_the_tasks_with_wins():
    other = two(-0.1, MANY).assign(protocol="paper")
    results = results_of(two(0.1, MANY, ("3m", "8m", "stag_hunt")), other, flat("2s3z", "qmix", NOISE + 0.5))
    assert (results.ask("mine", "qmix").tasks, results.ask("mine", "qmix").answer) == (["3m", "8m"], "ahead")
    assert list(results.ask("mine", "qmix").left_out) == ["2s3z", "stag_hunt"]
    assert results.ask("mine", "qmix", protocol="paper").answer == "behind"
    assert results.ask("mine", "qmix", "stag_hunt").unit == "units of return"


def test_the_command_prints_what_python_gives(emix_streams, tmp_path):
    write_study(tmp_path, two(0.01, tasks=("3m", "8m")))
    arguments = "ask", tmp_path, "--algorithm", "mine", "--against", "qmix", "--margin", "3", "--task", "8M"
    printed, found = (
        json.loads(emix_streams(*arguments, "--json")[1]),
        emix.load_results(tmp_path).ask("mine", "qmix", ["8m"], 3),
    )
    assert printed == found.record()
    assert emix_streams(*arguments)[1].startswith("undecided\nWhether mine beats QMIX")


def test_every_way_of_asking_remarks_on_a_map_that_the_simulator_gets_wrong(emix_streams, tmp_path):
    question = {"name": "q", "algorithm": "mine", "against": "qmix"}
    table = write_study(tmp_path, two(0.1, tasks=["5m_vs_6m"]), questions=[question])
    printed = emix_streams("ask", table, "--algorithm", "mine", "--against", "qmix")[1]
    results, remark = emix.load_results(tmp_path), "not shown to play as StarCraft II does on 5m_vs_6m"
    assert all(remark in str(each) for each in (printed, results.ask("mine", "qmix"), *results.answers()))


SHORT = pd.concat(run_rows("3m", "mine", seed, {"test/win_rate": 0.9}, STEPS[:11]) for seed in range(1, 6))
QMIX = flat("3m", "qmix", 0.5 + NOISE, version="battle-2")


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (two(0), ["--against", "qmx"], "Did you mean 'qmix'"),
        (two(0), ["--against", "mine"], "against itself"),
        (two(0), ["--task", "8m"], "Unknown task"),
        (two(0), ["--margin", "-1"], "margin"),
        (two(0), ["--score", "best"], "'final' or 'auc'"),
        (two(0), ["--metric", "test/win_rat"], "Did you mean 'test/win_rate'"),
        (two(0), ["--question", "q"], "no questions of their own"),
        (two(0), ["--margin", "nan"], "margin"),
        (two(0), ["--protocol", "paper"], "under the protocol paper"),
        (two(0), ["--at-step", "200000"], "No run was evaluated as far as step 200,000"),
        (two(0, tasks=("3m", "stag_hunt")), ["--task", "3m", "--task", "stag_hunt"], "returns on stag_hunt"),
        (pd.concat([QMIX, SHORT.assign(version="battle-2")]), [], "{3m: {steps: 100000}}"),
        (pd.concat([QMIX, flat("8m", "mine", NOISE + 0.5)]), [], "train mine there"),
        (pd.concat([QMIX, flat("3m", "mine", NOISE + 0.5, protocol="paper")]), [], "`protocol: fast`"),
        (
            pd.concat([QMIX, flat("3m", "mine", NOISE + 0.5, version="battle-3")]),
            [],
            "Train qmix in the same study",
        ),
    ],
)
def test_what_cannot_be_asked_says_what_to_change(emix_command, tmp_path, table, options, cause):
    write_table(table, tmp_path / "a.csv")
    status, said = emix_command(
        "ask", tmp_path / "a.csv", "--algorithm", "mine", "--against", "qmix", *options
    )
    assert status == 1 and cause in said


def test_two_studies_that_mean_different_things_are_not_mixed(tmp_path):
    write_study(tmp_path / "a", flat("stag_hunt", "qmix", NOISE), settings={"steps": 9, "task.size": 5})
    write_study(tmp_path / "b", flat("stag_hunt", "mine", NOISE), settings={"steps": 9})
    write_study(tmp_path / "c", flat("stag_hunt", "qmix", NOISE), settings={"steps": 7})
    with pytest.raises(emix.EmixError, match=r"Train mine with task\.size at 5"):
        emix.load_results(tmp_path / "a", tmp_path / "b").ask("mine", "qmix")
    with pytest.raises(emix.EmixError, match="Set steps alike"):
        emix.load_results(tmp_path / "a", tmp_path / "c")


def scheduled():
    schedule = {"seeds": list(range(1, 11)), "first": 5}
    where = {"backend": "sim", "protocol": "fast", "tasks": ["3m"]}
    return {"algorithm": "mine", "against": "qmix", "schedule": schedule, **where}


def test_a_table_of_another_version_does_not_answer_a_studys_question(tmp_path):
    write_study(tmp_path, two(0.1, MANY).assign(version="battle-2"), questions=[scheduled()])
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"torch"', '"environment":"battle-2","torch"'))
    write_table(two(-0.1).assign(version="battle-3"), tmp_path / "other.csv")
    (found,) = emix.load_results(tmp_path, tmp_path / "other.csv").answers()
    assert (found.answer, found.lead) == ("ahead", pytest.approx(10))


def test_at_a_step_unfinished_runs_are_scored_and_budgets_may_differ(tmp_path):
    rising = run_rows("3m", "mine", 6, {"test/win_rate": STEPS / 1e5}, status="unfinished")
    brief = run_rows("3m", "mine", 7, {"test/win_rate": 0}, STEPS[:3])
    write_table(pd.concat([QMIX.assign(version=""), SHORT, rising, brief]), tmp_path / "a.csv")
    results = emix.load_results(tmp_path / "a.csv", at_step=50_000)
    assert results.scores().query("algorithm == 'mine'").score.tolist() == [0.9] * 5 + [0.475]
    assert results.unscored().seed.tolist() == [7] and results.ask("mine", "qmix").steps == [50_000]


def test_scores_and_curves_are_tidy(tmp_path):
    results = emix.load_results(str(write_study(tmp_path, flat("3m", "qmix", [0.25, 1], {"learn/loss": 3}))))
    columns = ["task", "algorithm", "seed", "score"]
    assert results.scores()[columns].to_numpy().tolist() == [["3m", "qmix", 1, 0.25], ["3m", "qmix", 2, 1]]
    assert results.curves().groupby("seed").value.agg(["mean", "size"]).to_numpy().tolist() == [
        [0.25, 21],
        [1, 21],
    ]
    assert set(results.curves("learn/loss").value) == {3}
    with pytest.raises(emix.EmixError, match="Did you mean 'learn/loss'"):
        results.curves("learn/los")


@pytest.mark.slow
def test_results_need_no_torch_and_a_second_paper_needs_only_its_folder(tmp_path):
    shutil.copytree(
        Path(emix.__file__).parent, tmp_path / "emix", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "emix/vdn_paper").mkdir()
    claim = {
        "statement": "VDN beats IQL",
        "source": "-",
        "quantity": "lead",
        "needs": "both",
        "against": ["iql"],
        "above": 0,
    }
    paper = {
        "title": "VDN paper",
        "citation": "-",
        "subject": "vdn",
        "tasks": ["3m"],
        "claims": {"All": [claim]},
    }
    (tmp_path / "emix/vdn_paper/paper.yaml").write_text(json.dumps(paper))
    write_table(pd.concat([flat("3m", "vdn", 0.9 + MANY), flat("3m", "iql", 0.5 + MANY)]), tmp_path / "a.csv")
    script = """
import sys, emix
results = emix.load_results("a.csv")
results.scores(), results.curves(), results.ask("vdn", "iql")
verdicts = [(paper.title, paper.judgements(results.groups)[0].verdict) for paper in results.papers]
print(verdicts, {"torch", "numba"} & {*sys.modules})
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "[('VDN paper', 'supported')] set()\n"


def test_no_p_uses_the_seeds_that_another_question_added(tmp_path):
    table = pd.concat([two(0.1, MANY[:10]), flat("3m", "vdn", 0.5 + NOISE), flat("3m", "iql", 0.5 + NOISE)])
    results = emix.load_results(write_study(tmp_path, table, questions=[scheduled()]))
    assert [results.ask(name, "vdn").p_seeds for name in ("qmix", "iql")] == [5, None]


def test_a_setting_that_varies_by_task_is_named_once(tmp_path):
    write_study(tmp_path, two(0.1, tasks=("3m", "8m")))
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    for run, size in zip(manifest["runs"], np.repeat([16, 4000, 16, 2000], 5).tolist(), strict=True):
        run["settings"] = {"buffer_size": size}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    remarks = " ".join(emix.load_results(tmp_path).ask("mine", "qmix").remarks)
    assert remarks.count("buffer_size") == 1 and "buffer_size (16 against 4000 or 2000)" in remarks

import json

import numpy as np
import pandas as pd
import pytest

import emix
from emix.fidelity.record import SHIPPED
from emix.reporting.pages.robustness import Robustness, scores
from emix.reporting.report import Report
from tests.results.made_up import STEPS, flat, report_of, results_of, run_rows, write_study, write_table

SPREAD = np.linspace(-0.02, 0.02, 30)


def evaluated(task, algorithm, label, scores, metric="win_rate"):
    return pd.concat(
        run_rows(task, algorithm, seed, {f"under/{label}/{metric}": score}, STEPS[-1:])
        for seed, score in enumerate(scores, 1)
    )


def frames():
    """QMIX is better undisturbed, VDN under noise, and IQL drops least since it never wins."""
    means = {"qmix": (0.9, 0.2, 0.1), "vdn": (0.8, 0.7, 0.3), "iql": (0.03, 0.03, 0.03)}
    labels = "undisturbed", "noisy_observations=0.1", "noisy_observations=0.2"
    return [
        *(flat("3m", name, own[0] + 0.05 + SPREAD) for name, own in means.items()),
        *(
            evaluated("3m", name, label, score + SPREAD)
            for name, own in means.items()
            for label, score in zip(labels, own, strict=True)
        ),
    ]


@pytest.fixture(scope="module")
def results():
    return results_of(*frames())


def test_a_question_is_about_the_score_under_the_condition_and_shows_the_drops(results):
    assert results.ask("vdn", "qmix").lead == pytest.approx(-10)
    found = results.ask("vdn", "qmix", condition="noisy_observations")
    assert (found.answer, found.condition) == ("ahead", "noisy_observations=0.1")
    assert [found.lead, *found.drops] == pytest.approx([50, 10, 70])
    assert "points of win rate under noisy_observations=0.1" in str(found)
    assert "VDN 70.0 (−10.0), QMIX 20.0 (−70.0)" in str(found)
    assert results.ask("vdn", "qmix", condition="Noisy_Observations=.20").lead == pytest.approx(20)


def test_a_policy_that_never_wins_drops_least_and_ranks_last(results):
    table = results.rank(condition="noisy_observations")
    assert table["algorithm"].tolist() == ["vdn", "qmix", "iql"]
    assert table["drop"].tolist() == pytest.approx([0.1, 0.7, 0])
    assert "drop" not in results.rank()
    assert results.scores("noisy_observations=0.2").query("algorithm == 'vdn'")[
        "score"
    ].mean() == pytest.approx(0.3)


def test_a_diverged_run_counts_at_the_lowest_return_and_an_unevaluated_one_is_named():
    task = "predator_prey_easy"
    results = results_of(
        flat(task, "qmix", [5, 6, 7]),
        flat(task, "vdn", [5, 6]),
        run_rows(task, "vdn", 3, {"test/return": 5}, STEPS[:3], status="diverged"),
        evaluated(task, "qmix", "many_prey", [-4, 0], "return"),
        evaluated(task, "vdn", "many_prey", [1, 3], "return"),
    )
    assert results.scores("many_prey")["score"].tolist() == [-4, 0, 1, 3, -4]
    found = results.ask("vdn", "qmix", condition="many_prey")
    assert found.lead == pytest.approx(2)
    assert "Not evaluated under many_prey: 1 run." in found.remarks


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--condition=noisy"], "Did you mean 'noisy_observations'?"),
        (["--condition=noisy_observations=0.3"], "Name one of those"),
        (["--condition=noisy_observations", "--score=auc"], "no auc"),
        (["--condition=noisy_observations", "--at-step=50000"], "Leave out --at-step"),
    ],
)
def test_what_cannot_be_asked_is_refused(emix_command, tmp_path, options, message):
    table = write_table(pd.concat(frames()), tmp_path / "table.csv")
    for command in (["ask", "--algorithm=vdn", "--against=qmix"], ["rank"]):
        code, said = emix_command(*command, str(table), *options)
        assert code and message in said


def test_two_meanings_of_one_name_are_not_compared(tmp_path):
    for name, step_mul in (("qmix", 4), ("vdn", 16)):
        write_study(
            tmp_path / name, pd.concat([flat("3m", name, [0.9]), evaluated("3m", name, "pace", [0.5])])
        )
        file = tmp_path / name / "manifest.json"
        conditions = [{"name": "pace", "options": {"step_mul": step_mul}, "episodes": 8}]
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 4, "conditions": conditions}))
    results = emix.load_results(tmp_path / "qmix", tmp_path / "vdn")
    assert results.ask("vdn", "qmix").lead == 0
    with pytest.raises(emix.EmixError, match="in different ways"):
        results.ask("vdn", "qmix", condition="pace")


def test_the_page_opens_with_its_answer_and_draws_each_kind_from_the_undisturbed_score(results):
    page = Robustness(Report(results))
    question, hardest = page.opening()
    assert question.text == "Is VDN more robust than QMIX?"
    assert "ahead under noisy_observations=0.1" in question.arguments["summary"]
    assert "is +50.0 points of win rate. From undisturbed, it drops by 10.0 and QMIX by 70.0" in hardest.text
    (panel,) = page.panels()
    (figure,) = page.figures(panel)
    qmix = figure.axes[0].lines[0].get_xydata()
    assert qmix == pytest.approx(np.array([[0, 90], [0.1, 20], [0.2, 10]]))
    assert scores(panel).data["QMIX: drop"].tolist()[1:] == pytest.approx([70, 80])
    assert page.definitions().data["Checked against StarCraft II"].tolist() == ["no"]
    assert not page.unevaluated()


def test_each_protocol_has_its_own_answers_under_conditions(tmp_path):
    protocols = "fast", "paper"
    both = pd.concat(frame.assign(protocol=protocol) for frame in frames() for protocol in protocols)
    asked = [{"name": name, "algorithm": "vdn", "against": "qmix", "protocol": name} for name in protocols]
    page = Robustness(Report(emix.load_results(write_study(tmp_path, both, questions=asked))))
    assert [own[0].source for own in page.by_pair] == [f"simulator, {name} protocol" for name in protocols]


def test_the_page_gives_the_measured_check_against_the_game(tmp_path):
    measured = json.loads(SHIPPED.read_text())
    row = measured["rows"][0] | {"check": "random_actions", "simulator": 0.75, "game": 0.8}
    (file := tmp_path / "fidelity.json").write_text(json.dumps(measured | {"rows": [row]}))
    runs = flat("3m", "qmix", [0.9]), evaluated("3m", "qmix", "random_actions=0.1", [0.7])
    cell = Robustness(report_of(*runs, fidelity=file)).definitions().rows[0][-1]
    assert cell.text == "yes" and "within 5.0 points" in cell.sub


def test_the_page_names_a_run_that_was_not_evaluated():
    report = report_of(flat("3m", "qmix", [0.9, 0.8]), evaluated("3m", "qmix", "messy=0.15", [0.1]))
    assert "qmix on 3m, seed 2." in Robustness(report).unevaluated()[0].text

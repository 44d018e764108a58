"""`emix table`, `emix plot` and `emix appendix`."""

import json
import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import emix
from emix.compare.baseline_tests import on_each_task
from emix.compare.scores import Scores
from emix.paper.published import MAPS
from tests.conditions.test_results import frames as under_noise
from tests.results.made_up import NOISE, STEPS, flat, results_of, run_rows, write_study, write_table

MEANS = {"emix": (0.9, 0.6), "qmix": (0.5, 0.6), "vdn": (0.2, 0.59)}
RUNS = pd.concat(
    flat(task, name, mean + NOISE)
    for name in MEANS
    for task, mean in zip(("3m", "8m"), MEANS[name], strict=True)
)
AWKWARD = [r"\input{x} $a_b$ 50% #1 & ~^", "a|b *c* _d_ <i>e</i> [f](g) `h` &amp;", "=SUM(1)", "--设置 β"]


def cells(results, tmp_path, *arguments, **options):
    """Return the caption, and the table's text as a reader of the Markdown gets it."""
    emix.table(results, *arguments, out=tmp_path / "t.md", **options)
    page = MarkdownIt().enable("table").render((tmp_path / "t.md").read_text())
    rows = [re.findall("<t[dh][^>]*>(.*?)</t[dh]>", row) for row in page.split("<tr>")[1:]]
    return page.split("<table>")[0], [[re.sub("</?strong>", "!", cell) for cell in row] for row in rows]


def test_the_table_has_means_spreads_the_best_in_bold_marks_and_a_row_of_means(tmp_path):
    caption, rows = cells(results_of(RUNS), tmp_path)
    assert rows == [
        ["Task", "Steps", "EMIX", "QMIX", "VDN"],
        ["3m", "100k", "!90.0 ± 2.0!*", "50.0 ± 2.0", "20.0 ± 2.0†"],
        ["8m", "100k", "!60.0 ± 2.0!", "!60.0 ± 2.0!", "59.0 ± 2.0"],
        ["Mean", "", "!75.0 ± 1.2!", "55.0 ± 1.2", "39.5 ± 1.2†"],
    ]
    for words in (
        "not StarCraft II",
        "5 seeds",
        "95% t interval",
        "than those of QMIX",
        "Mann-Whitney",
        "Bold",
    ):
        assert words in caption


@pytest.mark.parametrize("status", ["missing", "failed"])
def test_only_what_was_begun_has_a_row_or_a_column(tmp_path, capsys, status):
    write_study(tmp_path, RUNS, [("3m", "iql", 1), ("25m", "qmix", 1)], status=status)
    _, (header, *rows) = cells(emix.load_results(tmp_path), tmp_path)
    assert ("IQL" in header) == any(row[0].startswith("25m") for row in rows) == (status == "failed")
    assert ("no score yet: iql and 25m" in capsys.readouterr().err) == (status == "missing")


def test_spreads_and_p_values_are_scipys():
    rng = np.random.default_rng(0)
    scores = {
        (task, name): rng.random(6) * top for task in MAPS[:4] for name, top in (("emix", 1), ("qmix", 0.4))
    }
    results = results_of(*(flat(*key, values) for key, values in scores.items()))
    table, with_sd = (emix.table(results, tasks=MAPS[:4], spread=spread) for spread in ("ci", "sd"))
    ours, theirs = (100 * np.array([scores[task, name] for task in MAPS[:4]]) for name in ("emix", "qmix"))
    p = stats.mannwhitneyu(ours, theirs, axis=1, method="exact").pvalue
    half_widths = stats.t.ppf(0.975, 5) * stats.sem(ours, axis=1)
    assert list(table["EMIX"]) == pytest.approx([*ours.mean(axis=1), ours.mean()])
    assert list(table["EMIX: half-width of the 95% t interval"][:4]) == pytest.approx(half_widths)
    assert list(with_sd["EMIX: standard deviation"][:4]) == pytest.approx(ours.std(axis=1, ddof=1))
    assert list(table["EMIX: adjusted p"][:4]) == pytest.approx(stats.false_discovery_control(p))


def test_equal_algorithms_are_seldom_marked_on_any_task():
    rng, tasks = np.random.default_rng(0), [f"t{n}" for n in range(240)]
    groups = results_of(*(flat(task, name, rng.random(5).round(1)) for task in tasks for name in "ab")).groups
    sides = [{group.task: group for group in groups if group.algorithm == name} for name in "ab"]
    tables = [
        on_each_task(Scores.of(*sides, tasks=rng.permutation(tasks)[:12].tolist()), None) for _ in range(200)
    ]
    assert np.mean([any(test.p <= 0.05 for test in table.values()) for table in tables]) > 0.15
    assert np.mean([any(test.finding for test in table.values()) for table in tables]) <= 0.05


def test_seeds_that_a_question_added_earn_no_mark(tmp_path):
    runs = pd.concat([flat("3m", "emix", [0.5] * 5 + [0.9] * 15), flat("3m", "qmix", [0.5] * 20)])
    schedule = {"seeds": list(range(1, 21)), "first": 5}
    asked = {"name": "q", "algorithm": "emix", "against": "qmix", "tasks": ["3m"]}
    for question, is_marked in ((asked, True), (asked | {"schedule": schedule}, False)):
        caption, rows = cells(emix.load_results(write_study(tmp_path, runs, questions=[question])), tmp_path)
        assert (rows[1][2].endswith("*"), "first 5 seeds" in caption) == (is_marked, not is_marked)


def test_a_mark_must_survive_the_runs_that_stopped(tmp_path):
    runs = RUNS[(RUNS.task == "3m") & (RUNS.algorithm != "vdn")]
    study = write_study(tmp_path, runs, failed=[("3m", "emix", seed) for seed in (6, 7, 8)])
    caption, rows = cells(emix.load_results(study), tmp_path)
    assert rows[1][2] == "!90.0 ± 2.0!" and "left out: 3 runs" in caption


def test_order_names_gaps_and_returns(tmp_path):
    more = [flat("MMM", "vdn", [0.1]), flat("stag_hunt", "vdn", [7, 9]), flat("stag_hunt", "emix", [1, 1])]
    results, tasks = results_of(RUNS, *more), ["stag_hunt", "8m", "mmm", "3m"]
    caption, rows = cells(results, tmp_path, ["VDN", "emix"], tasks, names={"emix": "Ours", "8m": "Eight"})
    assert rows[0][2:] == ["VDN", "Ours"] and rows[3][2:] == ["10.0", "–"]
    assert [row[0] for row in rows[1:]] == ["stag_hunt (return)", "Eight", "MMM", "3m", "Mean"]
    assert rows[-1][2].startswith("39.5") and "over the 2 tasks" in caption
    assert "than those of VDN" in caption and "fewer than 4 seeds" in caption
    assert list(emix.table(results).Task) == ["3m", "8m", "MMM", "Mean"]


def test_under_a_condition_the_table_adds_the_undisturbed_scores_and_the_figure_has_each_strength(tmp_path):
    results = results_of(*under_noise())
    caption, rows = cells(results, tmp_path, ["qmix", "vdn"], condition="noisy_observations=0.2")
    assert "under noisy_observations=0.2" in caption and "last 10%" not in caption
    assert rows[1:] == [
        ["3m", "100k", "10.0 ± 0.5", "!30.0 ± 0.5!*"],
        ["Undisturbed", "", "!90.0 ± 0.5!", "80.0 ± 0.5"],
    ]
    for condition, scores in (("noisy_observations", [90, 20, 10]), ("noisy_observations=0.2", [90, 10])):
        (axes,) = emix.plot(results, ["qmix"], condition=condition).axes
        assert list(axes.lines[0].get_ydata()) == pytest.approx(scores)
        assert [axes.get_xticklabels()[n].get_text() for n in (0, -1)] == ["none", "0.2"]
    with pytest.raises(emix.EmixError, match="no auc"):
        emix.table(results, condition="noisy_observations", score="auc")


def test_one_source_is_shown_and_named(capsys):
    results = results_of(RUNS, flat("3m", "emix", [0.1], backend="sc2", protocol="pymarl"))
    assert (
        emix.table(results)["EMIX"][0] == pytest.approx(90)
        and "StarCraft II, pymarl" in capsys.readouterr().err
    )
    assert "Source: StarCraft II; pymarl" in emix.table(results, backend="sc2").attrs["caption"]


def test_the_source_that_has_the_named_algorithms_comes_before_a_larger_one():
    old = [flat(task, "qmix", [0.5], version="battle-2") for task in MAPS]
    results = results_of(*old, *(flat("3m", name, [0.9], version="battle-3") for name in ("mine", "qmix")))
    table = emix.table(results, ["mine", "qmix"])
    assert list(table["QMIX"]) == [90] and "(battle-3)" in table.attrs["caption"]


def test_names_stay_text_in_markdown_and_csv(tmp_path):
    results = results_of(*(flat("3m", "x", [0.5]).assign(algorithm=name) for name in AWKWARD))
    escaped = [name.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") for name in AWKWARD]
    assert cells(results, tmp_path, AWKWARD)[1][0][2:] == escaped
    emix.table(results, out=tmp_path / "t.csv")
    assert "'=SUM(1)" in list(pd.read_csv(tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["table", "--out", "t.docx"], "ends in one of .tex, .md, .csv"),
        (["table", "--out", "runs.csv"], "holds the results themselves"),
        (["table", "--algorithm", "qmx"], "Did you mean 'qmix'"),
        (["table", "--task", "3n"], "Did you mean '3m'"),
        (["table", "--name", "emix"], "NAME=SHOWN"),
        (["table", "--name", "emix="], "is empty"),
        (["table", "--name", "emx=Ours"], "Did you mean 'emix'"),
        (["table", "--name", "emix=QMIX"], "both be shown as QMIX"),
        (["table", "--algorithm", "emix", "--baseline", "vdn"], "Unknown baseline"),
        (["table", "--spread", "iqr"], "Choose from: ci, sd"),
        (["table", "--algorithm", "emix", "--algorithm", "game"], "never compared"),
        (["table", "--algorithm", "emix", "--algorithm", "brief"], "--at-step 20000"),
        (["plot", "--out", "f.pdf", "--columns", "0"], "from 1 to 8"),
        (["plot", "--out", "f.pdf", "--width", "wide"], "column, page"),
        (["plot", "--out", "f.pdf", "--condition", "messy"], "No run was evaluated under a condition"),
        (["appendix"], "record no settings"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(emix_command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    others = (
        flat("3m", "game", [0.5], backend="sc2"),
        run_rows("3m", "brief", 1, {"test/win_rate": 0.2}, STEPS[:5]),
    )
    table = write_table(pd.concat([RUNS, *others]), tmp_path / "runs.csv").read_bytes()
    status, said = emix_command(arguments[0], "runs.csv", "--out", "t.tex", *arguments[1:])
    assert status == 1 and cause in said
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [table]


def test_the_figure_has_a_panel_for_each_task_one_legend_and_a_columns_width():
    style = dict(matplotlib.rcParams)
    results = results_of(RUNS, flat("MMM", "vdn", [0, 0.5, 0.6, 0.7, 0.8]))
    figure = emix.plot(
        results, ["vdn", "emix"], ["MMM", "3m"], names={"emix": "_ours"}, width="column", median=True
    )
    (legend,), first = figure.legends, figure.axes[0]
    assert [axes.get_title() for axes in figure.axes] == ["MMM", "3m"] and figure.get_figwidth() == 3.25
    assert [text.get_text() for text in legend.get_texts()] == ["VDN", "_ours"]
    assert set(first.lines[0].get_ydata()) == {60}
    assert set(first.collections[0].get_paths()[0].vertices[:, 1]) == {50, 70}
    assert "not StarCraft II" in figure.get_label() and "25th to 75th" in figure.get_label()
    assert dict(matplotlib.rcParams) == style


@pytest.fixture
def study(tmp_path):
    write_study(tmp_path / "study", RUNS)
    manifest = json.loads((path := tmp_path / "study/manifest.json").read_text())
    for run in manifest["runs"]:
        steps = {"3m": 100, "8m": 200}[run["task"]] * (3 if run["algorithm"] == "vdn" else 1)
        run["settings"] = {"lr": 0.002, "buffer_size": steps} | (
            {"beta": 0.01} if run["base"] == "emix" else {}
        )
        run["versions"] |= {"processor": "znver3"}
    path.write_text(json.dumps(manifest))
    return path.parent


def test_the_appendix_gives_every_setting_of_every_run_and_what_it_ran_on(study):
    text = emix.appendix(emix.load_results(study))
    for line in (
        "Alike in all columns: lr 0.002.",
        "| seeds | 1–5 | 1–5 | 1–5 |",
        "| beta | 0.01 | – | – |",
        "| Task | buffer_size | buffer_size (VDN) |",
        "| 8m | 200 | 600 |",
        "CPU time: 4 min (EMIX 2 min, QMIX 2 min, VDN 2 min). Processor: znver3.",
        "torch 2.13. Commit of the study: abc1234",
        "    snakemake --cores all\n",
        "    emix verify runs/0\n",
    ):
        assert line in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_all_three_compile_into_two_columns_and_fit(emix_streams, study, monkeypatch):
    monkeypatch.chdir(study)
    names = [f"--name={name}={shown}" for name, shown in zip(["emix", "vdn", "3m"], AWKWARD, strict=False)]
    emix_streams("table", ".", "--out", "wide.tex", *names)
    emix_streams("table", ".", "--out", "narrow.tex", "--width", "column", *names)
    emix_streams("appendix", ".", "--out", "appendix.tex", *names)
    _, figure, _ = emix_streams("plot", ".", "--out", "my_curves.pdf", *names)
    assert b"Type3" not in (study / "my_curves.pdf").read_bytes()
    body = rf"\input{{wide}}\input{{narrow}}{figure}Text.\input{{appendix}}"
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
    (study / "a.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "a.tex"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]
    assert re.findall("Overfull.*|.*Float too large.*", result.stdout) == []
    assert {"tab:wide", "tab:narrow", "fig:my_curves"} < set(
        re.findall(r"label\{(.*?)\}", (study / "a.aux").read_text())
    )

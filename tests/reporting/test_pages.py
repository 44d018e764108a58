"""The notebooks on awkward tables."""

import csv
import io
import re
import shlex
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from emix import Results, load_results
from emix.cli.assignments import parse_assignments
from emix.envs.battle.version import VERSION
from emix.fidelity.record import TITLES, Fidelity
from emix.paper.published import MAPS
from emix.reporting import plots
from emix.reporting.markup import escape_latex
from emix.reporting.pages.runs import summary, unscored
from emix.reporting.provenance import commands, provenance
from emix.reporting.report import Report
from emix.reporting.score_tables import mean_score
from emix.resources import project_file
from emix.results.table import to_csv
from emix.sources import PACKAGE_ROOT
from emix.training.config import resolve_run
from tests.fidelity.test_measure import row
from tests.results.made_up import (
    NOISE,
    STEPS,
    flat,
    groups_of,
    report_of,
    run_rows,
    whole_study,
    write_study,
    write_table,
)
from tests.study.support import PREY, part, plan

AWKWARD = ['<script>alert("x")</script>', "=SUM(1)", "../up", "$(ls) $\\frac$", "_50% {0} & #1"]


def test_a_study_with_no_finished_run_names_every_run(render, tmp_path):
    table = write_study(
        tmp_path, flat("3m", "qmix", [0.5])[:0], [("3m", "emix", 1), ("stag_hunt", "qmix", 2)]
    )
    files = render(Report(load_results(table)))
    assert files["index.html"].count("the loss is not finite") == 2
    for name in ("success", "significance", "aggregates", "beta", "stress", "ablations", "surprise"):
        assert "Nothing to show" in files[f"{name}.html"] and "2 runs not scored" in files[f"{name}.html"]
    assert not any(name.endswith(".svg") for name in files)


def test_seeds_lost_to_one_cause_share_a_row(tmp_path):
    untested = run_rows("3m", "emix", 1, {"train/return": 1.0})
    failed = [("3m", "emix", seed) for seed in (2, 3, 10)] + [("8m", "emix", 2)]
    table = unscored(load_results(write_study(tmp_path, untested, failed)))
    assert sorted([cell.text for cell in cells[:4]] for cells in table.rows) == [
        ["3m", "emix", "1", "not evaluated"],
        ["3m", "emix", "2–3, 10", "failed"],
        ["8m", "emix", "2", "failed"],
    ]


def test_one_seed_of_one_algorithm_says_that_it_has_no_interval(render):
    files = render(report_of(flat("3m", "mine", [0.5], backend="sc2", protocol="pymarl")))
    assert "n=1, no interval" in files["success.html"] and "one seed, no interval" in files["aggregates.html"]
    assert (
        "StarCraft II, pymarl protocol" in files["runs.html"] and "The simulator is" not in files["runs.html"]
    )


def test_names_stay_text_everywhere(render, tmp_path):
    runs = [
        flat(task, "mine", 0.5 + NOISE[:2]).assign(algorithm=name) for name in AWKWARD for task in AWKWARD[:2]
    ]
    write_table(pd.concat(runs).assign(protocol=AWKWARD[0]), tmp_path / "table.csv")
    files = render(Report(load_results(tmp_path / "table.csv"), baseline=AWKWARD[1]))
    assert "&lt;script&gt;" in files["success.html"]
    for name, content in files.items():
        assert re.fullmatch(r"(downloads/)?[a-z0-9_-]+\.[a-z]+", name)
        if name.endswith(".csv"):
            assert "=SUM(1)" not in [cell for row in csv.reader(io.StringIO(content)) for cell in row]
        elif name.endswith(".md"):
            assert not re.search(r"(?<!\\)<", content)
        elif not name.endswith((".ipynb", ".pdf")):
            assert "<script" not in content
        if name.endswith(".tex"):
            assert not re.search(
                r"(?<!\\)[_%#]|\\frac", re.sub(r"(?m)^%.*|\\(label|providecommand).*|\{%", "", content)
            )
    drawn = " ".join(
        ElementTree.fromstring(next(v for k, v in files.items() if k.endswith("training.svg"))).itertext()
    )
    assert all(name in drawn for name in AWKWARD)


def test_downloads_keep_numbers_and_defuse_the_rest():
    assert to_csv(pd.DataFrame({"@a": [-1.5, "-1+2", -3]})) == "'@a\n-1.5\n'-1+2\n-3\n"
    assert escape_latex("3s_vs_3z 5% β") == r"3s\_vs\_3z 5\% $\beta$"


def test_every_symbol_that_the_pages_use_has_a_latex_form():
    sources = [
        path
        for name in ("reporting", "paper", "compare")
        for path in (PACKAGE_ROOT / "emix" / name).rglob("*.*")
    ]
    sources = [
        path for path in (*sources, *project_file("reports").glob("*.py")) if path.suffix in (".py", ".yaml")
    ]
    symbols = {symbol for path in sources for symbol in path.read_text(encoding="utf-8")}
    assert "β" in symbols
    assert [symbol for symbol in symbols if "U+" in escape_latex(symbol)] == []


def test_a_map_that_misses_is_marked_in_tables_figures_and_verdicts(render):
    files = render(report_of(flat("5m_vs_6m", "emix", 0.9 + NOISE), flat("5m_vs_6m", "qmix", 0.5 + NOISE)))
    svg = files["downloads/success-5m_vs_6m-mean-learning-curves.svg"]
    drawn = " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())
    assert "5m_vs_6m</a><sup>‡</sup> <small>misses fidelity targets" in files["success.html"]
    for words in ("mean of n seeds", "95% t interval", "EMIX (n=5)", "simulator, fast protocol; misses"):
        assert words in drawn
    assert "fidelity missed or unknown on 1 map" in files["verdicts.html"]
    assert "as StarCraft II does on 5m_vs_6m" in files["index.html"]


def test_a_claim_has_one_verdict_and_a_source_that_disagrees_is_named(render):
    runs = [flat(task, name, [s] * 20) for task in ("3m", "8m") for name, s in (("emix", 0.9), ("qmix", 0.5))]
    runs += [flat("3m", name, [s] * 20, backend="sc2") for name, s in (("emix", 0.1), ("qmix", 0.5))]
    index = render(report_of(*runs), ["index"])["index.html"]
    assert index.count("EMIX wins more often than QMIX") == index.count("EMIX is ahead of QMIX:") == 1
    assert re.search(
        r"QMIX</a> <small>EMIX; simulator, fast protocol; \d of [^;]+;s 12 tasks; another source", index
    )


@pytest.mark.parametrize(("asked_about", "tests_the_paper"), [("mine", False), ("emix", True), (None, True)])
def test_the_papers_pages_appear_only_where_a_study_tests_it(render, tmp_path, asked_about, tests_the_paper):
    runs = pd.concat(flat("3m", name, [s] * 20) for name, s in (("mine", 0.9), ("emix", 0.5), ("qmix", 0.5)))
    questions = [{"name": "q", "algorithm": asked_about, "against": "qmix"}] if asked_about else []
    index = render(Report(load_results(write_study(tmp_path, runs, questions=questions))), ["index"])[
        "index.html"
    ]
    assert ("beta.html" in index, "EMIX paper" in index) == (tests_the_paper, tests_the_paper)
    first = re.search('class="conclusion">(.*?)[;.]', index)[1]
    undecided = "It is undecided whether EMIX is ahead of QMIX"
    assert first == (undecided if asked_about == "emix" else "mine is ahead of QMIX")


def test_answers_about_one_algorithm_are_one_question_whose_tasks_the_next_page_opens_with(render, tmp_path):
    scores = {"mine": 0.9, "qmix": 0.5, "vdn": 0.9}
    runs = [flat(task, name, [s] * 20) for task in ("3m", "8m") for name, s in scores.items()]
    runs += [flat("MMM", name, [1 - s] * 20) for name, s in scores.items()]
    asked = [
        {"name": "an_id", "algorithm": "mine", "against": x, "tasks": ["3m", "8m"], "margin": 0}
        for x in ("qmix", "vdn")
    ]
    files = render(
        Report(load_results(write_study(tmp_path, pd.concat(runs), questions=asked))), ["index", "success"]
    )
    index, success = files["index.html"], files["success.html"]
    assert re.findall('class="question">(.*?)<', index) == ["Does mine beat QMIX and VDN?"]
    assert "mine is ahead of QMIX; it is undecided whether mine is ahead of VDN." in index
    assert "an_id" not in index and re.findall('href="success.html#task-(.*?)"', index) == ["3m", "8m"]
    assert re.search("first page&#39;s 2 tasks.*QMIX 50.0.*the 3 tasks that these share", success, re.DOTALL)


def test_an_unfinished_study_ranks_what_it_has_and_tells_its_open_questions_apart(render, tmp_path):
    runs = [flat("3m", name, score + NOISE) for name, score in {"mine": 0.9, "qmix": 0.5, "vdn": 0.7}.items()]
    where = {"tasks": ["3m"], "backend": "sim", "protocol": "fast"}
    asked = [
        {"name": "short", "algorithm": "mine", "against": "qmix"} | where,
        {"name": "long", "algorithm": "mine", "against": "qmix"} | where | {"protocol": "paper"},
        {"name": "order", "rank": ["mine", "qmix", "vdn", "iql"]} | where,
    ]
    report = Report(load_results(write_study(tmp_path, pd.concat(runs), [("3m", "iql", 1)], questions=asked)))
    assert [[place.algorithm for place in each.places] for each in report.rankings] == [
        ["mine", "vdn", "qmix"],
        [],
    ]
    assert re.findall('class="question">(.*?)<', render(report, ["index"])["index.html"]) == [
        "Does mine beat QMIX (simulator, fast protocol)?",
        "Does mine beat QMIX (simulator, paper protocol)?",
        "How do they all rank?",
    ]


def test_five_seeds_pass_one_test_across_maps_and_stand_beside_the_papers_u(render):
    seeds = {
        "emix": [0.6, 0.7, 0.8, 0.9, 0.15, 0, 0],
        "qmix": [0.1, 0.2, 0.3, 0.4, 0.5, 1, 1],
        "vdn": [0] * 5,
    }
    files = render(
        report_of(*(flat(task, *each) for task in MAPS[:8] for each in seeds.items())), ["significance"]
    )
    page = files["significance.html"]
    assert "runs of VDN usually score lower than QMIX" in page and "untestable" not in page
    table_4, shares = (
        pd.read_csv(
            io.StringIO(next(v for k, v in files.items() if name in k and k.endswith("csv"))), index_col=0
        )
        for name in ("significance-table-4", "significance-u-nm")
    )
    assert list(table_4.index) == MAPS
    assert table_4.loc["3m", ["EMIX", "EMIX: pairs", "EMIX: paper"]].tolist() == [21, 25, 17]
    assert shares.loc["3m", "EMIX"] == pytest.approx(21 / 49)
    assert shares.loc["All tasks", "VDN: adjusted p"] < 1e-10


def test_a_csv_has_all_that_the_pages_table_has(render):
    runs = flat("3m", "emix", [0.9] * 8), flat("3m", "emix beta=0", [0.8] * 5), flat("3m", "qmix", [0.5] * 5)
    files = render(report_of(*runs), ["ablations", "verdicts"])
    assert ",5–8," in next(v for k, v in files.items() if "lead-split" in k and k.endswith("csv"))
    claims = pd.read_csv(io.StringIO(files["downloads/verdicts-against-qmix.csv"]))
    assert {"Claim", "Claim: note", "In the paper", "Here: low", "Here: note", "Scope: note"} < set(claims)
    assert claims["Here"][0] == pytest.approx(40)
    assert re.search(
        r"over maps: \+10.0, with a 99% confidence interval from .* to ", files["ablations.html"]
    )


def test_a_stored_replay_is_named_and_gets_todays_player(render, tmp_path):
    stored = '<title>coma on 3m</title><script>"use strict";\n// Draws the replay, once.</script>'
    (tmp_path / "3m.html").write_text(stored)
    results = report_of(flat("3m", "coma", [0.1]), flat("3m", "vdn", [0.9])).results
    page = render(Report(results, replays={"3m": tmp_path / "3m.html"}), ["success"])["success.html"]
    assert "Replay: coma on 3m (the highest mean is VDN" in page
    assert "autocomplete" in page and "once." not in page


def test_intervals_of_win_rates_stay_between_0_and_100():
    groups = groups_of(flat("3m", "qmix", [0, 1, 1]))
    assert mean_score(groups[0])[1:] == (0, 100)
    band = plots.learning_curves(groups).axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (0, 100)


def test_the_command_of_a_run_that_cannot_be_verified_resolves_to_that_run():
    variants = {
        "mine": {"base": "emix", "set": {"beta_tuning": "auto", "optim_eps": 1e-9, "soft_target": True}}
    }
    study = plan(part(["mine"], set={"task.lone_penalty": 0.1}, seeds=[7]), variants=variants)
    results = Results([replace(study.runs[0].as_run(), status="missing")])
    _, _, algorithm, task, *options = shlex.split(*commands(results, results.groups).values())
    assert (algorithm, task, options[:6]) == (
        "emix",
        PREY,
        ["--seed", "7", "--protocol", "fast", "--backend", "sim"],
    )
    again = resolve_run(algorithm, task, seed=7, protocol="fast", overrides=parse_assignments(options[7::2]))
    assert again == study.runs[0].config


def test_a_run_listed_under_two_names_costs_its_time_once(tmp_path):
    write_study(tmp_path, pd.concat(flat("3m", name, [0.5]) for name in ("emix", "emix beta=0.01", "qmix")))
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace("runs/1", "runs/0"))
    results = load_results(tmp_path)
    assert provenance(results, "")["CPU time"] == "18 s for 2 runs"
    assert "Training took 18 s" in summary(results)[0].text


def test_the_foot_of_a_page_cuts_a_long_list_of_seeds_short(tmp_path):
    rows = flat("3m", "emix", [0.5] * 50)
    write_study(tmp_path, rows.assign(seed=rows["seed"] * 1000))
    first = ", ".join(map(str, range(1000, 12000, 1000)))
    assert provenance(load_results(tmp_path), "")["Seeds"] == f"{first}, and more"


def test_variants_stand_on_their_own_pages_and_a_dead_network_on_the_first(render):
    table = whole_study(maps=("3m",), seeds=2)
    table = pd.concat([table[table.task == "3m"], flat("3m", "emix lr=1", [0.5])])
    files = render(report_of(table), ["index", "significance", "ablations"])
    assert "died or ran away in 2 runs, of emix_surprise_output_relu" in files["index.html"]
    assert "emix_lr_1" in files["significance.html"] and "emix_beta" not in files["significance.html"]
    assert "emix_target_mixers_1" in files["ablations.html"] and "emix_lr_1" not in files["ablations.html"]


def ragged_table(rng):
    """Return runs of random kinds, each with its own steps, metrics and status."""
    algorithms = ["emix", "qmix", "mine", "emix beta=0", "emix beta=0.1", "emix beta=1 beta_tuning=auto"]
    metrics = ["test/win_rate", "test/return", "train/win_rate"]
    metrics += [f"surprise/{name}" for name in ("value", "energy", "energy_abs", "beta", "value_agent_0")]
    runs = []
    for task in rng.choice(["3m", "predator_prey_easy", "predator_prey_20", "stag_hunt"], 2, replace=False):
        for algorithm in rng.choice(algorithms, rng.integers(1, 7), replace=False):
            for seed in range(rng.integers(1, 6)):
                for metric in (name for name in metrics if rng.random() < 0.85):
                    steps = np.unique(rng.integers(0, 30, rng.choice([1, 3, 30])))
                    values = rng.random(len(steps)) * rng.choice(
                        [0, 1] if "rate" in metric else [0, 1, -1, 1e6]
                    )
                    status = "unfinished" if seed == 3 else "finished"
                    runs.append(run_rows(task, algorithm, seed, {metric: values}, steps, status=status))
    return pd.concat(runs)


@pytest.mark.parametrize("seed", range(3))
def test_any_valid_table_renders(render, seed):
    table = ragged_table(np.random.default_rng(seed))
    groups = groups_of(table)
    assert sum(len(g.runs) + len(g.unscored) for g in groups) == len(
        table.groupby(["task", "algorithm", "seed"])
    )
    for name, content in render(report_of(table)).items():
        assert not (name.endswith(".html") and re.search(r"[>\s\[]nan[<\s,\]]", content))


def test_a_pool_says_whom_a_short_run_has_cut(render):
    brief = run_rows("3m", "mine", 1, {"test/win_rate": 0.2}, STEPS[:5])
    shown = render(report_of(flat("3m", "qmix", [0.9]), brief), ["aggregates"])["aggregates.html"]
    assert "where another algorithm stops: QMIX on 3m." in shown and "3m at 20k steps" in shown


@pytest.mark.parametrize(("weak", "label"), [("qmix", "QMIX"), ("emix", "EMIX")])
def test_a_pool_of_returns_says_who_sets_a_scale_that_others_can_pass(render, weak, label):
    report = report_of(flat("stag_hunt", weak, [-10, 0]), flat("stag_hunt", "mine", [30, 30]))
    shown = render(report, ["aggregates"])["aggregates.html"]
    assert f"0 and 1 are the lowest and the highest evaluation of {label}." in shown
    assert "interquartile mean, 4.00" in shown and "0 to 1" not in shown


@pytest.mark.parametrize(("version", "is_named"), [("battle-2", True), (VERSION, False), ("4.10", False)])
def test_an_earlier_simulator_is_named_on_the_page(render, version, is_named):
    files = render(report_of(flat("3m", "qmix", [0.5], version=version)), ["runs"])
    assert (f"Battles were played in {version}" in files["runs.html"]) == is_named


@pytest.mark.parametrize(("at_20", "words"), [(-4, "as this test requires"), (30, "do not show")])
def test_the_stress_page_says_whether_more_prey_were_harder(render, at_20, words):
    runs = flat("predator_prey_easy", "qmix", 13 + NOISE), flat("predator_prey_20", "qmix", at_20 + NOISE)
    runs += (flat("predator_prey_20", "emix", NOISE),)
    stress = render(report_of(*runs), ["stress"])["stress.html"]
    assert words in stress and "1.00 for each prey" in stress


def test_the_fidelity_page_shows_a_miss_and_keeps_text_as_text(render, tmp_path):
    rows = [row(check=check, simulator=2.0, source="<script>", quantity="<b>") for check in TITLES]
    fidelity = Fidelity(version="v", episodes=5, maps=["3m", "8m"], rows=rows)
    (measured := tmp_path / "fidelity.json").write_text(fidelity.model_dump_json())
    page = render(report_of(flat("3m", "qmix", [0.5]), fidelity=measured), ["fidelity"])["fidelity.html"]
    assert f"0 of {len(TITLES)} figures" in page and '"tag bad">misses' in page and ">no evidence" in page
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_every_page_says_which_readings_of_emix_it_is_about(render):
    files = render(report_of(flat("3m", "emix_2020", [0.5]), flat("3m", "qmix", [0.5])), ["runs", "verdicts"])
    for page in ("runs.html", "verdicts.html"):
        assert (
            "<b>EMIX 2020</b> is the authors" in files[page]
            and "stabilised" not in files[page].split("<main>")[0]
        )

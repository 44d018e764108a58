"""The notebooks on awkward tables. They run here as plain scripts, which spares starting a kernel."""

import csv
import io
import re
import runpy
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from emix.analysis import page
from emix.analysis import report as report_module
from emix.analysis.downloads import escape_latex, to_csv
from emix.analysis.grouping import read_groups
from emix.analysis.report import Report
from emix.analysis.sections import success, verdicts
from emix.analysis.site import PAGES, lay_out
from emix.envs.battle.version import VERSION
from emix.resources import project_file
from emix.sources import PACKAGE_ROOT
from emix.tables import write_table
from tests.analysis.made_up import NOISE, STEPS, flat, groups_of, run_rows, whole_study, write_study

AWKWARD = ['<script>alert("x")</script>', "=SUM(1)", "../up", "$(ls) $\\frac$", "_50% {0} & #1"]


@pytest.fixture
def render(monkeypatch):
    def run(report, names=None):
        shown = []
        monkeypatch.setattr(page, "show", lambda *blocks: shown.extend(blocks))
        monkeypatch.setattr(report_module, "open_report", lambda _: report)
        bodies = {}
        for name in names or [name for name in PAGES if name not in ("fidelity", "theory", "departures")]:
            runpy.run_path(str(project_file(f"reports/{name}.py")))
            bodies[name] = page.join(shown)
            shown.clear()
        return {name: content.decode() for name, content in lay_out(report, bodies, "emix report").items()}

    return run


def test_a_study_with_no_finished_run_names_every_run(render, tmp_path):
    table = write_study(
        tmp_path, flat("3m", "qmix", [0.5])[:0], [("3m", "emix", 1), ("stag_hunt", "qmix", 2)]
    )
    groups, manifests = read_groups([table])
    files = render(Report(groups, manifests=manifests))
    assert files["index.html"].count("the loss is not finite") == 2
    for name in ("success", "significance", "aggregates", "beta", "stress", "ablations", "surprise"):
        assert "Nothing to show" in files[f"{name}.html"] and "2 runs not scored" in files[f"{name}.html"]
    assert not any(name.endswith(".svg") for name in files)


def test_one_seed_of_one_algorithm_says_that_it_has_no_interval(render):
    files = render(Report(groups_of(flat("3m", "mine", [0.5], backend="sc2", protocol="pymarl"))))
    assert (
        "one seed, no interval" in files["success.html"]
        and "one seed, no interval" in files["aggregates.html"]
    )
    assert (
        "StarCraft II, pymarl protocol" in files["beta.html"] and "The simulator is" not in files["beta.html"]
    )


def test_names_stay_text_everywhere(render, tmp_path):
    runs = [
        flat(task, "mine", 0.5 + NOISE[:2]).assign(algorithm=name) for name in AWKWARD for task in AWKWARD[:2]
    ]
    write_table(pd.concat(runs).assign(protocol=AWKWARD[0]), tmp_path / "table.csv")
    files = render(Report(read_groups([tmp_path / "table.csv"])[0], baseline=AWKWARD[1]))
    assert "&lt;script&gt;" in files["success.html"]
    for name, content in files.items():
        assert re.fullmatch(r"(downloads/)?[a-z0-9_-]+\.[a-z]+", name)
        if name.endswith(".csv"):
            assert "=SUM(1)" not in [cell for row in csv.reader(io.StringIO(content)) for cell in row]
        else:
            assert "<script" not in content
        if name.endswith(".tex"):
            assert not re.search(r"(?<!\\)[_%#]|\\frac", content.split("\n", 1)[1])
    drawn = " ".join(
        ElementTree.fromstring(next(v for k, v in files.items() if k.endswith(".svg"))).itertext()
    )
    assert all(name in drawn for name in AWKWARD)


def test_downloads_keep_numbers_and_defuse_the_rest():
    assert to_csv(pd.DataFrame({"@a": ["−1.5", "-1+2", -3]})) == "'@a\n-1.5\n'-1+2\n-3\n"
    assert escape_latex("3s_vs_3z 5% β") == r"3s\_vs\_3z 5\% $\beta$"


def test_every_symbol_that_the_pages_use_has_a_latex_form():
    sources = [*project_file("reports").glob("*.py"), *(PACKAGE_ROOT / "emix" / "analysis").rglob("*.py")]
    symbols = {symbol for path in sources for symbol in path.read_text(encoding="utf-8")}
    assert "β" in symbols
    assert [symbol for symbol in symbols if not escape_latex(symbol).isascii()] == []


def test_a_map_that_misses_is_marked_in_tables_figures_and_verdicts():
    groups = groups_of(flat("3m", "emix", 0.9 + NOISE), flat("3m", "qmix", 0.5 + NOISE))
    report = Report(groups, standings={(groups[0].scope, "3m"): "misses"})
    svg = b64decode(re.search(r"base64,([^\"]+)", success.curves(report))[1])
    drawn = " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())
    assert '<a href="fidelity.html">misses fidelity targets</a>' in success.final_scores(report)
    for words in ("mean of n seeds", "95% t interval", "EMIX (n=5)", "simulator, fast protocol; misses"):
        assert words in drawn
    assert "fidelity missed or unknown on 1 map" in verdicts.with_evidence(report)


def test_each_source_gets_its_own_verdict_in_the_same_line():
    sources = ({}, 0.9), ({"backend": "sc2", "protocol": "paper"}, 0.1)
    runs = [
        flat("3m", a, s + NOISE, **where)
        for where, ours in sources
        for a, s in (("emix", ours), ("qmix", 0.5))
    ]
    game, simulator = verdicts.headline(Report(groups_of(*runs))).splitlines()
    assert "contradicted" in game and "StarCraft II, paper protocol" in game
    assert "supported" in simulator and "simulator, fast protocol" in simulator


def test_variants_stand_on_their_own_pages_and_a_dead_network_on_the_first(render):
    table = whole_study(maps=("3m",), seeds=2)
    table = pd.concat([table[table.task == "3m"], flat("3m", "emix lr=1", [0.5])])
    files = render(Report(groups_of(table)), ["index", "significance", "ablations"])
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
    assert sum(len(g.runs) + len(g.absent) for g in groups) == len(
        table.groupby(["task", "algorithm", "seed"])
    )
    for name, content in render(Report(groups)).items():
        assert not (name.endswith(".html") and re.search(r"[>\s\[]nan[<\s,\]]", content))


def test_a_pool_says_whom_a_short_run_has_cut(render):
    brief = run_rows("3m", "mine", 1, {"test/win_rate": 0.2}, STEPS[:5])
    shown = render(Report(groups_of(flat("3m", "qmix", [0.9]), brief)), ["aggregates"])["aggregates.html"]
    assert "where another algorithm stops: QMIX on 3m." in shown and "3m at 20k steps" in shown


@pytest.mark.parametrize(("version", "is_named"), [("battle-2", True), (VERSION, False), ("4.10", False)])
def test_an_earlier_simulator_is_named_on_the_page(render, version, is_named):
    files = render(Report(groups_of(flat("3m", "qmix", [0.5], version=version))), ["runs"])
    assert (f"Battles were played in {version}" in files["runs.html"]) == is_named


@pytest.mark.parametrize(("at_20", "words"), [(-4, "as this test requires"), (30, "do not show")])
def test_the_stress_page_says_whether_more_prey_were_harder(render, at_20, words):
    runs = flat("predator_prey_easy", "qmix", 13 + NOISE), flat("predator_prey_20", "qmix", at_20 + NOISE)
    stress = render(Report(groups_of(*runs)), ["stress"])["stress.html"]
    assert words in stress and "1.00 for each prey" in stress

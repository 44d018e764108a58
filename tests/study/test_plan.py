import random
from itertools import product
from pathlib import Path

import pytest
import yaml

from emix import EmixError
from emix.built_in import BUILT_IN
from emix.cli.assignments import parse_assignments
from emix.envs.tasks import map_names
from emix.resources import project_file
from emix.schema import parse
from emix.study.params import Params, read_params
from emix.study.plan import make_plan, plan_study
from emix.training.config import resolve_run
from tests.results.made_up import SIX
from tests.study.support import PREY, document, part, plan

SAMPLE = Path(__file__).parents[1] / "formats" / "v1" / "params.yaml"
ABLATIONS = {"beta=0", "target_mixers=1", "surprise_frozen=true", "surprise_output=relu"}
ABLATIONS |= {"beta=0 soft_target=true"}


def shipped(study):
    return [run.as_run() for run in plan_study(study, project_file("params.yaml")).runs]


def test_a_variant_cannot_take_the_name_of_any_built_in_algorithm():
    with pytest.raises(EmixError, match="A built-in algorithm has this name"):
        plan(part(["qplex"]), variants={"qplex": {"base": "examples.qatten:Qatten"}})


@pytest.mark.parametrize("study", ["smoke", "paper"])
def test_study_holds_every_experiment(study):
    runs = shipped(study)
    changes = {run.changes for run in runs}
    assert {run.algorithm for run in runs} >= set(BUILT_IN if study == "smoke" else SIX)
    assert changes >= ABLATIONS | {"smirl_formula=manuscript", "beta_tuning=armijo"}
    assert changes >= {"beta=0.001", "beta=0.1", "beta=1"}
    assert len({change for change in changes if "beta_tuning=auto" in change}) == 2
    assert {run.task for run in runs} >= {PREY, "predator_prey_20", "stag_hunt"}
    assert any(run.protocol == "paper" and run.base == "emix" for run in runs)
    assert max(run.seed for run in runs) <= 100


def test_paper_study_is_the_papers_matrix():
    runs = shipped("paper")
    plain = [run for run in runs if not run.changes and not run.task.startswith(("predator", "stag"))]
    assert len(plain) == 6 * 12 * 5
    assert {(run.protocol, run.settings["steps"]) for run in runs} == {("paper", 2_000_000)}
    grid = {run.settings["beta"] for run in runs if run.task == "3s_vs_3z" and run.base == "emix"}
    assert grid == {0.001, *(number / 100 for number in range(1, 101))}


def test_survey_has_every_map_and_adds_seeds_on_the_papers_twelve():
    planned = plan_study("survey", project_file("params.yaml"))
    have = {(run.label, run.config.task.name, run.config.seed) for run in planned.runs}
    assert len(map_names()) == 23
    assert have >= set(product(SIX, map_names(), range(1, 6)))
    (growing,) = (question for question in planned.questions if question.schedule)
    assert (growing.sides, len(growing.tasks), growing.margin) == (["emix", "qmix"], 12, 2.3)
    assert not {run.config.seed for run in planned.runs} & set(range(101, 1000))
    grid = {run.config.settings["beta"] for run in planned.runs if run.task == "3s5z" and run.base == "emix"}
    assert grid == {0, 0.001, *(number / 100 for number in range(1, 101))}


@pytest.mark.parametrize(
    ("seeds", "expected"),
    [([1, 2], [1, 2, 1001, 1002, 2001, 2002]), ([1, 1001], [1, 1001, 2001, 3001, 4001, 5001])],
)
def test_points_of_a_sweep_can_have_seeds_of_their_own(seeds, expected):
    runs = plan(part(["emix"], sweep={"beta": [0.1, 0.2, 0.3]}, seeds=seeds, own_seeds=True)).runs
    assert [run.config.seed for run in runs] == expected


def test_own_seeds_beyond_the_largest_are_refused():
    with pytest.raises(EmixError, match="seed"):
        plan(part(["emix"], sweep={"beta": [0.1, 0.2]}, seeds=[2**32 - 1], own_seeds=True))


def test_paper_study_tries_the_surprise_network_at_the_agents_rate():
    runs = [run for run in shipped("paper") if run.changes.startswith("surprise_lr=")]
    assert len(runs) == 5 * 6
    assert all(run.settings["surprise_lr"] == run.settings["lr"] for run in runs)


def test_default_study_gives_six_algorithms_five_seeds():
    on_3m = {(run.algorithm, run.seed) for run in shipped(None) if run.task == "3m"}
    assert on_3m >= {(algorithm, seed) for algorithm in SIX for seed in range(1, 6)}


def test_format_1_still_opens_whole():
    runs = {
        (run.label, run.config.task.name, run.config.seed): run.config
        for run in plan_study(None, SAMPLE).runs
    }
    assert len(runs) == 10
    slow, grid = runs["qmix_slow", "2s3z", 2], runs["emix_beta_0.1", "stag_hunt", 3]
    assert [slow.settings[key] for key in ("lr", "steps", "test_episodes")] == [1e-4, 2000, 8]
    assert [grid.settings[key] for key in ("beta", "steps", "batch_size")] == [0.1, 500, 4]
    assert (grid.protocol, grid.task.spec().n_agents) == ("paper", 4)


def test_plain_emix_is_a_point_of_the_grid():
    runs = plan(part(["emix"], sweep={"beta": [0.01, 0.1]}), part(["emix"])).runs
    assert [(run.label, run.changes) for run in runs] == [("emix", {}), ("emix_beta_0.1", {"beta": 0.1})]


def test_a_run_is_the_same_whatever_it_is_called():
    swept = plan(part(["emix"], sweep={"beta": [1]}))
    named = plan(part(["a", "b"]), variants={name: {"base": "emix", "set": {"beta": 1.0}} for name in "ab"})
    assert [run.label for run in named.runs] == ["a", "b"]
    assert [run.folder for run in named.jobs] == [swept.runs[0].folder]


def test_narrower_settings_win():
    study = {
        "steps": 10,
        "set": {"gamma": 0.1, "lr": 0.1, "td_lambda": 0.1},
        "per_task": {PREY: {"gamma": 0.2}},
    }
    variants = {"mine": {"base": "qmix", "set": {"lr": 0.4}}}
    (run,) = plan(part(["mine"], steps=30, set={"lr": 0.3}), variants=variants, **study).runs
    assert [run.config.settings[key] for key in ("td_lambda", "gamma", "steps", "lr")] == [0.1, 0.2, 30, 0.4]


def test_shared_setting_goes_to_the_algorithms_that_have_it():
    coma, qmix = plan(part(["coma", "qmix"], set={"critic_lr": 0.5})).runs
    assert coma.config.settings["critic_lr"] == 0.5
    assert qmix.folder == plan(part(["qmix"])).runs[0].folder


def test_command_line_gives_the_planned_run():
    settings = {"lr": 1e-7, "optimiser": "rmsprop", "compiled": False, "task.grid_size": 8}
    (run,) = plan(part(set=settings)).runs
    words = run.train_arguments()
    overrides = parse_assignments([words[at + 1] for at, word in enumerate(words) if word == "--set"])
    assert resolve_run(*words[:2], seed=1, protocol="fast", overrides=overrides) == run.config


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (document(part(["qmxi"])), "part p1: Unknown algorithm 'qmxi'. Did you mean 'qmix'"),
        (document(part(["slwo"]), variants={"slow": {"base": "qmix"}}), "Did you mean 'slow'"),
        (document(part(tasks=["2s3x"])), "Did you mean '2s3z'"),
        (document(part(seed=[1])), "Did you mean 'seeds'"),
        (document(part(), protocl="fast"), "Did you mean 'protocol'"),
        (document(part(), protocol="fats"), "Did you mean 'fast'"),
        (document(part(), backend="sc"), "Did you mean 'sc2'"),
        (document(part(), set={"gama": 0.9}), "Did you mean 'gamma'"),
        (document(part(set={"beta": 0.1})), "Unknown setting 'beta'"),
        (document(part(sweep={"gama": [0.9]})), "Did you mean 'gamma'"),
        (document(part(), per_task={"predator_prey": {"steps": 5}}), f"Did you mean '{PREY}'"),
        (document(part(), fidelity={"maps": ["3n"]}), "Unknown map '3n'"),
        (document(part(), variants={"x": {"base": "qmxi"}}), "variant x: .*Did you mean 'qmix'"),
        (document(part(), variants={"qmix": {"base": "vdn"}}), "built-in algorithm has this name"),
        (document(part(), variants={"x": {"base": "vdn", "set": {"task.prey": 2}}}), "per_task"),
        (document(part()) | {"study": "mien"}, "Did you mean 'mine'"),
        (document(part(seeds=[1, 1])), "1 is listed twice"),
        (document(part(seeds=[True])), "seeds.0"),
        (document(part(seeds=[-1])), "seeds.0"),
        (document(part(seeds=[2**32, 1])), "seed should be from 0"),
        (document(part(seeds=[])), "at least 1"),
        (document(part(steps=0)), "steps"),
        (document(part(set={"lr": float("nan")})), "lr"),
        (document(part(), part(seeds=[2], steps=77)), "two kinds of run, in parts p1 and p2: steps is"),
        (document(part(["qmix", "vdn"], seeds=list(range(10_001)))), "limit of 20,000 runs"),
        (document(part(sweep={f"k{n}": list(range(99)) for n in range(99)})), "limit of 20,000 runs"),
        (document(part(["nowhere:Mine"])), "no nowhere.py"),
    ],
)
def test_bad_study_is_refused_with_its_cause(data, message):
    with pytest.raises(EmixError, match=message):
        make_plan(parse(Params, data, "params.yaml"))


@pytest.mark.parametrize(
    "name", ["a b", "../up", "$(touch x)", "<script>", "=SUM(1)", "it's", "5%", "{x}", "-f"]
)
def test_unsafe_names_are_refused(name):
    as_study = {"study": name, "studies": {name: document(part())["studies"]["mine"]}}
    for data in (
        as_study,
        document(part(), variants={name: {"base": "qmix"}}),
        document(part([name, f"m:{name}"])),
    ):
        with pytest.raises(EmixError, match=r"cannot be a name|Unknown algorithm"):
            make_plan(parse(Params, data, "params.yaml"))


def test_key_left_empty_counts_as_left_out():
    data = document(part(set=None, sweep=None), description=None) | {"variants": None}
    assert make_plan(parse(Params, data, "params.yaml")) == plan(part())


def test_newer_format_is_refused():
    Path("params.yaml").write_text("format: 2\nsomething_new: 1\n")
    with pytest.raises(EmixError, match="Upgrade emix"):
        read_params()


def test_damaged_study_is_planned_or_refused():
    rng = random.Random(0)
    junk = [None, True, -1, 0, 1e400, 10**30, "", "x", "a:b", [], [[1]], [None], {}, {1: 2}, {"a": {"b": []}}]
    refused = 0
    for _ in range(300):
        data = node = yaml.safe_load(SAMPLE.read_text())
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or (node is not data and rng.random() < 0.15):
                break
            node = node[key]
        node[key] = rng.choice(junk)
        try:
            make_plan(parse(Params, data, "params.yaml"))
        except EmixError:
            refused += 1
    assert 200 < refused < 300

"""Which edits make a run another run."""

import sys

import pytest

from emix.sources import PACKAGE_ROOT, meaning
from emix.training import identity
from tests.training.support import tiny_config


def files(algorithm, family="battle"):
    paths = identity.learner_files(algorithm) | identity.environment_files(family)
    return {path.relative_to(PACKAGE_ROOT).as_posix() for path in paths}


def test_a_run_depends_on_the_code_that_it_trains_with_and_no_other():
    shared = {"emix/training/loop.py", "emix/learning/kernels/gru.py", "emix/envs/streams.py"}
    assert shared | {
        "baselines/qmix.py",
        "emix/learning/kernels/mixer.py",
        "emix/envs/battle/env.py",
    } <= files("qmix")
    assert shared | {"emix/surprise/kernels/wide.py", "emix/envs/grid/board.py"} <= files("emix", "stag_hunt")
    unrelated = (
        "emix/reporting",
        "emix/results",
        "emix/cli",
        "emix/surprise",
        "emix/envs/grid",
        "baselines/coma",
    )
    assert not [name for name in files("qmix") if name.startswith(unrelated)]
    assert "emix/learning/mixer.py" not in files("vdn")


def test_settings_seed_and_task_each_change_the_digest():
    configs = (
        tiny_config(),
        tiny_config(seed=2),
        tiny_config(gamma=0.9),
        tiny_config(task="8m"),
        tiny_config("vdn"),
    )
    assert len(set(map(identity.run_digest, configs))) == len(configs)
    assert identity.run_digest(tiny_config("emix", beta=1)) == identity.run_digest(
        tiny_config("emix", beta=1.0)
    )


@pytest.mark.parametrize(
    ("helper", "retrains"),
    [("WIDTH = 2\n", True), ('"""Words."""\n\nWIDTH = (1)  # words\n', False)],
)
def test_an_edit_to_a_users_helper_retrains_but_a_comment_does_not(tmp_path, monkeypatch, helper, retrains):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    (tmp_path / "mine.py").write_text(
        "import my_helper\nfrom baselines.vdn import VDN\nclass Mine(VDN): pass\n"
    )
    digests = []
    for text in ("WIDTH = 1\n", helper):
        (tmp_path / "my_helper.py").write_text(text)
        identity._learner_digest.cache_clear()
        digests.append(identity.run_digest(tiny_config("mine:Mine")))
    assert (digests[0] != digests[1]) == retrains


def test_an_edit_to_the_package_of_a_users_algorithm_retrains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_lab").mkdir()
    (tmp_path / "my_lab" / "mine.py").write_text("from baselines.vdn import VDN\nclass Mine(VDN): pass\n")
    digests = set()
    for text in ("WIDTH = 1\n", "WIDTH = 2\n"):
        (tmp_path / "my_lab" / "__init__.py").write_text(text)
        identity._learner_digest.cache_clear()
        digests.add(identity.run_digest(tiny_config("my_lab.mine:Mine")))
    assert len(digests) == 2


@pytest.fixture
def edit(monkeypatch):
    """Make our files seem edited, without touching them."""

    def forget():
        identity._learner_digest.cache_clear()
        identity._environment_digest.cache_clear()

    def change(name):
        assert (PACKAGE_ROOT / name).exists()
        monkeypatch.setattr(
            identity, "meaning", lambda path: meaning(path) + "!" * (path == PACKAGE_ROOT / name)
        )
        forget()

    forget()
    yield change
    forget()


@pytest.mark.parametrize(
    ("name", "retrains"),
    [
        ("baselines/smirl_qmix.py", True),  # through a helper
        ("emix/surprise/network.py", True),  # as a module, inside a function
        ("emix/surprise/kernels/wide.py", True),
        ("emix/training/resumable.py", True),
        ("emix/training/process.py", True),
        ("baselines/coma.py", False),
        ("emix/reporting/site.py", False),
    ],
)
def test_an_edit_to_our_code_retrains_a_users_algorithm_that_runs_it(
    tmp_path, monkeypatch, edit, name, retrains
):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "bonus_helper.py").write_text("from baselines.smirl_qmix import running_gaussian\n")
    (tmp_path / "borrower.py").write_text(
        "import bonus_helper\nfrom baselines.qmix import QMIX\nclass Mine(QMIX):\n"
        "    def energy(self):\n        from emix.surprise import network\n"
    )
    before = identity.run_digest(tiny_config("borrower:Mine"))
    edit(name)
    assert (identity.run_digest(tiny_config("borrower:Mine")) != before) == retrains


@pytest.mark.parametrize("name", ["baselines/qmix.py", "emix/training/loop.py", "emix/envs/battle/env.py"])
def test_an_edit_to_built_in_code_is_recorded_but_retrains_nothing(edit, name):
    run, code = identity.run_digest(tiny_config()), identity.code_digest(tiny_config())
    edit(name)
    assert identity.run_digest(tiny_config()) == run
    assert identity.code_digest(tiny_config()) != code


def test_a_new_version_retrains_just_the_runs_of_that_learner_or_environment(monkeypatch):
    configs = tiny_config(), tiny_config("vdn"), tiny_config("vdn", "stag_hunt")
    first = list(map(identity.run_digest, configs))

    def changed():
        return [identity.run_digest(config) != old for config, old in zip(configs, first, strict=True)]

    monkeypatch.setitem(identity.BUILT_IN, "qmix", identity.BUILT_IN["qmix"]._replace(version=1000))
    assert changed() == [True, False, False]
    monkeypatch.setattr("emix.envs.battle.task.VERSION", "battle-1000")
    assert changed() == [True, True, False]


def test_the_digest_of_a_file_is_the_same_on_every_version_of_python(tmp_path):
    (tmp_path / "code.py").write_text(
        "class A:\n    def f(self, x, w=None):\n        return f'{x[\"é\"]:{w}} {x!r}', 0\n"
    )
    assert meaning(tmp_path / "code.py")[:16] == "82fead84f1e853d0"

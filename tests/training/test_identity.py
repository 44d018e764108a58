"""Which edits make a run another run."""

import sys

import pytest

from emix.sources import PACKAGE_ROOT
from emix.training import identity
from tests.training.support import tiny_config


def files(algorithm, family="battle"):
    return {path.relative_to(PACKAGE_ROOT).as_posix() for path in identity.training_files(algorithm, family)}


def test_a_run_depends_on_the_code_that_it_trains_with_and_no_other():
    shared = {"emix/training/loop.py", "emix/learning/kernels/gru.py", "emix/envs/streams.py"}
    assert shared | {
        "baselines/qmix.py",
        "emix/learning/kernels/mixer.py",
        "emix/envs/battle/env.py",
    } <= files("qmix")
    assert shared | {"emix/surprise/kernels/wide.py", "emix/envs/grid/board.py"} <= files("emix", "stag_hunt")
    unrelated = (
        "emix/analysis",
        "emix/tables",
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
        identity._code_digest.cache_clear()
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
        identity._code_digest.cache_clear()
        digests.add(identity.run_digest(tiny_config("my_lab.mine:Mine")))
    assert len(digests) == 2

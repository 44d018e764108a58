import ast
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import baselines
import emix
from baselines.smirl_qmix import manuscript_bonus
from emix import EnvSpec
from tests.learning.support import make_learner, random_batch, random_episode

ONE_DIMENSION = EnvSpec(1, 2, 1, 1, episode_limit=4)


def prepared(states, **settings):
    episode = random_episode(np.random.default_rng(0), len(states) - 1, ONE_DIMENSION)
    episode = replace(episode, state=np.float32(states)[:, None], reward=np.ones(len(episode), np.float32))
    return make_learner("smirl_qmix", ONE_DIMENSION, **settings).prepare(episode)


def test_bonus_judges_each_state_by_those_before_it():
    # The first jump is 20 floors and meets the cap. Then μ = 1 and σ = 1, so that 3 has z = 2.
    assert prepared([0, 2, 3]).reward == pytest.approx([1 - 0.01 * 12.5, 1 - 0.01 * (math.log(10) + 2)])


def test_a_state_that_never_changes_costs_nothing():
    assert prepared([0.7] * 4).reward == pytest.approx([1, 1, 1])


def test_the_mixer_reads_the_statistics_and_the_time():
    np.testing.assert_allclose(prepared([0, 2]).state, [[0, 0, 0.1, 0], [2, 1, 1, 0.25]])


def test_the_manuscripts_formula_pays_for_surprise():
    bonus = manuscript_bonus(torch.tensor([[0.0], [0], [0], [4]]), floor=0.1)
    assert bonus[:, 0].tolist() == pytest.approx(
        [math.log(3) / 2 + z2 / 2 for z2 in (1 / 3, 1 / 3, 1 / 3, 3)]
    )


@pytest.mark.parametrize(("weight", "same"), [(0.0, True), (0.01, False)])
def test_the_manuscript_variant_is_qmix_but_for_its_bonus(weight, same):
    learners = (
        make_learner("smirl_qmix", smirl_formula="manuscript", smirl_weight=weight),
        make_learner("qmix"),
    )
    ours, qmix = (learner.update(random_batch(learner), 0, 0.0) for learner in learners)
    assert (ours == qmix) == same


def test_baselines_use_only_what_emix_exports():
    for path in Path(baselines.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("emix"):
                assert node.module == "emix", path
                assert {alias.name for alias in node.names} <= set(emix.__all__), path

"""With identical algorithms, findings occur no more often than the stated level."""

import numpy as np
import pytest

from emix.compare.u_tests import compare
from emix.paper import published
from emix.results.groups import Group, Scope
from emix.results.names import WIN_RATE
from emix.results.run import Run
from emix.stats.curves import Curve
from tests.paper.claims import CLAIMS, judge
from tests.results.made_up import SIX

STUDIES = 200
WIN_RATES = {
    "bell": lambda rng, n: rng.normal(0.6, 0.1, n),
    "tied at the ceiling": lambda rng, n: rng.binomial(32, 0.97, n) / 32,
    "learns or fails": lambda rng, n: rng.binomial(32, rng.choice([0.0, 0.95], n)) / 32,
}


def study(rng, draw, algorithms, maps, seeds, lead=0.0):
    def runs(scores):
        return [
            Run(seed=seed, curves={"test/win_rate": Curve(np.array([1]), scores[[seed]])})
            for seed in range(seeds)
        ]

    return [
        Group(
            Scope("sim", "fast"),
            "",
            task,
            name,
            name,
            {},
            WIN_RATE,
            runs(draw(rng, seeds) + lead * (name == "emix")),
            steps=1,
        )
        for task in published.MAPS[:maps]
        for name in algorithms
    ]


def share_with_a_finding(draw, maps, lead):
    rng = np.random.default_rng(0)
    studies = (study(rng, draw, ["emix", "qmix"], maps, 5, lead) for _ in range(STUDIES))
    return np.mean(
        [any(pair.p_holm <= 0.05 for pair in compare(groups, "qmix").values()) for groups in studies]
    )


@pytest.mark.parametrize("shape", WIN_RATES)
def test_u_tests_after_holm(shape):
    assert share_with_a_finding(WIN_RATES[shape], maps=4, lead=0) <= 0.05


def test_the_same_simulation_finds_a_real_difference():
    assert share_with_a_finding(WIN_RATES["bell"], maps=1, lead=0.3) > 0.9


@pytest.mark.parametrize(("maps", "seeds"), [(1, 4), (2, 5)])
@pytest.mark.parametrize("shape", WIN_RATES)
@pytest.mark.parametrize("topic", ["Against QMIX", "Against the other rivals"])
def test_verdicts_of_one_topic(topic, shape, maps, seeds):
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(STUDIES):
        groups = study(rng, WIN_RATES[shape], SIX, maps, seeds)
        for claim in (claim for claim in CLAIMS[topic] if not claim.needs_every_task):
            verdict = judge(claim, groups).verdict
            # Identical algorithms are level, so supporting that claim is right.
            if verdict == "contradicted" or (verdict == "supported" and claim.above >= 0):
                wrong += 1
                break
    assert wrong / STUDIES <= 0.05

from math import log

import numpy as np
import pytest

from emix.paper.theory import checks, tabular
from emix.paper.theory.energy import conjugate, expansion, log_product_of_sums, log_sum_of_products

# One state that pays 1 for ever, so V* = 10. Two agents of surprise 0 give Φ = log 2.
ONE_STATE = tabular.Mdp(np.ones((1, 1, 1)), np.ones((1, 1)), np.zeros((1, 2)), gamma=0.9)


def test_the_operator_never_expands_and_a_shift_attains_one():
    first, second = np.random.default_rng(1).normal(scale=5, size=(2, 1000, 4))
    assert expansion(first, second).max() <= 1
    assert expansion(first, first - 3) == pytest.approx(1)


def test_a_sum_of_products_drops_the_cross_terms():
    assert log_product_of_sums(np.zeros((2, 2))) == pytest.approx(log(4))
    assert log_sum_of_products(np.zeros((2, 2))) == pytest.approx(log(2))
    one_agent = np.array([[1.0], [2.0]])
    assert log_product_of_sums(one_agent) == log_sum_of_products(one_agent) == 3


def test_the_conjugate_is_the_negative_entropy():
    assert conjugate(np.array([0.5, 0.25, 0.25])) == pytest.approx(-1.5 * log(2))


def test_the_iteration_and_both_bounds_in_closed_form():
    decay = 0.9 ** np.arange(51)
    assert tabular.errors(ONE_STATE, 0.1, 50)[:, 0] == pytest.approx(-10 * decay + log(2) * (1 - decay))
    assert tabular.corrected_bound(ONE_STATE, 0.1, 50) == pytest.approx(10 * decay + log(2) * (1 - decay))
    printed = (1 + 10**0.5) * decay + 0.1 * log(2)
    assert tabular.printed_bound(ONE_STATE, 0.1, 50, growing=False) == pytest.approx(printed)
    surprised = ONE_STATE._replace(surprise=np.ones((1, 2)))
    assert tabular.printed_bound(surprised, 0.1, 50, growing=True)[-1] == pytest.approx(
        printed[-1] + 0.1 * 50
    )


def test_policy_iteration_finds_the_fixed_point():
    mdp = tabular.random_mdp(3)
    values = tabular.optimal_values(mdp)
    assert tabular.bellman(mdp, values) == pytest.approx(values, abs=1e-10)


def test_the_target_pays_for_a_rise_in_surprise():
    q = tabular.emix_q_values(checks.fork((0, 0), (0.1, 1.0)), 0.01, soft=False)
    assert q[0] == pytest.approx([0.001, 0.01])


def test_only_the_soft_target_without_energy_is_soft_q_learning():
    mdp = tabular.random_mdp(1)
    assert tabular.soft_optimality_gap(mdp, tabular.emix_q_values(mdp, 0, soft=True)) < 1e-9
    assert tabular.soft_optimality_gap(mdp, tabular.emix_q_values(mdp, 0, soft=False)) > 1
    assert tabular.soft_optimality_gap(mdp, tabular.emix_q_values(mdp, 1, soft=True)) > 0.1


def test_soft_values_pass_through_a_sum_but_not_through_a_mixer():
    of_sum, of_network = checks.soft_mixing().values()
    assert of_sum < 1e-12 and of_network > 0.1


def test_which_statements_hold():
    holding = [check.source for check in checks.all_checks() if check.holds]
    failing = [check.source for check in checks.all_checks() if not check.holds]
    assert holding == ["Theorem 2", "Theorem 3", "Appendix C", "Appendix E.4"]
    assert failing == ["Theorem 1", "Theorem 2", "Appendix C", "Appendix C", "Appendix C"]
    assert checks.geometric_decay().holds

from math import isnan

import numpy as np
import pytest
from scipy import stats

from emix.stats.estimates import (
    contrast,
    difference,
    mean_band,
    mean_interval,
    seeds_needed,
    standardised_difference,
)

X, Y = np.array([0.7, 0.9, 0.8, 0.95, 0.6]), np.array([0.5, 0.55, 0.7])


def test_intervals_agree_with_scipy():
    assert mean_interval(X)[1:] == pytest.approx(tuple(stats.ttest_1samp(X, 0).confidence_interval()))
    assert difference(X, Y)[1:] == pytest.approx(
        tuple(stats.ttest_ind(X, Y, equal_var=False).confidence_interval())
    )
    assert np.ravel(mean_band(X[:, None])) == pytest.approx(mean_interval(X))


def test_one_seed_gives_no_interval():
    assert mean_interval(X[:1]).value == 0.7 and isnan(mean_interval(X[:1]).low)
    assert isnan(difference(X, Y[:1]).high) and isnan(standardised_difference(X, Y[:1]))


def test_tied_seeds_do_not_pass_for_certainty():
    assert contrast([(1, np.ones(4))], min_sd=2).low == pytest.approx(1 - stats.t.ppf(0.975, 3))


def test_standardised_difference():
    assert standardised_difference(np.array([3.0, 5, 7]), np.array([0.0, 2, 4])) == 1.5
    assert standardised_difference(np.full(3, 0.1), np.full(3, 0.1)) == 0


@pytest.mark.parametrize("effect", [0.5, 1.0, 1.5, 2.0, 2.5, 4.0])
def test_the_seeds_needed_do_give_the_power_and_fewer_do_not(effect):
    def power(n):
        x, y = np.random.default_rng(0).normal(size=(2, 2000, n))
        return (
            stats.mannwhitneyu(x + effect, y, axis=1, method="exact" if n < 30 else "auto").pvalue <= 0.05
        ).mean()

    seeds = seeds_needed(effect)
    assert power(seeds) > 0.78 > power(int(0.85 * seeds) - 1)


def test_no_number_of_seeds_detects_nothing():
    assert seeds_needed(0) is None and seeds_needed(np.inf) == 4

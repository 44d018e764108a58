import numpy as np
import pytest
from scipy.stats import permutation_test, spearmanr

from emix.stats.trends import rank_trend, smoothed


def test_a_trend_is_spearmans_and_its_p_that_of_all_permutations():
    x, y = np.arange(6.0), np.array([1, 3, 2, 2, 6, 5.0])
    exact = permutation_test(
        [y], lambda y: abs(spearmanr(x, y)[0]), permutation_type="pairings", alternative="greater"
    )
    assert rank_trend([(x, y)]) == pytest.approx((spearmanr(x, y)[0], exact.pvalue), abs=0.005)


def test_tasks_of_different_levels_make_no_trend():
    assert rank_trend([(np.arange(5.0), np.zeros(5)), (np.arange(5.0, 10), np.ones(5))]) == (0, 1)


def test_the_band_holds_a_flat_curve_95_times_in_100():
    rng, x = np.random.default_rng(0), np.log10([0.001, *np.arange(1, 101) / 100])
    bands = np.array([smoothed(x, rng.normal(size=101), np.array([-3, -1.5, 0]), 0.25) for _ in range(1000)])
    assert ((bands[:, 1] < 0) & (bands[:, 2] > 0)).mean(axis=0) == pytest.approx(0.95, abs=0.02)

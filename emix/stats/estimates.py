"""Means and differences of means with t intervals, and the seeds that a difference takes to detect."""

from collections.abc import Sequence
from math import ceil, nan, pi, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from emix.stats.curves import Floats
from emix.stats.ranks import ALPHA, seeds_to_reject

POWER = 0.8
MOST_SEEDS_FORESEEN = 10_000


class Estimate(NamedTuple):
    """A value and its interval. The ends are NaN where there is none, as with one seed."""

    value: float
    low: float = nan
    high: float = nan

    def within(self, least: float, most: float) -> "Estimate":
        """Cut the interval to the values that are possible."""
        return Estimate(self.value, *np.clip([self.low, self.high], least, most).tolist())


def mean_interval(x: Floats) -> Estimate:
    """Return the mean with its 95% Student t interval."""
    return contrast([(1.0, x)])


def difference(x: Floats, y: Floats) -> Estimate:
    """Return mean(x) - mean(y) with Welch's 95% interval."""
    return contrast([(1.0, x), (-1.0, y)])


def contrast(
    terms: Sequence[tuple[float, Floats]], level: float = 1 - ALPHA, min_sd: float = 0.0
) -> Estimate:
    """Return Σ weight · mean(sample) over independent samples, with the Welch-Satterthwaite interval.

    Args:
        terms: A weight and a sample each.
        level: The interval's coverage.
        min_sd: The least standard deviation to assume, so that a few tied seeds do not pass for certainty.
    """
    value = float(sum(weight * sample.mean() for weight, sample in terms))
    sizes = np.array([len(sample) for _, sample in terms])
    if sizes.min() < 2:
        return Estimate(value)
    variances = np.array([weight**2 * max(sample.var(ddof=1), min_sd**2) for weight, sample in terms]) / sizes
    total = variances.sum()
    if total == 0:
        return Estimate(value, value, value)
    freedom = 1 / ((variances / total) ** 2 / (sizes - 1)).sum()
    half_width = float(stdtrit(freedom, (1 + level) / 2)) * sqrt(total)
    return Estimate(value, value - half_width, value + half_width)


def mean_band(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the mean of [runs, T] and the ends of its 95% t interval, which are NaN for one run."""
    n, mean = len(values), values.mean(axis=0)
    half_width = stdtrit(n - 1, 1 - ALPHA / 2) * values.std(axis=0, ddof=1) / sqrt(n) if n > 1 else nan
    return mean, mean - half_width, mean + half_width


def standardised_difference(x: Floats, y: Floats) -> float:
    """Return the difference of means in units of the two sides' root-mean-square standard deviation."""
    if min(len(x), len(y)) < 2:
        return nan
    if np.ptp(x) == 0 and np.ptp(y) == 0:
        return 0.0 if x[0] == y[0] else float(np.copysign(np.inf, x[0] - y[0]))
    return float(x.mean() - y.mean()) / sqrt((x.var(ddof=1) + y.var(ddof=1)) / 2)


def seeds_needed(effect: float) -> int | None:
    """Return the seeds per algorithm for 80% power of the U test, given Cohen's d. None if too many.

    Guenther's (1981) size for the t test, divided by U's efficiency of 3/π on normal scores, plus one for the
    coarse steps of an exact test.
    """
    if abs(effect) < 1e-6:
        return None
    z_level, z_power = ndtri(1 - ALPHA / 2), ndtri(POWER)
    for_t_test = 2 * ((z_level + z_power) / effect) ** 2 + z_level**2 / 4
    seeds = max(ceil(for_t_test * pi / 3) + 1, seeds_to_reject(1))
    return seeds if seeds <= MOST_SEEDS_FORESEEN else None


def mean_improvement(pairs: Sequence[tuple[float, int, int]], level: float) -> Estimate:
    """Return the mean of U / (n m) over tasks, given (U, n, m) for each.

    The interval has the width that U has when nothing differs and nothing ties, so it leaves out ½
    when a stratified rank test rejects.
    """
    value = float(np.mean([u / (n * m) for u, n, m in pairs]))
    if min(min(n, m) for _, n, m in pairs) < 2:
        return Estimate(value)
    spread = sqrt(sum((n + m + 1) / (12 * n * m) for _, n, m in pairs)) / len(pairs)
    half_width = float(ndtri((1 + level) / 2)) * spread
    return Estimate(value, max(0.0, value - half_width), min(1.0, value + half_width))

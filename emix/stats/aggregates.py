"""Summaries across tasks with stratified bootstrap intervals (Agarwal et al., NeurIPS 2021).

Scores come as one array for each task, with runs on the last axis. Tasks may differ in their number of runs.
Leading axes pass through, which is how all resamples are computed at once.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats

from emix.stats.curves import Floats
from emix.stats.estimates import Estimate

RESAMPLES = 2000
RESAMPLES_AT_ONCE = 250

ByTask = Sequence[Floats]


def interquartile_mean(scores: ByTask) -> Floats:
    """Return the mean of all runs, less the lowest and the highest quarter, with tasks weighted equally.

    A question adds most seeds to cheap tasks, so equal weights for runs would favour the algorithms it names.
    """
    pooled = np.concatenate(scores, axis=-1)
    seeds = np.array([runs.shape[-1] for runs in scores])
    order = pooled.argsort(axis=-1)
    weights = np.repeat(seeds.mean() / seeds, seeds)[order]
    ends, quarter = weights.cumsum(axis=-1), seeds.sum() // 4  # rounded down, as in rliable
    middle = quarter, seeds.sum() - quarter
    kept = ends.clip(*middle) - (ends - weights).clip(*middle)
    return np.average(np.take_along_axis(pooled, order, axis=-1), weights=kept, axis=-1)


def mean(scores: ByTask) -> Floats:
    return np.mean([runs.mean(axis=-1) for runs in scores], axis=0)


def median(scores: ByTask) -> Floats:
    """Return the median of the tasks' means."""
    return np.median([runs.mean(axis=-1) for runs in scores], axis=0)


def profile(scores: ByTask, thresholds: Floats) -> Floats:
    """Return the share of runs above each threshold, with tasks weighted equally, [..., thresholds]."""
    shares = ((runs[..., None] > thresholds).mean(axis=-2) for runs in scores)
    return np.asarray(sum(shares)) / len(scores)


def bootstrap(statistic: Callable[[ByTask], Floats], scores: ByTask) -> tuple[Floats, Floats, Floats]:
    """Return a statistic and the ends of its 95% percentile interval, which are NaN if a task has one run."""
    value = statistic(scores)
    if min(map(len, scores)) < 2:
        return value, value * np.nan, value * np.nan
    result = stats.bootstrap(
        scores,
        # SciPy resamples each task on its own, and wants the resamples on the last axis.
        lambda *resampled, axis: statistic(resampled).T,
        n_resamples=RESAMPLES,
        batch=RESAMPLES_AT_ONCE,
        method="percentile",
        rng=0,
    )
    return value, result.confidence_interval.low, result.confidence_interval.high


def estimate(statistic: Callable[[ByTask], Floats], scores: ByTask) -> Estimate:
    return Estimate(*map(float, bootstrap(statistic, scores)))


def probability_of_improvement(scores: ByTask, baseline: ByTask) -> Estimate:
    """Return the chance that a run beats a baseline run on a task drawn at random, ties counting ½."""

    def chance(both: ByTask) -> Floats:
        pairs = zip(both[: len(scores)], both[len(scores) :], strict=True)
        signs = [np.sign(x[..., :, None] - y[..., None, :]).mean(axis=(-2, -1)) for x, y in pairs]
        return (1 + np.mean(signs, axis=0)) / 2

    return estimate(chance, [*scores, *baseline])

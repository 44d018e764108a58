"""Summaries across tasks with stratified bootstrap intervals (Agarwal et al., NeurIPS 2021).

Scores come as one array for each task, with runs on the last axis. Tasks may differ in their number of runs.
Leading axes pass through, which is how all resamples are computed at once.
"""

from collections.abc import Callable, Sequence

import numpy as np

from emix.analysis.estimates import Estimate
from emix.tables.scores import Floats

RESAMPLES = 2000
PERCENTILES = (2.5, 97.5)

ByTask = Sequence[Floats]


def interquartile_mean(scores: ByTask) -> Floats:
    """Return the mean of all runs, less the lowest and the highest quarter."""
    runs = np.sort(np.concatenate(scores, axis=-1), axis=-1)
    quarter = runs.shape[-1] // 4
    return runs[..., quarter : runs.shape[-1] - quarter].mean(axis=-1)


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
    rng = np.random.default_rng(0)
    resampled = [runs[rng.integers(len(runs), size=(RESAMPLES, len(runs)))] for runs in scores]
    low, high = np.percentile(statistic(resampled), PERCENTILES, axis=0)
    return value, low, high


def estimate(statistic: Callable[[ByTask], Floats], scores: ByTask) -> Estimate:
    return Estimate(*map(float, bootstrap(statistic, scores)))


def probability_of_improvement(scores: ByTask, baseline: ByTask) -> Estimate:
    """Return the chance that a run beats a baseline run on a task drawn at random, ties counting ½."""
    wins = [(1 + np.sign(x[:, None] - y)) / 2 for x, y in zip(scores, baseline, strict=True)]
    value = float(np.mean([pairs.mean() for pairs in wins]))
    if min(min(pairs.shape) for pairs in wins) < 2:
        return Estimate(value)
    rng = np.random.default_rng(0)

    def weights(n: int) -> Floats:
        # A resample is fixed by how often it draws each run, which spares comparing all pairs again.
        return rng.multinomial(n, np.full(n, 1 / n), RESAMPLES) / n

    resampled = sum(((weights(len(pairs)) @ pairs) * weights(pairs.shape[1])).sum(axis=1) for pairs in wins)
    low, high = np.percentile(resampled / len(wins), PERCENTILES)
    return Estimate(value, float(low), float(high))

"""How scores change along a setting that has many values and few seeds at each."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit
from scipy.stats import rankdata

from emix.stats.curves import Floats
from emix.stats.ranks import ALPHA, SAMPLED_PERMUTATIONS


def smoothed(x: Floats, y: Floats, at: Floats, width: float) -> tuple[Floats, Floats, Floats]:
    """Return the mean of y under a Gaussian kernel of that `width`, and the ends of its 95% t interval.

    The interval takes the scatter to be the same everywhere, and ignores what smoothing flattens.
    """

    def weights(places: Floats) -> Floats:
        squares = ((places[:, None] - x) / width) ** 2
        kernel = np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)
        return np.asarray(kernel / kernel.sum(axis=1, keepdims=True))

    to_residuals, shown = np.eye(len(x)) - weights(x), weights(at)
    freedom = (to_residuals**2).sum()
    variance = ((to_residuals @ y) ** 2).sum() / freedom
    half_width = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance * (shown**2).sum(axis=1))
    return shown @ y, shown @ y - half_width, shown @ y + half_width


def rank_trend(tasks: Sequence[tuple[Floats, Floats]]) -> tuple[float, float]:
    """Return Spearman's correlation as a mean over tasks, and its two-sided p from permuting within each."""
    rng, observed, permuted = np.random.default_rng(0), 0.0, np.zeros(SAMPLED_PERMUTATIONS)
    for x, y in tasks:
        first, second = _unit_ranks(x), _unit_ranks(y)
        observed += float(first @ second)
        permuted += [rng.permutation(first) @ second for _ in permuted]
    as_strong = np.count_nonzero(np.abs(permuted) >= abs(observed) - 1e-9)
    return observed / len(tasks), (as_strong + 1) / (len(permuted) + 1)


def _unit_ranks(values: Floats) -> Floats:
    centred = rankdata(values) - (len(values) + 1) / 2
    return np.asarray(centred / (np.linalg.norm(centred) or 1))

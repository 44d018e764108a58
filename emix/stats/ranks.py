"""The Mann-Whitney U test, exact under ties, and Holm's correction. Each value is one run's score."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from math import comb

import numpy as np
from scipy.stats import permutation_test, rankdata

from emix.stats.curves import Floats

ALPHA = 0.05
MAX_EXACT_RUNS = 100  # of both sides together
SAMPLED_PERMUTATIONS = 19_999


def u_statistic(x: Floats, y: Floats) -> float:
    """Return the number of pairs in which x is above y, ties counting ½."""
    return float(rankdata(np.concatenate([x, y]))[: len(x)].sum() - len(x) * (len(x) + 1) / 2)


def u_test(x: Floats, y: Floats) -> float:
    """Return the two-sided p: twice the smaller tail of U over all relabellings of the runs."""
    ranks = (2 * rankdata(np.concatenate([x, y]))).astype(int)  # doubled, so that tied ranks are whole
    if len(ranks) > MAX_EXACT_RUNS:
        sides = np.sort(ranks[: len(x)]), np.sort(ranks[len(x) :])
        sampled = permutation_test(
            sides, lambda first, _, axis: first.sum(axis), n_resamples=SAMPLED_PERMUTATIONS, batch=1000, rng=0
        )
        return float(sampled.pvalue)
    # SciPy's exact U assumes no ties, and listing the permutations is out of reach beyond ten seeds a side.
    ways, observed = _ways_to_sum(tuple(sorted(ranks.tolist())), len(x)), ranks[: len(x)].sum()
    return min(1.0, 2 * float(min(ways[: observed + 1].sum(), ways[observed:].sum()) / ways.sum()))


def upper_tail(u: int, n: int, m: int) -> float:
    """Return P(U >= u) for n runs against m with no ties. This is all that a printed U allows."""
    ways = _ways_to_sum(tuple(range(1, n + m + 1)), n)
    return float(ways[u + n * (n + 1) // 2 :].sum() / ways.sum())


def holm(p_values: Sequence[float]) -> Floats:
    """Return p-values adjusted so that the chance of any false rejection stays within the level."""
    order = np.argsort(p_values)
    stepped = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(stepped))
    return adjusted


def smallest_p(n: int, m: int) -> float:
    """Return the two-sided p when every run of one side is above every run of the other."""
    return min(1.0, 2 / comb(n + m, n))


def seeds_to_reject(family: int) -> int:
    """Return the fewest seeds a side with which a Holm family of this size can reject at all."""
    return next(n for n in count(1) if family * smallest_p(n, n) <= ALPHA)


@lru_cache(maxsize=256)
def _ways_to_sum(ranks: tuple[int, ...], size: int) -> Floats:
    """Count the subsets of `size` ranks by their sum: every permutation, without listing them."""
    ways = np.zeros((size + 1, sum(ranks) + 1))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return ways[size].copy()

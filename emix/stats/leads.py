"""One algorithm's lead over another, as a mean over tasks, and how far unseen failures could move it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, log

import numpy as np
from scipy.optimize import brentq

from emix.stats.curves import Floats
from emix.stats.estimates import Estimate, contrast

# A task on which every run wins looks quiet, but it is where an unseen failure costs the most.
UNSEEN_RATE = 0.02


@dataclass(frozen=True)
class Lead:
    """The runs' scores on each task. A run that diverged is NaN, and counts in no mean."""

    ours: Sequence[Floats]
    theirs: Sequence[Floats]
    floors: Sequence[float]  # what a run that fails scores
    min_sd: float

    @property
    def fewest_seeds(self) -> int:
        return min(len(_scored(runs)) for runs in (*self.ours, *self.theirs))

    @property
    def runs(self) -> int:
        return sum(len(_scored(runs)) for runs in (*self.ours, *self.theirs))

    def first(self, ours: Sequence[int], theirs: Sequence[int]) -> "Lead":
        """Keep so many of each side's runs on each task."""
        return replace(
            self,
            ours=[runs[:n] for runs, n in zip(self.ours, ours, strict=True)],
            theirs=[runs[:n] for runs, n in zip(self.theirs, theirs, strict=True)],
        )

    def with_diverged_as_failed(self) -> "Lead":
        ours, theirs = (
            [np.where(np.isnan(runs), floor, runs) for runs, floor in zip(side, self.floors, strict=True)]
            for side in self._sides
        )
        return replace(self, ours=ours, theirs=theirs)

    def spreads(self) -> Floats:
        """Return the spread between seeds, [side, task], as if there were also some failures not yet seen."""
        sides = self.with_diverged_as_failed()._sides
        seen = np.maximum([[runs.std(ddof=1) for runs in side] for side in sides], self.min_sd)
        drops = np.array([[runs.mean() for runs in side] for side in sides]) - self.floors
        return np.hypot(seen, drops * UNSEEN_RATE**0.5)

    def interval(self, level: float, seeds: int = 0) -> Estimate:
        """Return Welch's interval. With `seeds`, as it would be if each side had that many on each task."""
        pairs = zip(self.ours, self.theirs, strict=True)
        terms = [
            (sign / len(self.ours), _scored(x))
            for pair in pairs
            for sign, x in zip((1, -1), pair, strict=True)
        ]
        return contrast(terms, level, self.min_sd, seeds)

    def allowing_for_failures(self, level: float, seeds: int = 0) -> Estimate:
        """Return the interval with each end moved out by what one side's unseen failures could cost it."""
        value, low, high = self.interval(level, seeds)
        reaches = []
        for side, half_width in zip(self._sides, (value - low, high - value), strict=True):
            scored = list(map(_scored, side))
            drops = np.array([runs.mean() for runs in scored]) - self.floors
            sizes = np.maximum([len(runs) for runs in scored], seeds)
            # Failures come in whole runs, and the few that are seen understate their rate: count one more.
            one_more = (drops / sizes).max() / len(side)
            reaches.append(float(one_more) + hypot(half_width, unseen_loss(drops, sizes, (1 - level) / 2)))
        return Estimate(value, value - reaches[0], value + reaches[1])

    @property
    def _sides(self) -> tuple[Sequence[Floats], Sequence[Floats]]:
        return self.ours, self.theirs


def unseen_loss(drops: Floats, seeds: Floats, error: float) -> float:
    """Return the most that failures could take from a mean over tasks, yet go unseen with chance `error`.

    A failure on a task costs its `drop`. On N runs of like tasks, the rate of failure is 1 - error^(1/N).
    Otherwise the worst case puts the failures where they cost most and are least likely to be seen.
    """
    tasks, costly = len(drops), drops > 0
    if not costly.any():
        return 0.0
    drops, seeds = drops[costly], seeds[costly]
    ease = np.log(seeds / drops)

    def log_survival(multiplier: float) -> Floats:
        return np.minimum(0.0, multiplier + ease)

    lowest = -ease.max() + log(error)
    multiplier = brentq(lambda m: seeds @ log_survival(m) - log(error), lowest - 1, -ease.min())
    return float(drops @ -np.expm1(log_survival(multiplier))) / tasks


def _scored(runs: Floats) -> Floats:
    return runs[~np.isnan(runs)]

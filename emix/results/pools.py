"""Which tasks may be pooled for which algorithms, and their scores on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emix.results.comparisons import STEPS_TOLERANCE
from emix.results.groups import Group, by_algorithm, by_task, common_steps
from emix.results.names import WIN_RATE
from emix.stats.curves import Floats


@dataclass(frozen=True)
class Scale:
    """How one task enters a pool: the step at which it is scored, and the scores that count as 0 and 1."""

    steps: int
    zero: float = 0.0
    one: float = 1.0

    def __call__(self, scores: Floats) -> Floats:
        return (scores - self.zero) / (self.one - self.zero)


@dataclass(frozen=True)
class Pool:
    """Algorithms that all ran the same tasks, in one scope and with one metric."""

    scales: dict[str, Scale]  # by task
    members: dict[str, list[Group]]  # by algorithm, one group for each task

    def finals(self, algorithm: str) -> list[Floats]:
        return [scale(group.scores_at(scale.steps)) for group, scale in self._pairs(algorithm)]

    def areas(self, algorithm: str) -> list[Floats]:
        return [scale(group.areas_at(scale.steps)) for group, scale in self._pairs(algorithm)]

    def part_way(self, algorithm: str, share: float) -> list[Floats] | None:
        """Return the test scores after a share of each task's steps; None if a run had none yet."""
        scores = [
            scale(np.array([np.interp(share * scale.steps, *curve, left=np.nan) for curve in group.curves()]))
            for group, scale in self._pairs(algorithm)
        ]
        return None if np.isnan(np.concatenate(scores)).any() else scores

    def cut_short(self) -> list[Group]:
        """Return the groups that ran well beyond the step at which they are scored here."""
        pairs = [pair for algorithm in self.members for pair in self._pairs(algorithm)]
        return [group for group, scale in pairs if scale.steps < group.steps * (1 - STEPS_TOLERANCE)]

    def _pairs(self, algorithm: str) -> list[tuple[Group, Scale]]:
        return [(group, self.scales[group.task]) for group in self.members[algorithm]]


def pools(groups: Sequence[Group], baseline: str) -> list[Pool]:
    """Pool scored groups of one scope and metric.

    First comes the widest set of tasks that two algorithms share, so that a newcomer with fewer tasks takes
    nothing from the others. If that leaves algorithms out, the tasks common to all make a second pool.
    """
    ran = {name: {group.task for group in members} for name, members in by_algorithm(groups).items()}
    shared = [ran[a] & ran[b] for a in ran for b in ran if a < b]
    widest = max(shared or ran.values(), key=len)
    common = set.intersection(*ran.values())
    candidates = [widest] if common == widest else [widest, common]
    found = [
        _pool([group for group in groups if group.task in tasks and tasks <= ran[group.algorithm]], baseline)
        for tasks in candidates
    ]
    return [pool for pool in found if pool.scales]


def _pool(groups: Sequence[Group], baseline: str) -> Pool:
    scales = {}
    for task, members in by_task(groups).items():
        steps = common_steps(members)
        if steps is None:
            continue
        if members[0].metric == WIN_RATE:
            scales[task] = Scale(steps)
            continue
        # One algorithm's runs set the scale. The range of all would move whenever an algorithm is added.
        reference = next((group for group in members if group.algorithm == baseline), members[0])
        values = np.concatenate([curve.values for curve in reference.curves()])
        if np.ptp(values) > 1e-9:
            scales[task] = Scale(steps, float(values.min()), float(values.max()))
    return Pool(scales, by_algorithm(group for group in groups if group.task in scales))

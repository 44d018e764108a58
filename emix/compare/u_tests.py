"""Each algorithm against a baseline on each task, at equal steps, with Holm's correction across tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from emix.compare.scores import Scores, TaskScores
from emix.results.groups import Group, by_algorithm, by_scope
from emix.stats.ranks import ALPHA, holm, seeds_to_reject, smallest_p, u_statistic, u_test


@dataclass(frozen=True)
class UTest:
    scores: TaskScores  # of the algorithm, and of the baseline
    u: float
    p: float
    p_holm: float
    family: int  # the number of tasks that p_holm allows for
    can_reject: bool  # whether any outcome at all could have been significant

    @property
    def baseline(self) -> Group:
        return self.scores.groups[1]

    @property
    def pairs(self) -> int:
        return len(self.scores.groups[0].runs) * len(self.baseline.runs)

    @property
    def finding(self) -> str:
        if self.p_holm <= ALPHA:
            return "better" if 2 * self.u > self.pairs else "worse"
        return "undecided" if self.can_reject else f"untestable below {seeds_to_reject(self.family)} seeds"


def compare(groups: Sequence[Group], baseline: str) -> dict[Group, UTest]:
    """Test every group against the baseline's in its own scope and task, where there is one."""
    tests: dict[Group, UTest] = {}
    for members in by_scope(groups).values():
        others = [group for group in members if group.algorithm != baseline]
        tests |= compare_with(others, {group.task: group for group in members if group.algorithm == baseline})
    return tests


def compare_with(groups: Sequence[Group], baselines: Mapping[str, Group]) -> dict[Group, UTest]:
    """Test groups of one scope against the given group of each task."""
    tests = {}
    for own in by_algorithm(groups).values():
        family = Scores.of({group.task: group for group in own}, baselines)
        p_values = [u_test(*row.values) for row in family]
        best_cases = holm([smallest_p(*map(len, row.values)) for row in family])
        for row, p, p_holm, best in zip(family, p_values, holm(p_values), best_cases, strict=True):
            tests[row.groups[0]] = UTest(
                row, u_statistic(*row.values), p, float(p_holm), len(family), bool(best <= ALPHA)
            )
    return {group: tests[group] for group in groups if group in tests}

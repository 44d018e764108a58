"""Each algorithm against a baseline on each task, at equal steps, with Holm's correction across tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap

from emix.results.changes import THOSE_THAT_MATTER, as_text
from emix.results.groups import Group, by_scope, common_steps
from emix.stats.curves import Floats
from emix.stats.ranks import ALPHA, holm, seeds_to_reject, smallest_p, u_statistic, u_test
from emix.wording import counted, listed

# Logs whose evaluations follow episode ends stop a little apart, which needs no remark.
STEPS_TOLERANCE = 0.02


@dataclass(frozen=True)
class Comparison:
    group: Group
    baseline: Group
    steps: int  # the last step that both sides reached
    scores: Floats
    baseline_scores: Floats
    u: float
    p: float
    p_holm: float
    family: int  # the number of tasks that p_holm allows for
    can_reject: bool  # whether any outcome at all could have been significant

    @property
    def pairs(self) -> int:
        return len(self.scores) * len(self.baseline_scores)

    @property
    def finding(self) -> str:
        if self.p_holm <= ALPHA:
            return "better" if 2 * self.u > self.pairs else "worse"
        return "undecided" if self.can_reject else f"untestable below {seeds_to_reject(self.family)} seeds"


def compare(groups: Sequence[Group], baseline: str) -> dict[Group, Comparison]:
    """Compare every group with the baseline's in its own scope and task, where there is one."""
    comparisons: dict[Group, Comparison] = {}
    for members in by_scope(groups).values():
        comparisons |= compare_with(
            members, {group.task: group for group in members if group.algorithm == baseline}
        )
    return comparisons


def compare_with(groups: Sequence[Group], baselines: Mapping[str, Group]) -> dict[Group, Comparison]:
    """Compare groups of one scope with the given group of each task."""
    families = defaultdict(list)
    for group in groups:
        other = baselines.get(group.task)
        if other is not None and other is not group and (steps := common_steps([group, other])) is not None:
            families[group.algorithm].append((group, other, steps))
    comparisons = {}
    for family in families.values():
        samples = [(group.scores_at(steps), other.scores_at(steps)) for group, other, steps in family]
        p_values = [u_test(x, y) for x, y in samples]
        corrected = holm(p_values)
        best_case = holm([smallest_p(len(x), len(y)) for x, y in samples])
        for i, ((group, other, steps), (x, y)) in enumerate(zip(family, samples, strict=True)):
            comparisons[group] = Comparison(
                group=group,
                baseline=other,
                steps=steps,
                scores=x,
                baseline_scores=y,
                u=u_statistic(x, y),
                p=p_values[i],
                p_holm=float(corrected[i]),
                family=len(family),
                can_reject=bool(best_case[i] <= ALPHA),
            )
    return {group: comparisons[group] for group in groups if group in comparisons}


def fairness_remarks(groups: Sequence[Group], comparisons: Mapping[Group, Comparison]) -> list[str]:
    """Name each score or comparison that leaves out part of some run, or sets unlike runs side by side."""
    remarks = []
    for group in groups:
        where = f"{group.label} on {group.task}"
        longest = max((int(curve.steps[-1]) for curve in group.curves()), default=0)
        if group.steps < longest * (1 - STEPS_TOLERANCE):
            remarks.append(
                f"{where} is scored at step {group.steps:,}, where its shortest run ends; its longest has "
                f"{longest:,}."
            )
        pair = comparisons.get(group)
        if pair and pair.steps < max(group.steps, pair.baseline.steps) * (1 - STEPS_TOLERANCE):
            remarks.append(
                f"{where} ran {group.steps:,} steps and {pair.baseline.label} {pair.baseline.steps:,}. "
                f"Each mean is at its own last step; they are tested at step {pair.steps:,}. "
                "To compare final scores, train both with the same `steps`."
            )
    return remarks + setting_remarks(
        (group, comparisons[group].baseline) for group in groups if group in comparisons
    )


def setting_remarks(pairs: Iterable[tuple[Group, Group]]) -> list[str]:
    """Say where two algorithms also differ in settings that move scores, other than a variant's own."""
    found: dict[tuple[str, str], dict[str, list[tuple[str, str]]]] = defaultdict(dict)
    for ours, theirs in pairs:
        shared = (
            THOSE_THAT_MATTER
            & ours.settings.keys()
            & theirs.settings.keys() - {*ours.changes, *theirs.changes}
        )
        for key in sorted(shared):
            here, there = as_text(ours.settings[key]), as_text(theirs.settings[key])
            if here != there or " or " in here:
                found[ours.label, theirs.label].setdefault(key, []).append((here, there))
    return [
        f"{a} and {b} also differ in settings that matter: {listed(starmap(_difference, keys.items()), 12)}."
        for (a, b), keys in found.items()
    ]


def _difference(key: str, values: Sequence[tuple[str, str]]) -> str:
    """Name a setting once, though its values may vary from task to task."""
    here, there = (" or ".join(dict.fromkeys(side)) for side in zip(*values, strict=True))
    return f"{key} ({here} against {there})"


def power_remarks(comparisons: Mapping[Group, Comparison]) -> list[str]:
    """Say where there are too few seeds for any outcome to be significant."""
    families = sorted({pair.family for pair in comparisons.values() if not pair.can_reject})
    return [
        f"Over {counted(family, 'task')}, no outcome can be significant at {ALPHA} with fewer than "
        f"{seeds_to_reject(family)} seeds per algorithm (Mann-Whitney U test, Holm's correction). "
        "Comparisons with fewer are untestable, which is no sign of equality."
        for family in families
    ]

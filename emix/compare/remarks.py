"""What a reader must know beside a comparison: unlike runs, unlike settings, or too few seeds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap

from emix.compare.scores import TaskScores
from emix.compare.u_tests import UTest
from emix.results.changes import THOSE_THAT_MATTER, as_text
from emix.results.groups import Group
from emix.stats.curves import STEPS_TOLERANCE
from emix.stats.ranks import ALPHA, seeds_to_reject
from emix.wording import counted, listed


def fairness_remarks(groups: Sequence[Group], tests: Mapping[Group, UTest]) -> list[str]:
    """Name each comparison that leaves out part of some run, or sets unlike runs side by side."""
    remarks = []
    for group in groups:
        where = f"{group.label} on {group.task}"
        pair = tests.get(group)
        if pair and pair.scores.steps < max(group.steps, pair.baseline.steps) * (1 - STEPS_TOLERANCE):
            remarks.append(
                f"{where} ran {group.steps:,} steps and {pair.baseline.label} {pair.baseline.steps:,}. "
                f"Each mean is at its own last step; they are tested at step {pair.scores.steps:,}. "
                "To compare final scores, train both with the same `steps`."
            )
    return remarks + setting_remarks(tests[group].scores for group in groups if group in tests)


def divergence_remarks(groups: Iterable[Group]) -> Iterator[str]:
    if diverged := sum(len(group.diverged) for group in groups):
        yield f"Diverged, and counted at the lowest score: {counted(diverged, 'run')}."


def setting_remarks(rows: Iterable[TaskScores]) -> list[str]:
    """Say where others also differ from the first in settings that move scores, beyond a variant's own."""
    found: dict[tuple[str, str], dict[str, list[tuple[str, str]]]] = defaultdict(dict)
    for ours, theirs in ((row.groups[0], other) for row in rows for other in row.groups[1:]):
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


def power_remarks(tests: Mapping[Group, UTest]) -> list[str]:
    """Say where there are too few seeds for any outcome to be significant."""
    families = sorted({pair.family for pair in tests.values() if not pair.can_reject})
    return [
        f"Over {counted(family, 'task')}, no outcome can be significant at {ALPHA} with fewer than "
        f"{seeds_to_reject(family)} seeds per algorithm (Mann-Whitney U test, Holm's correction). "
        "Comparisons with fewer are untestable, which is no sign of equality."
        for family in families
    ]

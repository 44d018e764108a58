"""Variants of EMIX and SMiRL-QMIX with one part taken out or changed. Groups are of one scope and metric."""

from collections.abc import Sequence

from emix.paper import published
from emix.paper.evidence import twin_qmix
from emix.paper.variants import ABLATION_KEYS
from emix.reporting.score_tables import lead_cell, steps_cell, task_cell
from emix.reporting.tables import Cell, Table
from emix.results.comparisons import Comparison, compare_with
from emix.results.groups import Group, by_task, common_steps, plain, scored
from emix.wording import span

# EMIX less QMIX is the sum of the other two.
SHARES = {
    "EMIX − QMIX": (0, 2),
    "Surprise term: EMIX − TwinQMIX": (0, 1),
    "Second target: TwinQMIX − QMIX": (1, 2),
}


def attribution(groups: Sequence[Group]) -> Table:
    emix, qmix, rows = plain(groups, "emix"), plain(groups, "qmix"), []
    for task, twin in twin_qmix(groups).items():
        trio = [emix[task], twin, qmix[task]] if task in emix and task in qmix else []
        if (steps := common_steps(trio)) is not None:
            seeds = [len(group.runs) for group in trio]
            row = {
                "Task": task_cell(twin),
                "Seeds": Cell(span(seeds), values={"": min(seeds)}),
                "Steps": steps_cell(steps),
            }
            leads = {
                f"{name} ({twin.lead_unit})": lead_cell(trio[a], trio[b], steps)
                for name, (a, b) in SHARES.items()
            }
            rows.append(row | leads)
    note = "Differences of the mean final scores, with Welch's 95% intervals."
    return Table(f"EMIX's lead, split ({groups[0].scope.label})", rows, note)


def with_parents(groups: Sequence[Group]) -> list[list[Group]]:
    """Return each task's variants, after the algorithms that they alter and QMIX."""
    variants = _ablations(groups)
    bases = {"qmix", *(group.base for group in variants)}
    parents = [plain(groups, base) for base in published.ALGORITHMS if base in bases]
    return [
        [*(found[task] for found in parents if task in found), *own]
        for task, own in by_task(variants).items()
    ]


def against_parents(groups: Sequence[Group]) -> dict[Group, Comparison]:
    comparisons: dict[Group, Comparison] = {}
    for base in ABLATION_KEYS:
        comparisons |= compare_with([g for g in _ablations(groups) if g.base == base], plain(groups, base))
    return comparisons


def _ablations(groups: Sequence[Group]) -> list[Group]:
    return [group for group in scored(groups) if group.page == "ablations"]

"""Variants of EMIX and SMiRL-QMIX with one part taken out or changed."""

from collections.abc import Sequence

import pandas as pd

from emix.analysis import plots
from emix.analysis.comparisons import Comparison, compare_with, power_remarks, step_remarks
from emix.analysis.estimates import difference
from emix.analysis.evidence import twin_qmix
from emix.analysis.names import ABLATION_KEYS, ALGORITHM_LABELS
from emix.analysis.page import Block, Cell, grid, join, table
from emix.analysis.report import Report
from emix.analysis.results import Group, Scope, by_task, common_steps, plain
from emix.analysis.sections.common import each_scope, effects_table, notes, scored, source, task_cell
from emix.analysis.wording import interval, number, scale_of, short, span

NO_RUNS = "no ablation has finished."
# EMIX less QMIX is the sum of the other two.
SHARES = {
    "EMIX − QMIX": (0, 2),
    "Surprise term: EMIX − TwinQMIX": (0, 1),
    "Second target: TwinQMIX − QMIX": (1, 2),
}


def attribution(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        emix, qmix, rows = plain(groups, "emix"), plain(groups, "qmix"), []
        for task, twin in twin_qmix(groups).items():
            trio = [emix[task], twin, qmix[task]] if task in emix and task in qmix else []
            if (steps := common_steps(trio)) is None:
                continue
            scores = [group.scores_at(steps) * scale_of(group.metric) for group in trio]
            row = {
                "Task": task_cell(report, twin),
                "n": Cell(span(map(len, scores)), f"{short(steps)} steps"),
            }
            for name, (first, second) in SHARES.items():
                gap = difference(scores[first], scores[second])
                row[name] = Cell(number(gap.value, signed=True), interval(gap, signed=True))
            rows.append(row)
        explained = (
            "Differences of mean final scores (points of win rate, or return) with Welch's 95% intervals."
        )
        return (
            table(f"EMIX's lead, split ({scope.label})", pd.DataFrame(rows), note=explained)
            if rows
            else Block()
        )

    return each_scope(
        report, report.groups, build, "no task has EMIX, QMIX and EMIX with beta=0 all finished."
    )


def figures(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        blocks, variants = [], _ablations(groups)
        parents = [
            plain(groups, base) for base in ALGORITHM_LABELS if base in {"qmix", *(g.base for g in variants)}
        ]
        for task, members in by_task(variants).items():
            shown = [*(found[task] for found in parents if task in found), *members]
            where = source(report, shown[0])
            blocks += [plots.final_score_dots(task, shown, where), plots.learning_curves(task, shown, where)]
        return grid(blocks)

    return each_scope(report, report.groups, build, NO_RUNS)


def effects(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        comparisons: dict[Group, Comparison] = {}
        for base in ABLATION_KEYS:
            comparisons |= compare_with(
                [g for g in _ablations(groups) if g.base == base], plain(groups, base)
            )
        if not comparisons:
            return Block()
        remarks = power_remarks(comparisons) + step_remarks(list(comparisons), comparisons)
        return join([effects_table(report, "Effects of the ablations", comparisons), notes(remarks)])

    return each_scope(
        report, report.groups, build, "no ablation has finished beside the algorithm that it alters."
    )


def _ablations(groups: Sequence[Group]) -> list[Group]:
    return [group for group in scored(groups) if group.role == "ablation"]

"""Final scores, learning curves, the paper's own score, and replays."""

import pandas as pd
from markupsafe import Markup

from emix.analysis import paper, plots
from emix.analysis.comparisons import step_remarks
from emix.analysis.names import ALGORITHM_LABELS, TRAIN_WIN_RATE
from emix.analysis.page import Block, Cell, details, grid, join, note, table
from emix.analysis.report import Report
from emix.analysis.results import IDENTITY, Group, Scope, by_task
from emix.analysis.sections.common import (
    cross_table,
    each_scope,
    notes,
    score_table,
    scored,
    source,
)
from emix.analysis.wording import number, short
from emix.tables.scores import peak_scores

NO_RUNS = "no run of a compared algorithm has finished."


def final_scores(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        return join([score_table(report, "Final test score", groups), notes(step_remarks(groups, {}))])

    return each_scope(report, report.compared, build, NO_RUNS)


def curves(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        tasks = by_task(groups).items()
        return grid(
            plots.learning_curves(task, members, source(report, members[0])) for task, members in tasks
        )

    return each_scope(report, scored(report.compared), build, NO_RUNS)


def seeds(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        tasks = by_task(groups).items()
        return grid(
            plots.final_score_dots(task, members, source(report, members[0])) for task, members in tasks
        )

    return each_scope(report, scored(report.compared), build, NO_RUNS)


def beside_the_paper(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        peaks = {
            group: peak_scores(found) if (found := group.curves(TRAIN_WIN_RATE)) else None for group in groups
        }
        means = {
            group: 100 * p.mean() if p is not None and len(p) else float("nan") for group, p in peaks.items()
        }
        sizes = {group: len(group.curves(TRAIN_WIN_RATE)) for group in groups}

        def cell(group: Group) -> Cell:
            value, spread = paper.SUCCESS[group.task][group.base]
            printed = f"paper {value:.1f} ± {spread:.1f}{'' if group.task in paper.IN_TABLE_5 else '†'}"
            return Cell(number(means[group]), f"n={sizes[group]}, {short(group.steps)} steps\n{printed}")

        rows = [(*g.identity, g.steps, sizes[g], means[g], *paper.SUCCESS[g.task][g.base]) for g in groups]
        return table(
            f"Peak training win rate, % ({scope.label}), beside the paper's (StarCraft II)",
            cross_table(report, groups, cell),
            note="Ours: the highest mean over n seeds within the steps given; a dash where no training win "
            "rate was logged. The paper: five seeds, 2M steps, and a ± of unstated kind. † From the "
            "authors' 2020 manuscript, which agrees with Table 5 on the six maps that both have.",
            data=pd.DataFrame(
                rows, columns=[*IDENTITY, "steps", "n", "peak_percent", "paper", "paper_plus_minus"]
            ),
        )

    groups = [
        g
        for g in scored(report.groups)
        if g.task in paper.MAPS and g.base in ALGORITHM_LABELS and not g.changes
    ]
    return each_scope(report, groups, build, "none of the paper's algorithms finished on any of its 12 maps.")


def replays(report: Report) -> Block:
    frame = Markup(
        '<iframe title="Replay of {}" sandbox="allow-scripts" loading="lazy" srcdoc="{}"></iframe>'
    )
    blocks = [details(f"Replay: {task}", frame.format(task, html)) for task, html in report.replays.items()]
    if not blocks:
        return note("Nothing to show: this report was given no replays. Make them with emix replay.")
    lacking = [task for task in by_task(report.groups) if task not in report.replays]
    return join([*blocks, note(f"No replay of {', '.join(lacking)}.") if lacking else Block()])

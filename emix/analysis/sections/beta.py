"""Success against β, β's path through training, and the three ways of choosing it side by side."""

from collections import Counter

import numpy as np
import pandas as pd

from emix.analysis import plots
from emix.analysis.canvas import GREY, canvas, colour_of, finish
from emix.analysis.estimates import mean_interval
from emix.analysis.names import METRIC_LABELS, PAPER_BETA, WIN_RATE
from emix.analysis.page import Block, Cell, details, grid, join, table
from emix.analysis.report import Report
from emix.analysis.results import Group, Scope, by_task, common_steps, plain
from emix.analysis.sections.common import each_scope, score_cell, source, task_cell
from emix.analysis.tuning import BETA, beta_of, grids, judge_grid, method_of
from emix.analysis.wording import interval, number, scale_of, short, span
from emix.tables.scores import align

EMIX_RANK = 0


def success_against_beta(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        searched = {task: points for task, points in grids(groups).items() if len(points) > 1}
        if not searched:
            return Block()
        qmix = plain(groups, "qmix")
        rows = [
            {
                "Task": task_cell(report, group),
                "β": f"{beta:g}",
                "Steps": group.steps,
                "Final score": score_cell(group),
            }
            for points in searched.values()
            for beta, group in points.items()
        ]
        explained = "Mean over n seeds and its 95% t interval. Win rates are in percent."
        return join(
            [
                grid(_grid_figure(report, points, qmix.get(task)) for task, points in searched.items()),
                details(
                    "The numbers", table(f"The grid of β ({scope.label})", pd.DataFrame(rows), note=explained)
                ),
            ]
        )

    return each_scope(
        report, report.groups, build, "no task has finished EMIX runs at two fixed values of β."
    )


def paths(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        return grid(_path_figure(report, members) for members in by_task(groups).values())

    tuned = [
        group for group in report.groups if method_of(group) in ("armijo", "auto") and group.curves(BETA)
    ]
    return each_scope(report, tuned, build, "no finished run tuned β by Armijo's search or automatically.")


def methods(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        figures, rows = [], []
        for members in by_task(groups).values():
            lines = _methods_on_task(members)
            if not lines:
                continue
            first, scale = members[0], scale_of(members[0].metric)
            caption = (
                "Large dot: mean of n seeds. Bar: 95% t interval (none for one seed). Small dots: seeds. "
            )
            figures.append(
                plots.score_dots(
                    first.task, [row for row, _ in lines], first.metric, caption + source(report, first)
                )
            )
            for row, beta in lines:
                score = Cell(number(row.estimate.value * scale), interval(row.estimate, scale))
                rows.append(
                    {"Task": task_cell(report, first), "Method": row.label, "Final score": score, "β": beta}
                )
        explained = (
            "Mean and 95% t interval, at the last step that all of a task's methods reached. Held-out "
            "scores share the seeds that chose their β, so their interval is approximate and no test is "
            "made of them."
        )
        if not rows:
            return Block()
        return join(
            [grid(figures), table(f"Ways of choosing β ({scope.label})", pd.DataFrame(rows), note=explained)]
        )

    return each_scope(
        report, report.groups, build, "there is no tuned run, and no grid of β with two shared seeds."
    )


def method_label(group: Group) -> str:
    return "Armijo" if method_of(group) == "armijo" else f"Automatic from {beta_of(group):g}"


def _methods_on_task(groups: list[Group]) -> list[tuple[plots.Row, str]]:
    """Return each method's scores with a word on its β, or nothing if no method was tried."""
    points = next(iter(grids(groups).values()), {})
    tuned = [group for group in groups if method_of(group) in ("armijo", "auto")]
    qmix = list(plain(groups, "qmix").values())
    steps = common_steps([*points.values(), *tuned, *qmix])
    choice = judge_grid(points, steps) if points and steps is not None else None
    if steps is None or not (tuned or choice):
        return []
    lines = []
    if fixed := points.get(PAPER_BETA):
        lines.append(
            (plots.seed_row(f"Fixed at {PAPER_BETA}", fixed.rank, fixed.scores_at(steps)), "the paper's")
        )
    if choice:
        counts = ", ".join(f"{beta:g} ({times}×)" for beta, times in Counter(choice.chosen).most_common())
        remark = f"chose {counts}; best on all seeds: {choice.best:g}"
        lines.append((plots.seed_row("Grid, held out", plots.NEUTRAL_RANK, choice.held_out), remark))
    for group in tuned:
        ends = [curve.values[-1] for curve in group.curves(BETA)]
        remark = f"ends at a median of {np.median(ends):.2g}" if ends else "not logged"
        lines.append((plots.seed_row(method_label(group), group.rank, group.scores_at(steps)), remark))
    return lines + [
        (plots.seed_row(group.label, group.rank, group.scores_at(steps)), "none") for group in qmix
    ]


def _grid_figure(report: Report, points: dict[float, Group], qmix: Group | None) -> Block:
    groups = list(points.values())
    first, scale = groups[0], scale_of(groups[0].metric)
    steps = common_steps([*groups, qmix] if qmix else groups)
    if steps is None:
        return Block()
    scores = [group.scores_at(steps) * scale for group in groups]
    betas, sizes = np.array(list(points)), [len(values) for values in scores]
    drawing, axes = canvas(first.task, "β", f"Final {METRIC_LABELS[first.metric].lower()}")
    band = plots.Band(
        f"EMIX (n={span(sizes)})", EMIX_RANK, betas, *np.array(list(map(mean_interval, scores))).T
    )
    legend = plots.draw_bands(axes, [band], marker="o" if len(betas) < 20 else "")
    axes.plot(np.repeat(betas, sizes), np.concatenate(scores), "o", color=GREY, markersize=2)
    if qmix:
        mean, low, high = mean_interval(qmix.scores_at(steps) * scale)
        axes.axhline(mean, color=colour_of(qmix.rank))
        axes.fill_between(betas[[0, -1]], low, high, color=colour_of(qmix.rank), alpha=0.1, linewidth=0)
        legend.append((plots.legend_line(qmix.rank), f"{qmix.label} (n={len(qmix.runs)})"))
    axes.set_xscale("log")
    plots.plain_log_ticks(axes.xaxis)
    if first.metric == WIN_RATE:
        axes.set_ylim(plots.within(plots.PERCENT, axes.get_ylim()))
    caption = (
        f"Line: mean of n seeds at {short(steps)} steps. Band: 95% t interval{plots.unless_one(groups)}."
    )
    return finish(drawing, f"{caption} Small dots: seeds. {source(report, first)}", legend)


def _path_figure(report: Report, groups: list[Group]) -> Block:
    bands = []
    for group in groups:
        steps, values = align(group.curves(BETA))
        label = f"{method_label(group)} (n={len(values)})"
        bands.append(plots.Band(label, group.rank, steps, *np.quantile(values, [0.5, 0, 1], axis=0)))
    drawing, axes = canvas(groups[0].task, "Training steps", "β")
    legend = plots.draw_bands(axes, bands)
    legend.append(
        (axes.axhline(PAPER_BETA, color=GREY, linestyle=":", linewidth=1), f"The paper's {PAPER_BETA}")
    )
    axes.set(ylim=(7e-4, 1.4), yscale="log")
    plots.plain_log_ticks(axes.yaxis)
    plots.shorten_ticks(axes.xaxis)
    return finish(
        drawing, f"Line: median of n seeds. Band: lowest to highest. {source(report, groups[0])}", legend
    )

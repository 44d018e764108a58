"""Success against β, and the ways of choosing it. Groups are of one scope and metric."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emix.compare.claims import level_for
from emix.compare.rule import ERROR
from emix.compare.scores import TaskScores
from emix.paper.beta_grid import (
    BETA,
    evenly_seeded,
    grids,
    judge_grid,
    last_betas,
    swept,
    tuning_label,
    with_tuned_beta,
)
from emix.paper.evidence import lead_of_paper_beta, lead_of_tuning
from emix.paper.pages.influence import DISTANCES, NOISE, TERM, distances
from emix.paper.variants import PAPER_BETA
from emix.reporting import plots
from emix.reporting.canvas import GREY, canvas, colour_of, finish
from emix.reporting.display import Element, conclusion
from emix.reporting.score_tables import mean_score, steps_cell, task_cell
from emix.reporting.tables import Table, estimate_cell
from emix.results.groups import Group, by_task, unmodified
from emix.stats.trends import rank_trend, smoothed
from emix.wording import counted, listed, number, p_value, percent, short, span

EMIX_RANK = 0
DENSE_GRID = 20  # values of β, from which on they are drawn as one smooth curve
SMOOTHING_DECADES = 0.25
RUN_DOTS: dict[str, Any] = {"color": GREY, "markersize": 2, "alpha": 0.5, "zorder": 1}


def summary(groups: Sequence[Group]) -> Element | None:
    """Say which ways of setting β are shown to do better or worse than the paper's."""
    # Each is signed so that above 0 is better than β = 0.01.
    leads = {each.label.removeprefix("against "): (-1, each) for each in lead_of_paper_beta(groups)}
    for method, name in (("armijo", "Armijo's search"), ("auto", "automatic tuning")):
        leads |= {f"{name} {each.label}".strip(): (1, each) for each in lead_of_tuning(groups, method)}
    if not leads:
        return None
    level, found = level_for([each for _, each in leads.values()]), []
    for name, (sign, each) in leads.items():
        value, low, high = each.at_level(level)
        if low > 0 or high < 0:
            found.append(f"{name} is {abs(value):.1f} points {'better' if sign * value > 0 else 'worse'}")
    result = listed(found) if found else "none is shown to win more or less often"
    return conclusion(
        f"Of {counted(len(leads), 'alternative')} to a fixed β = {PAPER_BETA}, {result} "
        f"({percent(1 - ERROR)} confidence over all of them; {groups[0].scope.label})."
    )


def trend(groups: Sequence[Group]) -> Element | None:
    """Say whether scores rise or fall with β, on the tasks that have a dense grid."""
    dense = [
        (own, TaskScores.of([*own.values()])) for own in grids(groups).values() if len(own) >= DENSE_GRID
    ]
    if not (tasks := {row.task: evenly_seeded(points, row.steps) for points, row in dense if row}):
        return None
    correlation, p = rank_trend([*tasks.values()])
    found = "show no trend with" if p > ERROR else "rise with" if correlation > 0 else "fall with"
    return conclusion(
        f"Over {counted(sum(len(scores) for _, scores in tasks.values()), 'run')} on {listed(tasks)}, scores "
        f"{found} β (rank correlation {number(correlation, 2, True)}, p {p_value(p)})."
    )


def score_figures(groups: Sequence[Group]) -> list[Figure | None]:
    qmix = unmodified(groups, "qmix")
    return [score_figure(points, qmix.get(task)) for task, points in swept(groups).items()]


def gradient_figures(groups: Sequence[Group]) -> list[Figure | None]:
    return [gradient_figure(points) for points in swept(groups).values()]


def grid_table(groups: Sequence[Group]) -> Table:
    rows = [
        {"Task": task_cell(group), "β": beta, "Seeds": len(group.runs), "Steps": steps_cell(group.steps)}
        | {f"Final test {group.metric.unit}": estimate_cell(mean_score(group))}
        for points in swept(groups).values()
        for beta, group in points.items()
    ]
    return Table(f"The grid of β ({groups[0].scope.label})", rows, "Mean over seeds, and its 95% t interval.")


def method_figures(groups: Sequence[Group]) -> list[Figure]:
    tried = [(own[0], _methods_on_task(own)) for own in by_task(groups).values()]
    return [plots.score_dots([dot for dot, _ in methods], first) for first, methods in tried if methods]


def method_table(groups: Sequence[Group]) -> Table:
    rows = [
        {"Task": task_cell(own[0]), "Method": dot.label.rpartition(" (")[0], "Seeds": len(dot.seeds)}
        | {f"Final test {own[0].metric.unit}": estimate_cell(dot.estimate), "Its β": remark}
        for own in by_task(groups).values()
        for dot, remark in _methods_on_task(own)
    ]
    note = (
        "Mean and 95% t interval, at the last step that all of a task's methods reached. "
        "Cross-validated scores share the seeds that chose their β, so their interval is approximate."
    )
    return Table(f"Ways of choosing β ({groups[0].scope.label})", rows, note)


def path_figures(groups: Sequence[Group]) -> list[Figure]:
    logged = [group for group in with_tuned_beta(groups) if group.curves(BETA)]
    return list(map(_path_figure, by_task(logged).values()))


def _methods_on_task(groups: list[Group]) -> list[tuple[plots.Dot, str]]:
    """Return each method's scores with a word on its β, or nothing if no method was tried."""
    points, tuned = next(iter(grids(groups).values()), {}), with_tuned_beta(groups)
    qmix = list(unmodified(groups, "qmix").values())
    scores = TaskScores.of([*points.values(), *tuned, *qmix])
    choice = judge_grid(points, scores.steps) if points and scores else None
    if not scores or not (tuned or choice):
        return []
    steps, lines = scores.steps, []
    if fixed := points.get(PAPER_BETA):
        lines.append(
            (plots.seeds_dot(f"Fixed at {PAPER_BETA}", fixed, fixed.scores_at(steps)), "the paper's")
        )
    if choice:
        counts = ", ".join(f"{beta:g} ({times}×)" for beta, times in Counter(choice.chosen).most_common())
        dot = plots.seeds_dot("Grid, cross-validated", groups[0], choice.held_out)._replace(
            rank=plots.NEUTRAL_RANK
        )
        lines.append((dot, f"chose {counts}; best on all seeds: {choice.best:g}"))
    for group in tuned:
        ends = last_betas(group)
        remark = f"ends at a median of {np.median(ends):.2g}" if ends else "not logged"
        lines.append((plots.seeds_dot(tuning_label(group), group, group.scores_at(steps)), remark))
    return lines + [(plots.seeds_dot(group.label, group, group.scores_at(steps)), "none") for group in qmix]


def score_figure(points: dict[float, Group], qmix: Group | None) -> Figure | None:
    groups = list(points.values())
    if not (scores := TaskScores.of([*groups, qmix] if qmix else groups)):
        return None
    first, steps, betas = groups[0], scores.steps, np.array(list(points))
    drawing, axes = _beta_canvas(first.task, f"Final {first.metric.label.lower()}")
    draw = _draw_each_value if len(points) < DENSE_GRID else _draw_smoothed
    legend, caption = draw(axes, points, steps)
    if qmix:
        label, rank, (mean, low, high), _ = plots.seeds_dot(qmix.label, qmix, qmix.scores_at(steps))
        axes.axhline(mean, color=colour_of(rank))
        axes.fill_between(betas[[0, -1]], low, high, color=colour_of(rank), alpha=0.1, linewidth=0)
        legend.append((plots.legend_line(rank), label))
    plots.keep_within(axes, "y", *first.metric.bounds)
    return finish(drawing, f"{caption} Small dots: runs. {plots.source(first)}", legend)


def _draw_each_value(axes: Axes, points: dict[float, Group], steps: int) -> tuple[plots.Legend, str]:
    betas, groups = np.array(list(points)), list(points.values())
    dots = [plots.seeds_dot("", group, group.scores_at(steps)) for group in groups]
    sizes, lines = [len(dot.seeds) for dot in dots], np.array([dot.estimate for dot in dots]).T
    legend = plots.draw_bands(axes, [plots.Band(f"EMIX (n={span(sizes)})", EMIX_RANK, betas, *lines)], "o")
    axes.plot(np.repeat(betas, sizes), np.concatenate([dot.seeds for dot in dots]), "o", **RUN_DOTS)
    line = f"Line: mean of n seeds at {short(steps)} steps."
    return legend, f"{line} Band: 95% t interval{plots.unless_one(groups)}."


def _draw_smoothed(axes: Axes, points: dict[float, Group], steps: int) -> tuple[plots.Legend, str]:
    (logs, scores), betas = evenly_seeded(points, steps), np.geomspace(min(points), max(points), 100)
    bounds = next(iter(points.values())).metric.bounds
    lines = np.clip(smoothed(logs, scores, np.log10(betas), SMOOTHING_DECADES), *bounds)
    legend = plots.draw_bands(axes, [plots.Band(f"EMIX (n={len(scores)})", EMIX_RANK, betas, *lines)])
    axes.plot(10**logs, scores, "o", **RUN_DOTS)
    line = f"Line: mean of nearby runs (a kernel of {SMOOTHING_DECADES} decades) at {short(steps)} steps."
    return legend, f"{line} Band: 95% t interval."


def gradient_figure(points: dict[float, Group]) -> Figure | None:
    """Show where β can matter at all."""
    logged = {beta: group for beta, group in points.items() if group.curves(TERM) and group.curves(NOISE)}
    if len(logged) < 2:
        return None
    first, legend = next(iter(logged.values())), plots.Legend()
    drawing, axes = _beta_canvas(first.task, "Share of QMIX's gradient (%)")
    for rank, metric in ((EMIX_RANK, TERM), (plots.NEUTRAL_RANK, NOISE)):
        shares = [max(np.median(distances(group.runs, metric)), 1e-6) for group in logged.values()]
        (dots,) = axes.plot(list(logged), shares, "o", color=colour_of(rank), markersize=3)
        legend.append((dots, DISTANCES[metric]))
    axes.set_yscale("log")
    plots.plain_log_ticks(axes.yaxis)
    return finish(drawing, f"Dots: median over seeds and steps. {plots.source(first)}", legend)


def _beta_canvas(title: str, ylabel: str) -> tuple[Figure, Axes]:
    drawing, axes = canvas(title, "β", ylabel)
    axes.set_xscale("log")
    plots.plain_log_ticks(axes.xaxis)
    return drawing, axes


def _path_figure(groups: list[Group]) -> Figure:
    bands = [plots.metric_band(tuning_label(group), group.rank, group, BETA, 0.5, 0, 1) for group in groups]
    drawing, axes = plots.steps_canvas(groups[0].task, "β")
    legend = plots.draw_bands(axes, bands)
    legend.append(
        (axes.axhline(PAPER_BETA, color=GREY, linestyle=":", linewidth=1), f"The paper's {PAPER_BETA}")
    )
    axes.set(ylim=(7e-4, 1.4), yscale="log")
    plots.plain_log_ticks(axes.yaxis)
    return finish(
        drawing, f"Line: median of n seeds. Band: lowest to highest. {plots.source(groups[0])}", legend
    )

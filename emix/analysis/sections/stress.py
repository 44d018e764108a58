"""The grid tasks: return against the number of prey, and the stag hunt."""

import numpy as np

from emix.analysis import evidence, plots
from emix.analysis.canvas import GREY, canvas, finish
from emix.analysis.estimates import mean_interval
from emix.analysis.names import prey_count
from emix.analysis.page import Block, grid, join, note
from emix.analysis.report import Report
from emix.analysis.results import Group, Scope, by_algorithm, by_task, common_steps
from emix.analysis.sections.common import each_scope, score_table, scored, source
from emix.analysis.wording import interval, number, span


def predator_prey(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        figures = [_against_prey(report, scored(groups)), *_curves(report, groups)]
        scores = score_table(report, "Final return on predator-prey", groups)
        return join([_premise(groups), grid(figures), scores])

    groups = [group for group in report.compared if prey_count(group.task)]
    return each_scope(report, groups, build, "there are no runs on predator_prey_easy or predator_prey_<n>.")


def stag_hunt(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        figures = _curves(report, groups)
        if finished := scored(groups):
            figures.append(plots.final_score_dots("stag_hunt", finished, source(report, finished[0])))
        return join([grid(figures), score_table(report, "Final return on the stag hunt", groups)])

    groups = [group for group in report.compared if group.task == "stag_hunt"]
    return each_scope(report, groups, build, "there are no runs on stag_hunt.")


def _premise(groups: list[Group]) -> Block:
    """Say whether more prey made the task harder for QMIX, without which there is no stress to withstand."""
    for part in evidence.prey_slope({"qmix": 1.0}, groups):
        slope = part.at_level(0.95)
        measured = f"From {part.label}, QMIX's return changes by {number(slope.value, 2, True)} for each prey"
        if np.isfinite(slope.high):
            measured += f" (95% interval {interval(slope, 1, 2, True)})"
        if slope.high < 0:
            return note(f"{measured}, so more prey make the task harder, as this test requires.", "good")
        return note(f"{measured}. These runs do not show that more prey make the task harder.", "unsure")
    return Block()


def _curves(report: Report, groups: list[Group]) -> list[Block]:
    tasks = by_task(scored(groups)).items()
    return [plots.learning_curves(task, members, source(report, members[0])) for task, members in tasks]


def _against_prey(report: Report, groups: list[Group]) -> Block:
    steps = {
        task: last for task, members in by_task(groups).items() if (last := common_steps(members)) is not None
    }
    groups = [group for group in groups if group.task in steps]
    sizes = sorted({prey_count(task) or 0 for task in steps})
    if len(sizes) < 2:
        return Block()
    bands = []
    for members in by_algorithm(groups).values():
        prey = np.array([prey_count(group.task) for group in members], dtype=float)
        estimates = np.array([mean_interval(group.scores_at(steps[group.task])) for group in members])
        label = f"{members[0].label} (n={span(len(group.runs) for group in members)})"
        bands.append(plots.Band(label, members[0].rank, prey, *estimates.T))
    drawing, axes = canvas("More prey, the same predators", "Prey", "Final test return")
    legend = plots.draw_bands(axes, bands, marker="o")
    axes.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
    axes.set_xticks(sizes)
    band = f"Band: 95% t interval{plots.unless_one(groups)}."
    caption = f"Line: mean of n seeds at {span(steps.values())} steps. {band}"
    return finish(drawing, f"{caption} Stand-in rules. {source(report, groups[0])}", legend)

"""Return against the number of prey. Groups are of one scope."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from emix.compare.scores import TaskScores
from emix.paper import evidence
from emix.reporting import plots
from emix.reporting.canvas import GREY, canvas, finish
from emix.reporting.display import Element, note
from emix.results.groups import Group, by_algorithm, by_task
from emix.results.names import prey_count
from emix.stats.estimates import mean_interval
from emix.stats.ranks import ALPHA
from emix.wording import interval, number, span


def premise(groups: Sequence[Group]) -> Element | None:
    """Say whether more prey made the task harder for QMIX, without which there is no stress to withstand."""
    for quantity in evidence.prey_slope({"qmix": 1.0}, groups):
        slope = quantity.at_level(1 - ALPHA)
        measured = (
            f"From {quantity.label}, QMIX's return changes by {number(slope.value, 2, True)} for each prey"
        )
        if np.isfinite(slope.high):
            measured += f" (95% interval {interval(slope, 2, True)})"
        if slope.high < 0:
            return note(f"{measured}, so more prey make the task harder, as this test requires.", "good")
        return note(f"{measured}. These runs do not show that more prey make the task harder.", "unsure")
    return None


def against_prey(groups: Sequence[Group]) -> Figure | None:
    steps = {row.task: row.steps for own in by_task(groups).values() if (row := TaskScores.of(own))}
    groups = [group for group in groups if group.task in steps]
    sizes = sorted({prey_count(task) or 0 for task in steps})
    if len(sizes) < 2:
        return None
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
    return finish(drawing, f"{caption} Stand-in rules. {plots.source(groups[0])}", legend)

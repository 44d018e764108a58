"""Can the surprise term matter, and does it lower surprise? Groups are of one scope."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure

from emix.paper.health import MET
from emix.reporting import plots
from emix.reporting.canvas import finish
from emix.reporting.score_tables import task_cell
from emix.reporting.tables import Cell, Table, estimate_cell
from emix.results.groups import Group
from emix.results.run import Run
from emix.stats.curves import Floats, align, final_score
from emix.stats.estimates import mean_interval

WHOLE, TERM, NOISE = "gradient/from_qmix", "gradient/surprise_term", "gradient/between_batches"
DISTANCES = {WHOLE: "From QMIX's gradient", TERM: "The surprise term alone", NOISE: "Between two batches"}


def distances(runs: Iterable[Run], metric: str) -> Floats:
    """Return those of every seed and step, in percent."""
    return 100 * np.concatenate([[], *(run.curves[metric].values for run in runs if metric in run.curves)])


def distance_table(groups: Sequence[Group]) -> Table:
    def cell(group: Group, metric: str) -> Cell | None:
        if not len(values := distances(group.runs, metric)):
            return None
        low, median, high = np.quantile(values, [0.1, 0.5, 0.9])
        return Cell(
            f"{median:.3g}", f"{low:.2g} to {high:.3g}", values={"": median, "low": low, "high": high}
        )

    rows = [
        {"Task": task_cell(group), "Algorithm": group.label}
        | {f"{name} (%)": cell(group, metric) for metric, name in DISTANCES.items()}
        for group in groups
        if group.curves(WHOLE)
    ]
    note = "In percent of the norm of QMIX's gradient: the median over seeds and steps, and the middle 80%."
    return Table(f"Distances between gradients ({groups[0].scope.label})", rows, note)


def distance_figure(group: Group) -> Figure | None:
    bands = []
    for rank, metric in enumerate(DISTANCES):
        if group.curves(metric):
            steps, values = align(group.curves(metric))
            lines = np.quantile(np.maximum(100 * values, 1e-6), [0.5, 0, 1], axis=0)
            bands.append(plots.Band(DISTANCES[metric], rank, steps, *lines))
    if not bands:
        return None
    drawing, axes = plots.steps_canvas(f"{group.label} on {group.task}", "Distance (%)")
    legend = plots.draw_bands(axes, bands)
    axes.set_yscale("log")
    plots.plain_log_ticks(axes.yaxis)
    return finish(drawing, f"Line: median of seeds. Band: lowest to highest. {plots.source(group)}", legend)


def surprise_met_table(groups: Sequence[Group]) -> Table:
    rows = [
        {"Task": task_cell(group), "Algorithm": group.label, "Seeds": len(finals)}
        | {"Prediction error (RMSE)": estimate_cell(mean_interval(np.array(finals)), 4)}
        for group in groups
        if (finals := list(map(final_score, group.curves(MET))))
    ]
    note = "Mean over the last 10% of training, with its 95% t interval. Compare within a task only."
    return Table(f"Surprise met in tests ({groups[0].scope.label})", rows, note)

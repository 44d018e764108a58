"""The figures that several pages use. Each names its centre, its band, n and its source."""

import textwrap
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray

from emix.reporting.canvas import GREY, INK, canvas, colour_of, dashes_of, finish
from emix.results.groups import Group
from emix.results.names import WIN_RATE
from emix.stats.curves import Floats, align
from emix.stats.estimates import Estimate, mean_band, mean_interval
from emix.wording import short

Legend = list[tuple[Artist, str]]
PERCENT = (-2.0, 102.0)
ROW_LABEL_CHARACTERS = 26
NEUTRAL_RANK = -1  # for a line that is no algorithm


class Band(NamedTuple):
    """A line with a band around it. The band's edges are NaN where there is none."""

    label: str
    rank: int
    x: Floats | NDArray[np.int64]
    centre: Floats
    low: Floats
    high: Floats


class Dot(NamedTuple):
    """One line of a dot plot."""

    label: str
    rank: int
    estimate: Estimate
    seeds: Floats = np.empty(0)


def centre_and_band(group: Group, values: Floats, median: bool = False) -> Floats:
    """Of [runs, T], return the mean and its interval, or the median and its quartiles, as shown: [3, T]."""
    scaled = values * group.metric.scale
    lines = np.quantile(scaled, [0.5, 0.25, 0.75], axis=0) if median else mean_band(scaled)
    return np.clip(lines, *group.metric.bounds)


def score_band(group: Group, median: bool = False) -> Band:
    steps, values = align(group.curves())
    return Band(
        f"{group.label} (n={len(values)})", group.rank, steps, *centre_and_band(group, values, median)
    )


def metric_band(label: str, rank: int, group: Group, metric: str, *quantiles: float) -> Band:
    """Return a logged metric's mean with its interval, or else three of its quantiles over seeds."""
    steps, values = align(group.curves(metric))
    lines = np.quantile(values, quantiles, axis=0) if quantiles else mean_band(values)
    return Band(f"{label} (n={len(values)})", rank, steps, *lines)


def bands_figure(title: str, ylabel: str, bands: Sequence[Band], caption: str) -> Figure:
    drawing, axes = steps_canvas(title, ylabel)
    return finish(drawing, caption, draw_bands(axes, bands))


def learning_curves(groups: Sequence[Group]) -> Figure:
    first = groups[0]
    drawing = bands_figure(
        first.task, first.metric.label, list(map(score_band, groups)), mean_caption(groups)
    )
    drawing.set_label(f"{first.task}: mean learning curves")
    if first.metric == WIN_RATE:
        drawing.axes[0].set_ylim(PERCENT)
    return drawing


def mean_caption(groups: Sequence[Group]) -> str:
    return f"Line: mean of n seeds. Band: 95% t interval{unless_one(groups)}. {source(groups[0])}"


def final_scores(groups: Sequence[Group]) -> Figure:
    return score_dots([seeds_dot(group.label, group, group.scores) for group in groups], groups[0])


def seeds_dot(label: str, group: Group, scores: Floats) -> Dot:
    scaled, label = scores * group.metric.scale, f"{label} (n={len(scores)})"
    return Dot(label, group.rank, mean_interval(scaled).within(*group.metric.bounds), scaled)


def score_dots(rows: Sequence[Dot], group: Group) -> Figure:
    """`group` gives the task, the metric and the source."""
    caption = f"Large dot: mean of n seeds. Bar: 95% t interval. Small dots: seeds. {source(group)}"
    return dots(group.task, rows, f"Final {group.metric.label.lower()}", caption, limits=group.metric.bounds)


def dots(
    title: str,
    rows: Sequence[Dot],
    xlabel: str,
    caption: str,
    *,
    limits: tuple[float, float] = (-np.inf, np.inf),
    reference: float | None = None,
) -> Figure:
    labels = [textwrap.wrap(row.label, ROW_LABEL_CHARACTERS) for row in rows]
    left = 0.3 + 0.062 * max(len(line) for lines in labels for line in lines)
    height = 0.2 + len(rows) * max(0.33 if len(rows[0].seeds) else 0.25, 0.14 * max(map(len, labels)))
    drawing, axes = canvas(title, xlabel, "", height=height, left=left)
    for place, row in enumerate(rows):
        (value, low, high), colour = row.estimate, colour_of(row.rank)
        # Seeds lie under the bar, where they hide nothing, and apart, so that tied ones stay countable.
        spread = place + np.linspace(0.2, 0.55, len(row.seeds) + 2)[1:-1]
        axes.plot(row.seeds, spread, "o", color=GREY, markersize=2.2, markeredgewidth=0, alpha=0.7)
        axes.plot([low, high], [place, place], color=colour, linewidth=2, solid_capstyle="butt")
        axes.plot([value], [place], "o", color=colour, markersize=7, markeredgecolor="white")
    if reference is not None:
        axes.axvline(reference, color=INK, linewidth=0.8, linestyle=":")
    axes.set_yticks(range(len(rows)), list(map("\n".join, labels)), size=7.5)
    axes.set_ylim(len(rows) - 0.3, -0.6)
    axes.grid(False, axis="y")
    keep_within(axes, "x", *limits)
    return finish(drawing, caption)


def draw_bands(axes: Axes, bands: Sequence[Band], marker: str = "") -> Legend:
    legend: Legend = []
    for band in bands:
        colour, dot = colour_of(band.rank), marker or "o" * (len(band.x) == 1)
        axes.fill_between(band.x, band.low, band.high, color=colour, alpha=0.13, linewidth=0)
        axes.plot(band.x, band.centre, color=colour, linestyle=dashes_of(band.rank), marker=dot, markersize=5)
        legend.append((legend_line(band.rank), band.label + ": seeds share no step" * (not len(band.x))))
    return legend


def source(group: Group) -> str:
    """Return the end of a figure's caption."""
    return f"Source: {'; '.join(filter(None, [group.scope.label, group.fidelity]))}."


def legend_line(rank: int) -> Line2D:
    return Line2D([], [], color=colour_of(rank), linestyle=dashes_of(rank))


def keep_within(axes: Axes, name: Literal["x", "y"], least: float, most: float) -> None:
    """Label only possible values. A margin shows dots at the ends whole, and gives tied scores a scale."""
    if np.isinf(most - least):
        return
    axis, margin = axes.xaxis if name == "x" else axes.yaxis, (most - least) / 50
    low, high = np.clip(axis.get_view_interval(), least, most) + np.array([-margin, margin])
    axes.set(**{f"{name}lim": (low, high)})
    axis.set_ticks([tick for tick in axis.get_majorticklocs() if max(low, least) <= tick <= min(high, most)])


def steps_canvas(title: str, ylabel: str) -> tuple[Figure, Axes]:
    drawing, axes = canvas(title, "Training steps", ylabel)
    axes.xaxis.set_major_formatter(lambda value, _: short(value))
    return drawing, axes


def plain_log_ticks(axis: Axis) -> None:
    """A logarithmic axis labels itself in mathtext, which these figures have switched off."""
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    axis.set_minor_locator(NullLocator())


def unless_one(groups: Sequence[Group]) -> str:
    return " (none for one seed)" if any(len(group.runs) == 1 for group in groups) else ""

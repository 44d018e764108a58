"""The figures that several pages use. Each names its centre, its band, n and its source."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator
from numpy.typing import NDArray

from emix.analysis.canvas import canvas, clipped, colour_of, dashes_of, finish
from emix.analysis.estimates import Estimate, mean_band, mean_interval
from emix.analysis.names import METRIC_LABELS, WIN_RATE
from emix.analysis.page import Block
from emix.analysis.results import Group
from emix.analysis.wording import scale_of, short
from emix.tables.scores import Floats, align

Legend = list[tuple[Artist, str]]
PERCENT = (-2.0, 102.0)
ROW_LABEL_CHARACTERS = 30
NEUTRAL_RANK = -1  # for a line that is no algorithm


class Band(NamedTuple):
    """A line with a band around it. The band's edges are NaN where there is none."""

    label: str
    rank: int
    x: Floats | NDArray[np.int64]
    centre: Floats
    low: Floats
    high: Floats


class Row(NamedTuple):
    """One line of a dot plot."""

    label: str
    rank: int
    estimate: Estimate
    seeds: Floats = np.empty(0)


def learning_curves(title: str, groups: Sequence[Group], source: str) -> Block:
    metric = groups[0].metric
    bands = []
    for group in groups:
        steps, values = align(group.curves())
        mean, half = mean_band(values * scale_of(metric))
        bands.append(
            Band(f"{group.label} (n={len(values)})", group.rank, steps, mean, mean - half, mean + half)
        )
    drawing, axes = canvas(title, "Training steps", METRIC_LABELS[metric])
    legend = draw_bands(axes, bands)
    shorten_ticks(axes.xaxis)
    if metric == WIN_RATE:
        axes.set_ylim(PERCENT)
    return finish(
        drawing, f"Line: mean of n seeds. Band: 95% t interval{unless_one(groups)}. {source}", legend
    )


def final_score_dots(title: str, groups: Sequence[Group], source: str) -> Block:
    rows = [seed_row(group.label, group.rank, group.scores) for group in groups]
    caption = (
        f"Large dot: mean of n seeds. Bar: 95% t interval{unless_one(groups)}. Small dots: seeds. {source}"
    )
    return score_dots(title, rows, groups[0].metric, caption)


def seed_row(label: str, rank: int, scores: Floats) -> Row:
    return Row(f"{label} (n={len(scores)})", rank, mean_interval(scores), scores)


def score_dots(title: str, rows: Sequence[Row], metric: str, caption: str) -> Block:
    xlabel = f"Final {METRIC_LABELS[metric].lower()}"
    return dots(
        title, rows, xlabel, caption, scale=scale_of(metric), limits=PERCENT if metric == WIN_RATE else None
    )


def dots(
    title: str,
    rows: Sequence[Row],
    xlabel: str,
    caption: str,
    *,
    scale: float = 1.0,
    limits: tuple[float, float] | None = None,
    reference: float | None = None,
) -> Block:
    labels = [clipped(row.label, ROW_LABEL_CHARACTERS) for row in rows]
    left = 0.3 + 0.066 * max(map(len, labels))
    drawing, axes = canvas(title, xlabel, "", height=0.2 + 0.25 * len(rows), left=left)
    for place, row in enumerate(rows):
        value, low, high = np.array(row.estimate) * scale
        colour = colour_of(row.rank)
        # Seeds are spread a little, so that tied ones stay countable.
        spread = place + np.linspace(-0.25, 0.25, len(row.seeds) + 2)[1:-1]
        axes.plot([low, high], [place, place], color=colour, linewidth=2, solid_capstyle="butt")
        axes.plot([value], [place], "o", color=colour, markersize=7)
        axes.plot(row.seeds * scale, spread, "o", color="#1c2330", markersize=2.2, alpha=0.7)
    if reference is not None:
        axes.axvline(reference, color="#1c2330", linewidth=0.8, linestyle=":")
    axes.set_yticks(range(len(rows)), labels, size=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(False, axis="y")
    if limits:
        axes.set_xlim(within(limits, axes.get_xlim()))
    return finish(drawing, caption)


def draw_bands(axes: Axes, bands: Sequence[Band], marker: str = "") -> Legend:
    apart = [band for band in bands if not len(band.x)]
    bands = [band for band in bands if len(band.x)]
    legend: Legend = [(legend_line(band.rank), band.label) for band in bands]
    legend += [(legend_line(band.rank), f"{band.label}: seeds share no step") for band in apart]
    if not bands:
        return legend
    for band in bands:
        axes.fill_between(band.x, band.low, band.high, color=colour_of(band.rank), alpha=0.13, linewidth=0)
    points = pd.concat(
        [pd.DataFrame({"x": band.x, "y": band.centre, "line": line}) for line, band in enumerate(bands)],
        ignore_index=True,
    )
    sns.lineplot(
        points,
        x="x",
        y="y",
        hue="line",
        palette={line: colour_of(band.rank) for line, band in enumerate(bands)},
        estimator=None,
        legend=False,
        ax=axes,
    )
    for line, band in zip(axes.lines[-len(bands) :], bands, strict=True):
        line.set(
            linestyle=dashes_of(band.rank), marker=marker or ("o" if len(band.x) == 1 else ""), markersize=5
        )
    return legend


def legend_line(rank: int) -> Line2D:
    return Line2D([], [], color=colour_of(rank), linestyle=dashes_of(rank))


def within(limits: tuple[float, float], view: tuple[float, float]) -> tuple[float, float]:
    """Return an axis's view, widened a little so that tied scores still get a scale, and cut to `limits`."""
    margin = (limits[1] - limits[0]) / 50
    return max(limits[0], view[0] - margin), min(limits[1], view[1] + margin)


def shorten_ticks(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: short(value)))


def plain_log_ticks(axis: Axis) -> None:
    """A logarithmic axis labels itself in mathtext, which these figures have switched off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def unless_one(groups: Sequence[Group]) -> str:
    return " (none for one seed)" if any(len(group.runs) == 1 for group in groups) else ""

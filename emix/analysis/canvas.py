"""One small figure of fixed layout. Pages tile these, so that the same figures suit a laptop and a phone."""

import textwrap
from collections.abc import Sequence
from math import ceil
from typing import Literal

import matplotlib
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emix.analysis.page import Block, figure

# Colour-blind safe: Okabe and Ito's colours for the paper's six algorithms, then Paul Tol's muted ones.
PALETTE = ["#D55E00", "#CC79A7", "#0072B2", "#009E73", "#E69F00", "#56B4E9"]
FURTHER_COLOURS = ["#332288", "#117733", "#882255", "#999933", "#44AA99", "#AA4499", "#000000"]
Dashes = Literal["-", "--", "-.", ":"]
FURTHER_DASHES: list[Dashes] = ["--", "-.", ":"]
GREY = "#5c6470"

# In inches. Fixed margins cost a third of the time of a computed layout.
WIDTH, LEFT, RIGHT, TOP, BELOW_AXES = 4.2, 0.62, 0.16, 0.34, 0.46
LEGEND_ROW, CAPTION_ROW = 0.175, 0.14
CAPTION_CHARACTERS, LEGEND_CHARACTERS, TITLE_CHARACTERS = 76, 52, 44

matplotlib.rcParams.update(sns.axes_style("whitegrid"))
matplotlib.rcParams.update(
    {
        "font.size": 9,
        "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
        "axes.titlesize": 10,
        "axes.titleweight": "bold",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e6e8eb",
        "lines.linewidth": 1.5,
        "svg.fonttype": "none",
        "svg.hashsalt": "emix",
        "text.parse_math": False,  # a name may hold a dollar sign
    }
)


def colour_of(rank: int) -> str:
    if rank < 0:
        return GREY
    return (
        PALETTE[rank]
        if rank < len(PALETTE)
        else FURTHER_COLOURS[(rank - len(PALETTE)) % len(FURTHER_COLOURS)]
    )


def dashes_of(rank: int) -> Dashes:
    if rank < len(PALETTE):
        return "-"
    return FURTHER_DASHES[(rank - len(PALETTE)) // len(FURTHER_COLOURS) % len(FURTHER_DASHES)]


def clipped(label: str, length: int) -> str:
    return label if len(label) <= length else f"{label[: length // 2 - 1]}…{label[-(length // 2) :]}"


def canvas(
    title: str, xlabel: str, ylabel: str, *, height: float = 2.0, left: float = LEFT
) -> tuple[Figure, Axes]:
    """Return a figure whose axes are `height` inches tall. `finish` makes room below them."""
    drawing = Figure(figsize=(WIDTH, height), label=f"{title}: {ylabel or xlabel}")
    axes = drawing.add_axes((left / WIDTH, 0, 1 - (left + RIGHT) / WIDTH, 1), xlabel=xlabel, ylabel=ylabel)
    axes.set_title(
        clipped(title, TITLE_CHARACTERS), pad=9, loc="left", x=(0.1 - left) / (WIDTH - left - RIGHT), y=1
    )
    axes.locator_params(nbins=5)
    return drawing, axes


def finish(drawing: Figure, caption: str, legend: Sequence[tuple[Artist, str]] = ()) -> Block:
    """Add the legend and the caption inside the figure, where a download keeps them, and return its block."""
    lines = textwrap.wrap(caption, CAPTION_CHARACTERS)
    labels = [clipped(label, LEGEND_CHARACTERS) for _, label in legend]
    columns = max(1, min(3, LEGEND_CHARACTERS // max(map(len, labels), default=1)))
    under_legend = 0.08 + CAPTION_ROW * len(lines)
    bottom = under_legend + LEGEND_ROW * ceil(len(labels) / columns) + BELOW_AXES + 0.06
    axes, axes_height = drawing.axes[0], drawing.get_figheight()
    height = bottom + axes_height + TOP
    drawing.set_figheight(height)
    box = axes.get_position()
    axes.set_position((box.x0, bottom / height, box.width, axes_height / height))
    drawing.text(0.1 / WIDTH, 0.04 / height, "\n".join(lines), size=8, color=GREY, va="bottom")
    if legend:
        drawing.legend(
            [handle for handle, _ in legend],
            labels,
            loc=(0.06 / WIDTH, under_legend / height),
            ncols=columns,
            fontsize=8,
            frameon=False,
            columnspacing=1.0,
            handlelength=1.8,
            handletextpad=0.5,
        )
    return figure(drawing)

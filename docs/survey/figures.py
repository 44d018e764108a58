"""The figures of Findings."""

from collections.abc import Iterator

import matplotlib
from matplotlib.figure import Figure

from docs.survey.tables import battles, on_the_papers_maps, simulator_version
from emix.compare.scores import Scores
from emix.paper import published
from emix.paper.beta_grid import swept
from emix.paper.pages.beta import gradient_figure, score_figure
from emix.paper.variants import READINGS
from emix.reporting.canvas import GREY, STYLE, colour_of
from emix.reporting.report import Report
from emix.results.groups import unmodified
from emix.results.names import label_of

APART = 0.18  # between the marks of one map


def leads_by_map(report: Report) -> Figure:
    matplotlib.rcParams.update(STYLE)
    groups, figure = battles(report), Figure(figsize=(9, 3.3), layout="constrained")
    axes, places = figure.subplots(), range(len(published.MAPS))
    for offset, reading in enumerate(READINGS, -1):
        pairs = Scores.of(unmodified(groups, reading), unmodified(groups, "qmix"), tasks=published.MAPS)
        leads, _, highs = zip(*(pair.difference() for pair in pairs), strict=True)
        axes.errorbar(
            [place + APART * (offset - 0.5) for place in places],
            leads,
            [high - lead for lead, high in zip(leads, highs, strict=True)],
            fmt="o",
            markersize=4,
            color=colour_of(pairs.groups[0].rank),
            label=label_of(reading),
        )
    theirs = [published.gain("emix", "qmix", [task]) for task in published.MAPS]
    style = {
        "markersize": 5,
        "color": GREY,
        "markerfacecolor": "white",
        "label": "The paper, on StarCraft II",
    }
    axes.plot([place + 1.5 * APART for place in places], theirs, "D", **style)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    axes.set_xticks(places, published.MAPS, rotation=25, ha="right", rotation_mode="anchor", size=8)
    axes.set_title("Lead over QMIX on each map (percentage points of win rate)")
    axes.legend(ncols=4, loc="upper left", fontsize=8)
    figure.supxlabel(
        f"Dots: our runs in the simulator ({simulator_version(report)}), with 95% intervals over seeds.",
        size=8,
        color=GREY,
    )
    return figure


def by_name(report: Report) -> Iterator[tuple[str, Figure]]:
    """Those of β are the report's own."""
    yield "leads", leads_by_map(report)
    groups = on_the_papers_maps(report)
    for task, points in swept(groups).items():
        wins, gradients = score_figure(points, unmodified(groups, "qmix")[task]), gradient_figure(points)
        assert wins and gradients
        yield from ((f"beta-wins-{task}", wins), (f"beta-gradients-{task}", gradients))

"""The numerical checks of the appendix, as tables and figures."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from emix.paper.theory import checks, tabular
from emix.reporting import plots
from emix.reporting.canvas import FURTHER_COLOURS, GREY, INK, canvas, finish
from emix.reporting.tables import Table

PLOTTED_ITERATIONS = 120


def soft_mixing() -> Table:
    rows = [{"Mixer": name, "Largest error": gap} for name, gap in checks.soft_mixing().items()]
    explained = (
        "Against logsumexp over all joint actions, on 20 random cases of three agents with four actions."
    )
    return Table("Logsumexp per agent before mixing", rows, explained)


def convergence_table() -> Table:
    rows = [
        {
            "β": row.beta,
            "Mean final error": row.floor,
            "Above eq. 33, constant ζ": row.above_printed,
            "…even at the end": row.ends_above_printed,
            "Above eq. 33, growing ζ": row.above_printed_growing,
            "Above the corrected bound": row.above_corrected,
        }
        for row in checks.convergence()
    ]
    explained = (
        f"Counts of {checks.PROBLEMS} random problems, over {checks.ITERATIONS} iterations from V = 0."
    )
    return Table("Where each bound fails", rows, explained)


def convergence_figures() -> list[Figure]:
    mdp, k, figures = tabular.random_mdp(0), PLOTTED_ITERATIONS, []
    states = len(mdp.rewards)
    for beta in checks.BETAS[:3]:
        printed = partial(tabular.printed_bound, mdp, beta, k)
        lines = {
            "Error": (np.linalg.norm(tabular.errors(mdp, beta, k), axis=1), INK, "-"),
            "Corrected bound × √|S|": (tabular.corrected_bound(mdp, beta, k) * states**0.5, GREY, ":"),
            "Eq. 33, constant ζ": (printed(growing=False), FURTHER_COLOURS[2], "--"),
            "Eq. 33, growing ζ": (printed(growing=True), FURTHER_COLOURS[4], "-."),
        }
        drawing, axes = canvas(f"β = {beta:g}", "Iteration k", "2-norm of the error")
        legend = [
            (axes.plot(y, color=colour, linestyle=dashes)[0], name)
            for name, (y, colour, dashes) in lines.items()
        ]
        axes.set(yscale="log", ylim=(3e-3, 300))
        plots.plain_log_ticks(axes.yaxis)
        caption = f"Exact, for one random problem (n=1, no band): {states} states, γ = {mdp.gamma}."
        figures.append(finish(drawing, caption, legend))
    return figures

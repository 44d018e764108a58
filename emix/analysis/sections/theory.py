"""The numerical checks of the appendix, as notes, tables and figures."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from emix.analysis import plots
from emix.analysis.canvas import FURTHER_COLOURS, GREY, canvas, finish
from emix.analysis.page import Block, Cell, grid, table
from emix.analysis.theory import checks, tabular
from emix.analysis.theory.checks import Check

PLOTTED_ITERATIONS = 120


def outcome(check: Check) -> Block:
    tone, verdict = ("good", "Supported") if check.holds else ("bad", "Contradicted")
    line = Markup('<p class="note {}"><b>{}: {}.</b> {}</p>')
    return line.format(tone, verdict, check.statement, check.evidence)


def overview() -> Block:
    rows = [
        {
            "Statement": Cell(check.statement, check.source),
            "Verdict": Cell("supported", tone="good") if check.holds else Cell("contradicted", tone="bad"),
            "Computed": check.evidence,
        }
        for check in checks.all_checks()
    ]
    explained = (
        "One counterexample contradicts a statement. Supported means that none was found, which is no proof."
    )
    return table(
        "The appendix's statements (numerical checks, no training runs)", pd.DataFrame(rows), note=explained
    )


def soft_mixing() -> Block:
    rows = [{"Mixer": name, "Largest error": f"{gap:.2g}"} for name, gap in checks.soft_mixing().items()]
    explained = (
        "Against logsumexp over all joint actions, on 20 random cases of three agents with four actions."
    )
    return table("Logsumexp per agent before mixing", pd.DataFrame(rows), note=explained)


def convergence_table() -> Block:
    rows = [
        {
            "β": f"{row.beta:g}",
            "Mean final error": f"{row.floor:.3g}",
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
    return table("Where each bound fails", pd.DataFrame(rows), note=explained)


def convergence_figures() -> Block:
    mdp, k, figures = tabular.random_mdp(0), PLOTTED_ITERATIONS, []
    states = len(mdp.rewards)
    for beta in checks.BETAS[:3]:
        lines = {
            "Error": (np.linalg.norm(tabular.errors(mdp, beta, k), axis=1), "#1c2330", "-"),
            "Corrected bound × √|S|": (tabular.corrected_bound(mdp, beta, k) * states**0.5, GREY, ":"),
            "Eq. 33, constant ζ": (
                tabular.printed_bound(mdp, beta, k, growing=False),
                FURTHER_COLOURS[2],
                "--",
            ),
            "Eq. 33, growing ζ": (
                tabular.printed_bound(mdp, beta, k, growing=True),
                FURTHER_COLOURS[4],
                "-.",
            ),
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
    return grid(figures)

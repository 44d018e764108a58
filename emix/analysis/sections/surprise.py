"""Surprise values and the energy ratio through training, drawn so that one bad seed shows."""

from collections import Counter

import numpy as np
import pandas as pd
import seaborn as sns

from emix.analysis import health, plots
from emix.analysis.canvas import FURTHER_COLOURS, GREY, canvas, colour_of, finish
from emix.analysis.estimates import mean_band
from emix.analysis.page import Block, Cell, Tone, details, grid, join, note, table
from emix.analysis.report import Report
from emix.analysis.results import Group, Run, Scope, plain
from emix.analysis.sections.common import each_scope, source, task_cell
from emix.analysis.tuning import BETA, grids
from emix.analysis.wording import counted
from emix.tables.scores import align, final_score

NO_RUNS = "no finished run logged surprise/value."
TONES: dict[health.Health, Tone] = {"runaway": "bad", "dead": "bad", "drifting": "unsure", "steady": "good"}
LINES = {"runaway": ("#000000", "-"), "dead": ("#000000", "--"), "drifting": (FURTHER_COLOURS[3], "-")}
MAX_VARIANT_FIGURES = 12
SLIGHT_TERM = 0.001  # under a hundredth of the mean reward of a step in a won battle
DECADES = (0.001, 0.01, 0.1, 1.0)


def alarm(report: Report) -> Block:
    """Return a warning if any surprise network died or ran away."""
    failed = [group for group in _logged(report) if _has_failed(group)]
    if not failed:
        return Block()
    runs = sum(_states(group)["dead"] + _states(group)["runaway"] for group in failed)
    algorithms = list(dict.fromkeys(group.label for group in failed))
    named = ", ".join(algorithms[:6]) + (" and others" if len(algorithms) > 6 else "")
    return note(f"The surprise network died or ran away in {counted(runs, 'run')}, of {named}.", "bad")


def weight(report: Report) -> Block:
    """Return a warning if EMIX's own term was too small for its scores to say much about that term."""
    terms = [
        final_score(energy) * final_score(run.curves[BETA])
        for groups in report.scopes.values()
        for group in plain(groups, "emix").values()
        for run in group.runs
        if (energy := run.curves.get(health.ENERGY_ABS)) and BETA in run.curves
    ]
    if not terms or np.median(terms) >= SLIGHT_TERM:
        return Block()
    return note(
        f"EMIX's surprise term is slight here: in the median run β |E| ends at {np.median(terms):.5f} a "
        "step, where a won battle pays 20 in all. So its lead over QMIX mostly tests its second target "
        "network, and the verdicts on small values of β compare runs that hardly differ.",
        "unsure",
    )


def conditions(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        main = [group for group in groups if group.role == "compared" or _has_failed(group)]
        rest = [group for group in groups if group not in main]
        blocks = [_health_table(report, f"Surprise networks ({scope.label})", main)] if main else []
        if rest:
            others = _health_table(report, f"Surprise networks of the other variants ({scope.label})", rest)
            blocks.append(details("Other β runs and ablations, none dead or runaway", others))
        return join(blocks)

    return each_scope(report, _logged(report), build, NO_RUNS)


def through_training(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        return grid(draw(report, group) for group in groups for draw in (_values, _energy, _agents))

    groups = [group for group in _logged(report) if group.role == "compared"]
    return each_scope(report, groups, build, "no finished run of plain EMIX logged surprise/value.")


def failed_variants(report: Report) -> Block:
    failed = [group for group in _logged(report) if group.role != "compared" and _has_failed(group)]
    more = len(failed) - MAX_VARIANT_FIGURES
    return join(
        [
            grid(_values(report, group) for group in failed[:MAX_VARIANT_FIGURES]),
            note(f"{more:,} more are in the table above, and not drawn.") if more > 0 else Block(),
        ]
    ) or note("Nothing to show: no β run or ablation has a dead or runaway network.")


def energy_by_beta(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        figures = []
        for task, points in grids(groups).items():
            shown = {
                beta: group
                for beta, group in points.items()
                if beta in DECADES and group.curves(health.ENERGY)
            }
            if len(shown) > 1:
                drawing, axes = canvas(task, "Training steps", "Energy ratio E by β", left=0.75)
                bands = [
                    _band(f"β = {beta:g}", group.rank, group, health.ENERGY) for beta, group in shown.items()
                ]
                legend = plots.draw_bands(axes, bands)
                plots.shorten_ticks(axes.xaxis)
                figures.append(finish(drawing, _mean_caption(report, list(shown.values())), legend))
        return grid(figures)

    return each_scope(report, report.groups, build, "no task has EMIX at two of β = 0.001, 0.01, 0.1 and 1.")


def _logged(report: Report) -> list[Group]:
    return [group for group in report.groups if _runs(group)]


def _runs(group: Group) -> list[Run]:
    return [run for run in group.runs if health.VALUE in run.curves]


def _states(group: Group) -> Counter[health.Health]:
    return Counter(map(health.health_of, _runs(group)))


def _has_failed(group: Group) -> bool:
    return not _states(group).keys().isdisjoint(("dead", "runaway"))


def _health_table(report: Report, title: str, groups: list[Group]) -> Block:
    def ends(group: Group, metric: str) -> Cell:
        values = [final_score(curve) for curve in group.curves(metric)]
        if not values:
            return Cell("–")
        low, high = f"{min(values):.3g}", f"{max(values):.3g}"
        return Cell(f"{np.median(values):.3g}", f"{low} to {high}" if low != high else "")

    rows = []
    for group in groups:
        states = _states(group)
        worst = next(state for state in TONES if states[state])
        counts = ", ".join(f"{states[state]} {state}" for state in TONES if states[state])
        lost = f"{len(group.absent)} not scored" if group.absent else ""
        row = {
            "Task": task_cell(report, group),
            "Algorithm": group.label,
            "Seeds": Cell(counts, lost, TONES[worst]),
        }
        metrics = {
            "V": health.VALUE,
            "E": health.ENERGY,
            "|E|": health.ENERGY_ABS,
            "Share alive": health.ALIVE,
        }
        rows.append(row | {name: ends(group, metric) for name, metric in metrics.items()})
    explained = f"Means over the last 10% of training: the median seed, then lowest to highest. {health.RULE}"
    return table(title, pd.DataFrame(rows), note=explained)


def _values(report: Report, group: Group) -> Block:
    drawing, axes = canvas(f"{group.label} on {group.task}", "Training steps", "Surprise value V")
    states, handles = _states(group), {}
    for run in _runs(group):
        state = health.health_of(run)
        colour, dashes = LINES.get(state, (colour_of(group.rank), "-"))
        steps, values = align([run.curves[health.VALUE]])
        marker = "o" if len(steps) == 1 else ""
        (handles[state],) = axes.plot(
            steps, values[0], color=colour, linestyle=dashes, linewidth=1.1, marker=marker
        )
    if states["runaway"]:
        axes.set_yscale("symlog", linthresh=1)
        plots.plain_log_ticks(axes.yaxis)
    # From zero, so that a dead network lies on the floor and a steady one looks flat.
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    plots.shorten_ticks(axes.xaxis)
    legend: plots.Legend = [(line, f"{state} (n={states[state]})") for state, line in handles.items()]
    return finish(drawing, f"One line per seed, no band: mean over agents. {source(report, group)}", legend)


def _energy(report: Report, group: Group) -> Block:
    lines = (("E", group.rank, health.ENERGY), ("|E|", plots.NEUTRAL_RANK, health.ENERGY_ABS))
    bands = [_band(label, rank, group, metric) for label, rank, metric in lines if group.curves(metric)]
    if not bands:
        return Block()
    drawing, axes = canvas(f"{group.label} on {group.task}", "Training steps", "Energy ratio", left=0.75)
    legend = plots.draw_bands(axes, bands)
    plots.shorten_ticks(axes.xaxis)
    return finish(drawing, _mean_caption(report, [group]), legend)


def _agents(report: Report, group: Group) -> Block:
    runs = [found for run in group.runs if (found := health.agent_curves(run))]
    agents = [agent for agent in (runs[0] if runs else ()) if all(agent in run for run in runs)]
    if not agents:
        return Block()
    drawing, axes = canvas(f"{group.label} on {group.task}", "Training steps", "V of each agent")
    legend: plots.Legend = []
    for agent, colour in zip(agents, sns.color_palette("viridis", len(agents)), strict=True):
        steps, values = align([run[agent] for run in runs])
        (line,) = axes.plot(
            steps, values.mean(axis=0), color=colour, linewidth=1.1, marker="o" * (len(steps) == 1)
        )
        legend.append((line, f"agent {agent}"))
    plots.shorten_ticks(axes.xaxis)
    caption = (
        f"Line: mean of n={len(runs)} seeds, no band. Agents run from dark to light. {source(report, group)}"
    )
    return finish(drawing, caption, legend if len(legend) <= 6 else [legend[0], legend[-1]])


def _band(label: str, rank: int, group: Group, metric: str) -> plots.Band:
    steps, values = align(group.curves(metric))
    mean, half = mean_band(values)
    return plots.Band(f"{label} (n={len(values)})", rank, steps, mean, mean - half, mean + half)


def _mean_caption(report: Report, groups: list[Group]) -> str:
    return (
        f"Line: mean of n seeds. Band: 95% t interval{plots.unless_one(groups)}. {source(report, groups[0])}"
    )

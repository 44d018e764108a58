"""Surprise values and the energy ratio through training, drawn so that one bad seed shows."""

from collections.abc import Iterator, Sequence

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from emix.paper import health
from emix.paper.beta_grid import BETA, grids
from emix.paper.variants import READINGS
from emix.reporting import plots
from emix.reporting.canvas import FURTHER_COLOURS, GREY, colour_of, finish
from emix.reporting.display import Element, note
from emix.reporting.score_tables import task_cell
from emix.reporting.tables import Cell, Table, Tone
from emix.results.groups import Group, by_scope, unmodified
from emix.results.run import Run
from emix.stats.curves import align, final_score
from emix.wording import counted, listed

TONES: dict[health.Health, Tone] = {"runaway": "bad", "dead": "bad", "drifting": "unsure", "steady": "good"}
LINES = {"runaway": ("#000000", "-"), "dead": ("#000000", "--"), "drifting": (FURTHER_COLOURS[3], "-")}
SLIGHT_TERM = 0.001  # under a hundredth of the mean reward of a step in a won battle
COLUMNS = {"V": health.VALUE, "E": health.ENERGY, "|E|": health.ENERGY_ABS, "Share alive": health.ALIVE}
DECADES = (0.001, 0.01, 0.1, 1.0)


def warnings(groups: Sequence[Group]) -> list[Element]:
    """Say if EMIX's own term was too small for its scores to say much about it, and if any network failed."""
    terms = [
        final_score(energy) * final_score(run.curves[BETA])
        for members in by_scope(groups).values()
        for group in unmodified(members, "emix").values()
        for run in group.runs
        if (energy := run.curves.get(health.ENERGY_ABS)) and BETA in run.curves
    ]
    found = []
    if terms and np.median(terms) < SLIGHT_TERM:
        slight = (
            f"EMIX's surprise term is slight here: in the median run β |E| ends at {np.median(terms):.5f} a "
            "step, where a won battle pays 20 in all. So its lead over QMIX mostly tests its second target "
            "network, and the verdicts on small values of β compare runs that hardly differ."
        )
        found.append(note(slight, "unsure"))
    if failed := [g.label for g in groups for run in _runs(g) if health.health_of(run) in health.FAILED]:
        where = f"{counted(len(failed), 'run')}, of {listed(failed)}"
        found.append(note(f"The surprise network died or ran away in {where}.", "bad"))
    if diverged := [g.label for g in groups if g.base in READINGS for _ in g.diverged]:
        found.append(
            note(f"Training diverged in {counted(len(diverged), 'run')}, of {listed(diverged)}.", "bad")
        )
    return found


def logged(groups: Sequence[Group]) -> list[Group]:
    return [group for group in groups if _runs(group)]


def energy_by_beta(groups: Sequence[Group]) -> Iterator[Figure]:
    for task, points in grids(groups).items():
        shown = {beta: g for beta, g in points.items() if beta in DECADES and g.curves(health.ENERGY)}
        bands = [plots.metric_band(f"β = {beta:g}", g.rank, g, health.ENERGY) for beta, g in shown.items()]
        if len(bands) > 1:
            yield plots.bands_figure(
                task, "Energy ratio E by β", bands, plots.mean_caption([*shown.values()])
            )


def _runs(group: Group) -> list[Run]:
    return [*filter(health.trains_a_network, group.runs)]


def has_failed(group: Group) -> bool:
    return not health.states_of(group.runs).keys().isdisjoint(health.FAILED)


def health_table(groups: Sequence[Group]) -> Table:
    def ends(group: Group, metric: str) -> Cell | None:
        values = [final_score(curve) for curve in group.curves(metric)]
        if not values:
            return None
        low, high = f"{min(values):.3g}", f"{max(values):.3g}"
        figures = {"median": np.median(values), "lowest": min(values), "highest": max(values)}
        return Cell(f"{np.median(values):.3g}", f"{low} to {high}" if low != high else "", values=figures)

    rows = []
    for group in groups:
        states = health.states_of(group.runs)
        worst = next(state for state in TONES if states[state])
        counts = ", ".join(f"{states[state]} {state}" for state in TONES if states[state])
        others = {"diverged": group.diverged, "not scored": group.unscored}
        lost = ", ".join(f"{len(runs)} {name}" for name, runs in others.items() if runs)
        tone = "bad" if group.diverged else TONES[worst]
        row = {
            "Task": task_cell(group),
            "Algorithm": group.label,
            "Seeds": Cell(counts, lost, tone, values={state: states[state] for state in TONES}),
        }
        rows.append(row | {name: ends(group, metric) for name, metric in COLUMNS.items()})
    explained = f"Means over the last 10% of training: the median seed, then lowest to highest. {health.RULE}"
    return Table(f"Surprise networks ({groups[0].scope.label})", rows, explained)


def value_figure(group: Group) -> Figure:
    drawing, axes = plots.steps_canvas(f"{group.label} on {group.task}", "Surprise value V")
    states, handles = health.states_of(group.runs), {}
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
    legend: plots.Legend = [(line, f"{state} (n={states[state]})") for state, line in handles.items()]
    return finish(drawing, f"One line per seed, no band: mean over agents. {plots.source(group)}", legend)


def energy_figure(group: Group) -> Figure | None:
    lines = (("E", group.rank, health.ENERGY), ("|E|", plots.NEUTRAL_RANK, health.ENERGY_ABS))
    bands = [plots.metric_band(label, rank, group, name) for label, rank, name in lines if group.curves(name)]
    title = f"{group.label} on {group.task}"
    return plots.bands_figure(title, "Energy ratio", bands, plots.mean_caption([group])) if bands else None


def agents_figure(group: Group) -> Figure | None:
    runs = [found for run in group.runs if (found := health.agent_curves(run))]
    agents = [agent for agent in (runs[0] if runs else ()) if all(agent in run for run in runs)]
    if not agents:
        return None
    drawing, axes = plots.steps_canvas(f"{group.label} on {group.task}", "V of each agent")
    legend: plots.Legend = []
    for agent, colour in zip(agents, sns.color_palette("viridis", len(agents)), strict=True):
        steps, values = align([run[agent] for run in runs])
        (line,) = axes.plot(
            steps, values.mean(axis=0), color=colour, linewidth=1.1, marker="o" * (len(steps) == 1)
        )
        legend.append((line, f"agent {agent}"))
    caption = (
        f"Line: mean of n={len(runs)} seeds, no band. Agents run from dark to light. {plots.source(group)}"
    )
    return finish(drawing, caption, legend if len(legend) <= 6 else [legend[0], legend[-1]])

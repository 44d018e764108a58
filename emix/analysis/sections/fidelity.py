"""The tables and figures of the fidelity report."""

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from emix.analysis.canvas import GREY, PALETTE, canvas, finish
from emix.analysis.page import Block, Cell, Tone, details, grid, join, note, table, text
from emix.analysis.plots import Legend
from emix.fidelity.record import POLICY_QUANTITIES, TITLES, WIN_RATE, Check, Fidelity, Row

TONES: dict[str, Tone] = {"meets": "good", "misses": "bad", "no evidence": "none", "context": "none"}
COLUMNS: dict[Check, str] = {
    "policies": "Game's policies",
    "random": "Random play",
    "replayed": "Replayed steps",
    "cloned": "Cloned policy",
    "heuristic": "Heuristic",
    "learning": "Learning",
    "tactics": "Tactics",
}
MEETS, MISSES, BAND = PALETTE[2], PALETTE[0], "#d9dde3"


def summary(fidelity: Fidelity) -> Block:
    judged = [row for row in fidelity.rows if row.target]
    missed = [row for row in judged if row.verdict == "misses"]
    stale = sorted({row.version for row in fidelity.rows} - {fidelity.version})
    return join(
        [
            *map(text, fidelity.policy_gaps()),
            text(
                f"Simulator {fidelity.version}, {fidelity.episodes:,} episodes for each map and policy: "
                f"{len(judged) - len(missed)} of {len(judged)} figures meet their targets."
            ),
            note(f"Rows carried from {', '.join(stale)} do not count towards a standing.", "unsure")
            if stale
            else Block(),
            details("Every miss", _table("Misses", missed, with_check=True)) if missed else Block(),
        ]
    )


def policies(fidelity: Fidelity) -> Block:
    rows = [row for row in fidelity.rows if row.check == "policies"]
    if not rows:
        return note("This measurement has no such figure.")
    lines: dict[str, dict[str, Cell]] = {}
    for row in rows:
        # The win rate comes first, and is known for every policy.
        first = {
            "Map": Cell(row.task, f"carried from {row.version}" * row.carried),
            "Policies": Cell(str(row.n)),
        }
        line = lines.setdefault(
            row.task, first | {name.capitalize(): Cell("–") for name in POLICY_QUANTITIES.values()}
        )
        simulator, game, _ = row.cells()
        line[row.quantity.capitalize()] = Cell(simulator, f"game {game}", TONES[row.verdict])
    legend = (
        "The simulator's mean over a map's policies, above StarCraft II's. Blue meets the target and orange "
        "misses it. All but the win rate are over the policies whose own tests are known."
    )
    by_map = table(TITLES["policies"], pd.DataFrame(lines.values()), note=legend, data=_tidy(rows))
    return join(
        [_wins_figure(fidelity), by_map, details("Each policy, with its source", _each_policy(fidelity))]
    )


def _wins_figure(fidelity: Fidelity) -> Block:
    rows = [row for row in fidelity.rows if (row.check, row.quantity) == ("policies", WIN_RATE)]
    drawing, axes = canvas(
        "Wins of policies trained on StarCraft II",
        "Win rate (%)",
        "",
        height=0.4 + 0.19 * len(rows),
        left=1.1,
    )
    for place, row in enumerate(rows):
        if row.game is not None and row.target:
            low, high = (100 * end for end in row.target)
            axes.barh(place, high - low, left=low, height=0.6, color=BAND, linewidth=0)
            axes.plot(100 * row.game, place, color=GREY, marker="|", markersize=9)
            colour, marker = (MEETS, "o") if row.verdict == "meets" else (MISSES, "X")
            axes.plot(100 * row.simulator, place, color=colour, marker=marker, markersize=5)
    axes.set_yticks(range(len(rows)), [row.task for row in rows])
    axes.set(xlim=(-3, 103), ylim=(len(rows) - 0.4, -0.6))
    game = (Line2D([], [], color=GREY, marker="|", markersize=9, linestyle=""), "StarCraft II")
    return grid(
        [finish(drawing, "Marks: the simulator. Means over each map's policies.", [*_legend(), game])]
    )


def _each_policy(fidelity: Fidelity) -> Block:
    lines = [
        {
            "Map": Cell(policy.map),
            "Policy": Cell(policy.file, "held out" if policy.held_out else "used in calibration"),
            "Simulator": Cell(f"{policy.simulator.win_rate:.1%}", f"n = {policy.simulator.episodes}"),
            "StarCraft II": Cell(f"{policy.game.win_rate:.1%}", policy.game.evidence.replace("_", " ")),
            "Source": Cell(policy.repository or "–", f"{policy.commit[:7]} {policy.licence or ''}".strip()),
        }
        for policy in fidelity.policies
    ]
    data = pd.json_normalize([policy.model_dump() for policy in fidelity.policies])
    return table("Win rate of each policy", pd.DataFrame(lines), data=data) if lines else Block()


def standings(fidelity: Fidelity) -> Block:
    lines = []
    for task in fidelity.maps:
        standing = fidelity.standing(task)
        line: dict[str, object] = {"Map": task, "Standing": Cell(standing, tone=TONES[standing])}
        for check, column in COLUMNS.items():
            verdicts = [row.verdict for row in fidelity.rows if (row.check, row.task) == (check, task)]
            tally = f"{verdicts.count('meets')} of {len(verdicts)}"
            line[column] = (
                Cell(tally, tone="bad" if "misses" in verdicts else "good") if verdicts else Cell("–")
            )
        lines.append(line)
    return table(
        "Figures that meet their targets", pd.DataFrame(lines), note="A dash: nothing to compare with."
    )


def section(fidelity: Fidelity, check: Check) -> Block:
    rows = [row for row in fidelity.rows if row.check == check]
    if not rows:
        return note("This measurement has no such figure.")
    sources = pd.DataFrame(
        dict.fromkeys((row.task, row.source) for row in rows).keys(), columns=["Map", "Source"]
    )
    return join(
        [_table(TITLES[check], rows), details("Sources", table(f"Sources: {TITLES[check]}", sources))]
    )


def ratio_figures(fidelity: Fidelity) -> Block:
    """One figure per quantity of random play, with each map's figure as a fraction of the game's."""
    rows = [row for row in fidelity.rows if row.check == "random"]
    quantities = dict.fromkeys(row.quantity for row in rows)
    return grid(_ratio_figure(name, [row for row in rows if row.quantity == name]) for name in quantities)


def _ratio_figure(quantity: str, rows: list[Row]) -> Block:
    drawing, axes = canvas(
        f"Random play: {quantity}", "simulator ÷ game", "", height=0.4 + 0.19 * len(rows), left=1.1
    )
    for place, row in enumerate(rows):
        if row.game and row.target:
            low, high = (end / row.game for end in row.target)
            axes.barh(place, high - low, left=low, height=0.6, color=BAND, linewidth=0)
            colour, marker = (MEETS, "o") if row.verdict == "meets" else (MISSES, "X")
            reach = 1.96 * (row.simulator_error or 0) / row.game
            axes.errorbar(
                row.simulator / row.game, place, xerr=reach, color=colour, marker=marker, markersize=5
            )
    axes.axvline(1, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row.task for row in rows])
    axes.set(xlim=(0.35, 1.65), ylim=(len(rows) - 0.4, -0.6))
    caption = f"Mean of {rows[0].n:,} simulator episodes with its 95% interval, over StarCraft II's mean."
    return finish(drawing, caption, _legend())


def _legend() -> Legend:
    return [
        (Line2D([], [], color=MEETS, marker="o"), "meets"),
        (Line2D([], [], color=MISSES, marker="X"), "misses"),
        (Patch(color=BAND), "target"),
    ]


def _table(title: str, rows: list[Row], with_check: bool = False) -> Block:
    lines = []
    for row in rows:
        simulator, game, target = row.cells()
        error = "" if row.simulator_error is None else f"± {row.show(row.simulator_error)}, "
        line = {
            "Map": Cell(row.task),
            "Quantity": Cell(row.quantity, TITLES[row.check] if with_check else ""),
            "Simulator": Cell(simulator, f"{error}n = {row.n:,}"),
            "StarCraft II": Cell(game or "–"),
            "Target": Cell(target or "–"),
            "Verdict": Cell(row.verdict, f"carried from {row.version}" * row.carried, TONES[row.verdict]),
        }
        if row.mean_absolute_error is not None and not with_check:
            line["Mean absolute error"] = Cell(row.show(row.mean_absolute_error))
        lines.append(line)
    return table(title, pd.DataFrame(lines), note="Means, ± one standard error.", data=_tidy(rows))


def _tidy(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame(
        row.model_dump(exclude={"target"})
        | dict(zip(("target_low", "target_high"), row.target or (None, None), strict=True))
        | {"verdict": row.verdict}
        for row in rows
    )

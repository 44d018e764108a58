"""Results beside the paper's and others from the real game. Groups are of one scope, unless stated."""

from collections.abc import Sequence
from itertools import product
from math import isnan

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import rankdata

from emix.compare.scores import BUDGET_TOLERANCE, Scores
from emix.paper import orders, published
from emix.paper.orders import EMIX_PAPER, MARGIN, SOURCES
from emix.paper.variants import READINGS, printed_as
from emix.reporting.canvas import GREY, canvas, colour_of, finish
from emix.reporting.display import Element, conclusion, note
from emix.reporting.score_tables import lead_cell, mean_score, steps_cell, task_cell
from emix.reporting.tables import Cell, Table, estimate_cell, number_cell
from emix.results.groups import Group, by_scope, scored, unmodified
from emix.results.names import label_of, task_order
from emix.stats.curves import Floats, peak_scores
from emix.stats.estimates import mean_interval
from emix.wording import number

TRAIN_WIN_RATE = "train/win_rate"
NEAR_ZERO = 0.05
# These explore as the paper did. Training wins under any other protocol measure something else.
LIKE_THE_PAPER = ("paper", "pymarl")


def summary(groups: Sequence[Group]) -> Element | None:
    pairs, correlation = orders.pairs(groups, EMIX_PAPER), orders.map_order(groups, EMIX_PAPER)
    if not pairs:
        return None
    maps = f" The rank correlation of the maps' difficulty is {number(correlation, 2)}."
    return conclusion(
        f"Two algorithms on one map fall in the paper's order in {sum(pair.agrees for pair in pairs)} of "
        f"{len(pairs)} cases ({groups[0].scope.label}).{'' if isnan(correlation) else maps}"
    )


def order_table(groups: Sequence[Group]) -> Table:
    def share(pairs: Sequence[orders.Order]) -> Cell:
        agreeing = sum(pair.agrees for pair in pairs)
        return Cell(f"{agreeing} / {len(pairs)}", values={"agree": agreeing, "pairs": len(pairs)})

    found = ((source, orders.pairs(groups, source), orders.map_order(groups, source)) for source in SOURCES)
    rows = [
        {
            "Source": source.name,
            "Maps": len(orders.qmix_by_map(groups, source)),
            "Spearman's correlation": number_cell(correlation, 2),
            "Pairs in the same order": share(pairs),
            "Of those with a clear gap": share([pair for pair in pairs if pair.is_clear]),
        }
        for source, pairs, correlation in found
        if pairs or not isnan(correlation)
    ]
    explained = (
        f"The correlation is of QMIX's scores, given at least {orders.MIN_MAPS} maps. A pair is two "
        "algorithms on one map, and a tie here counts against. "
        f"A clear gap is one of more than {MARGIN:g} points in the source."
    )
    return Table(f"Agreement with StarCraft II ({groups[0].scope.label})", rows, explained)


def map_difficulty(groups: Sequence[Group]) -> Figure | None:
    if isnan(orders.map_order(groups, EMIX_PAPER)):
        return None
    scores = orders.qmix_by_map(groups, EMIX_PAPER)
    ranked = sorted(scores, key=lambda group: -scores[group][0])
    drawing, axes = canvas(
        "QMIX's rank on each map", "Rank (1: most wins)", "", height=0.2 + 0.22 * len(ranked), left=1.3
    )
    there, here = (rankdata([-scores[group][side] for group in ranked]) for side in (0, 1))
    places = range(len(ranked))
    axes.hlines(places, there, here, color=GREY, linewidth=0.8)
    (theirs,) = axes.plot(there, places, "D", color=GREY, markersize=5)
    (ours,) = axes.plot(here, places, "o", color=colour_of(ranked[0].rank), markersize=6)
    axes.set_yticks(places, [group.task for group in ranked], size=7.5)
    axes.set(xticks=range(1, len(ranked) + 1), ylim=(len(ranked) - 0.4, -0.6))
    caption = f"By the mean of seeds. Here: {groups[0].scope.label}. The paper: StarCraft II."
    return finish(drawing, caption, [(ours, "here"), (theirs, EMIX_PAPER.name)])


def reversals(groups: Sequence[Group]) -> Table:
    found = [(source, pair) for source in SOURCES for pair in orders.pairs(groups, source)]
    rows = [
        {
            "Map": task_cell(pair.here.groups[0]),
            "Lead of": " over ".join(group.label for group in pair.here.groups),
            "Source": source.name,
            "There (points)": number_cell(pair.lead_there, signed=True),
            "Here (points)": lead_cell(pair.here),
        }
        for source, pair in sorted(found, key=lambda item: task_order(item[1].here.task))
        if pair.is_clear and not pair.agrees
    ]
    explained = "Points of win rate, with Welch's 95% interval, which is not corrected for their number."
    return Table(f"Orders that differ ({groups[0].scope.label})", rows, explained)


def near_zero(groups: Sequence[Group]) -> Table:
    rows = [
        {"Map": task_cell(group), "Algorithm": group.label, "Steps": steps_cell(group.steps)}
        | {"Here (%)": estimate_cell(mean_score(group))}
        | {f"{s.name} (%)": s.percent.get(group.task, {}).get(group.base) for s in SOURCES}
        for group in orders.counterparts(groups, EMIX_PAPER)
        if group.scores.mean() < NEAR_ZERO
    ]
    explained = "The sources have other budgets and measures. Read only whether they too are near zero."
    return Table(f"Below {NEAR_ZERO:.0%} of wins ({groups[0].scope.label})", rows, explained)


def peak_training_wins(groups: Sequence[Group]) -> Table | Element | None:
    """Set the paper's own measure beside its figures, for the runs that were trained as its own were."""
    ran = [g for g in scored(groups) if _printed(g) and set(g.changes) <= {"steps"}]
    if not ran:
        return None
    none = f"No comparison ({groups[0].scope.label}):"
    if groups[0].scope.protocol not in LIKE_THE_PAPER:
        return note(f"{none} training wins depend on exploration, and this protocol is not the paper's.")
    alike = [group for group in ran if abs(group.steps / published.STEPS - 1) <= BUDGET_TOLERANCE]
    peaks = {group: peak for group in alike if len(peak := training_peaks(group))}
    rows = [
        {
            "Map": task_cell(group),
            "Algorithm": group.label,
            "Seeds": Cell(
                str(len(peak)),
                f"{len(group.diverged)} diverged" * bool(group.diverged),
                values={"": len(peak)},
            ),
            "Here (%)": estimate_cell(mean_interval(100 * peak).within(0, 100)),
            "Paper (%)": _printed(group)[0],
            "Paper's ± (points)": _printed(group)[1],
            "Printed in": "Table 5" if group.task in published.IN_TABLE_5 else "the 2020 manuscript",
        }
        for group, peak in peaks.items()
    ]
    explained = (
        "Only runs of the paper's 2M steps, with 95% t intervals. The paper has five seeds on "
        "StarCraft II, and a ± of unstated kind. Its one figure for EMIX stands beside each reading."
    )
    shown = Table(f"Peak training win rate ({groups[0].scope.label})", rows, explained)
    return shown or note(f"{none} no run logged training wins over the paper's {published.STEPS:,} steps.")


def training_peaks(group: Group) -> Floats:
    """A run that diverged counts as no wins."""
    curves = group.curves(TRAIN_WIN_RATE)
    if group.finished and not curves:
        return np.empty(0)
    return np.concatenate([peak_scores(curves) if curves else [], np.zeros(len(group.diverged))])


def _printed(group: Group) -> list[float]:
    """Return the paper's success rate and its ±, if it has them."""
    return published.SUCCESS.get(group.task, {}).get(printed_as(group.base), [])


def across_scopes(groups: Sequence[Group]) -> Table:
    """Set a reading of EMIX and QMIX on one map side by side, for each protocol or back end that ran both."""
    rows: dict[tuple[str, str], list[dict[str, object]]] = {}
    for (scope, members), reading in product(by_scope(groups).items(), READINGS):
        for each in Scores.of(unmodified(members, reading), unmodified(members, "qmix")).of_wins():
            emix, qmix = (number_cell(points.mean(), sub=f"n={len(points)}") for points in each.points)
            row = {"Map": task_cell(each.groups[0]), "Reading": label_of(reading), "Source": scope.label}
            row |= {"Steps": steps_cell(each.steps), "EMIX (%)": emix, "QMIX (%)": qmix}
            rows.setdefault((each.task, reading), []).append(row | {"EMIX's lead (points)": lead_cell(each)})
    shared = [row for alike in rows.values() if len(alike) > 1 for row in alike]
    explained = "Final test win rates, and their difference with Welch's 95% interval."
    return Table("One map, two sources", shared, explained)

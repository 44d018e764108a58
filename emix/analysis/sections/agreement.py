"""Results beside those on the real game, and one protocol beside another."""

from collections.abc import Sequence
from math import isnan

import pandas as pd

from emix.analysis import agreement
from emix.analysis.agreement import EMIX_PAPER, SOURCES, Pair
from emix.analysis.canvas import GREY, canvas, colour_of, finish
from emix.analysis.claims import MARGIN
from emix.analysis.estimates import difference
from emix.analysis.names import WIN_RATE, task_order
from emix.analysis.page import Block, Cell, grid, note, table
from emix.analysis.plots import PERCENT
from emix.analysis.report import Report
from emix.analysis.results import Group, Scope, common_steps, plain
from emix.analysis.sections.common import each_scope, score_cell, task_cell
from emix.analysis.wording import interval, number, short

NO_RUNS = "none of the paper's algorithms finished on any of its 12 maps."
NEAR_ZERO = 0.05


def summary(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        rows = []
        for source in SOURCES:
            pairs = agreement.pairs(groups, source)
            if agreement.counterparts(groups, source):
                maps = len(agreement.qmix_by_map(groups, source))
                rows.append(
                    {
                        "Source": source.name,
                        "Order of maps": Cell(number(agreement.map_order(groups, source), 2), f"n={maps}"),
                        "Order of two algorithms": _share(pairs),
                        "Where the source's gap is clear": _share([pair for pair in pairs if pair.is_clear]),
                    }
                )
        explained = (
            f"Order of maps: Spearman's correlation of QMIX's scores, given n ≥ {agreement.MIN_MAPS} maps. "
            "Order of two algorithms: the pairs on one map whose means fall the same way as the source's. "
            f"A tie here counts against. A clear gap is one of more than {MARGIN:g} points."
        )
        title = f"Agreement with StarCraft II ({scope.label})"
        return table(title, pd.DataFrame(rows), note=explained) if rows else Block()

    return each_scope(report, report.groups, build, NO_RUNS)


def map_difficulty(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        scores = agreement.qmix_by_map(groups, EMIX_PAPER)
        if isnan(agreement.map_order(groups, EMIX_PAPER)):
            return Block()
        ranked = sorted(scores, key=lambda group: -scores[group][0])
        drawing, axes = canvas("QMIX by map", "Win rate (%)", "", height=0.2 + 0.22 * len(ranked), left=1.3)
        there, here = zip(*(scores[group] for group in ranked), strict=True)
        places = range(len(ranked))
        axes.hlines(places, there, here, color=GREY, linewidth=0.8)
        (theirs,) = axes.plot(there, places, "D", color=GREY, markersize=5)
        (ours,) = axes.plot(here, places, "o", color=colour_of(ranked[0].rank), markersize=6)
        axes.set_yticks(places, [group.task for group in ranked], size=8)
        axes.set(xlim=PERCENT, ylim=(len(ranked) - 0.4, -0.6))
        caption = f"Means of seeds. Here: final test score; {scope.label}. The paper: StarCraft II."
        return grid([finish(drawing, caption, [(ours, "here"), (theirs, EMIX_PAPER.name)])])

    return each_scope(report, report.groups, build, f"QMIX has fewer than {agreement.MIN_MAPS} maps to rank.")


def reversals(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        found = [(source, pair) for source in SOURCES for pair in agreement.pairs(groups, source)]
        rows = [
            {
                "Map": task_cell(report, pair.better),
                "Lead of": f"{pair.better.label} over {pair.worse.label}",
                "There": Cell(number(pair.lead_there, signed=True), source.name),
                "Here": Cell(
                    number(pair.lead_here.value, signed=True), interval(pair.lead_here, signed=True)
                ),
            }
            for source, pair in sorted(found, key=lambda item: task_order(item[1].better.task))
            if pair.is_clear and not pair.agrees
        ]
        explained = "Points of win rate, with Welch's 95% interval, which is not corrected for their number."
        return table(f"Orders lost ({scope.label})", pd.DataFrame(rows), note=explained) if rows else Block()

    return each_scope(report, report.groups, build, "no clear order of a source is lost here.")


def near_zero(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        rows = [
            {"Map": task_cell(report, group), "Algorithm": group.label, "Here": score_cell(group)}
            | {"Steps": short(group.steps)}
            | {s.name: number(s.percent.get(group.task, {}).get(group.base, float("nan"))) for s in SOURCES}
            for group in agreement.counterparts(groups, EMIX_PAPER)
            if group.scores.mean() < NEAR_ZERO
        ]
        return (
            table(f"Below {NEAR_ZERO:.0%} of wins ({scope.label})", pd.DataFrame(rows)) if rows else Block()
        )

    return each_scope(report, report.groups, build, f"no algorithm ends below {NEAR_ZERO:.0%} of wins.")


def across_scopes(report: Report) -> Block:
    """Set EMIX and QMIX on one map side by side, for each protocol or back end that ran both."""
    rows: dict[str, list[dict[str, object]]] = {}
    for scope, groups in report.scopes.items():
        qmix = plain(groups, "qmix")
        for task, emix in plain(groups, "emix").items():
            if emix.metric != WIN_RATE or task not in qmix:
                continue
            if (steps := common_steps([emix, qmix[task]])) is None:
                continue
            ours, theirs = (100 * group.scores_at(steps) for group in (emix, qmix[task]))
            lead = difference(ours, theirs)
            rows.setdefault(task, []).append(
                {
                    "Map": task_cell(report, emix),
                    "Source": Cell(scope.label, f"{short(steps)} steps"),
                    "EMIX": Cell(number(ours.mean()), f"n={len(ours)}"),
                    "QMIX": Cell(number(theirs.mean()), f"n={len(theirs)}"),
                    "EMIX's lead": Cell(number(lead.value, signed=True), interval(lead, signed=True)),
                }
            )
    shared = [row for alike in rows.values() if len(alike) > 1 for row in alike]
    if not shared:
        return note("Nothing to show: no map has EMIX and QMIX under two protocols or back ends.")
    explained = "Final test win rates in percent, and their difference with Welch's 95% interval."
    return table("One map, two sources", pd.DataFrame(shared), note=explained)


def _share(pairs: Sequence[Pair]) -> Cell:
    agreeing = sum(pair.agrees for pair in pairs)
    return Cell(f"{agreeing / len(pairs):.0%}", f"{agreeing} of {len(pairs)}") if pairs else Cell("–")

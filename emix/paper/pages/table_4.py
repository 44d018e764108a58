"""The paper's Table 4 beside ours, and what its U values support, taken as printed and as free of ties."""

from collections.abc import Sequence
from dataclasses import replace

from emix.compare.scores import Scores
from emix.paper.published import ALGORITHMS, MAPS, SEEDS, U_AGAINST_QMIX, disagreements, gain
from emix.paper.variants import READINGS, printed_as
from emix.reporting.display import heading
from emix.reporting.score_tables import task_cell
from emix.reporting.tables import Cell, Table, estimate_cell
from emix.results.groups import Group, by_scope, unmodified
from emix.results.names import label_of
from emix.stats.estimates import mean_improvement
from emix.stats.ranks import ALPHA, holm, u_statistic, upper_tail

PAIRS = SEEDS**2
OTHERS = [name for name in ALGORITHMS if name != "qmix"]


def beside_ours(groups: Sequence[Group]) -> list[object]:
    if not (tables := [table for own in by_scope(groups).values() if (table := _table_4(own))]):
        return []
    emix, ahead = _counts("emix"), sum(gain("emix", "qmix", [name]) > 0 for name in MAPS)
    summary = (
        f"In the paper, EMIX's mean is above QMIX's on {ahead} of {len(MAPS)} maps, yet its U is below "
        f"half on {emix['U below half']} and passes an uncorrected one-sided test on "
        f"{emix['Better, one-sided p < 0.05']}. U and the means point in opposite directions in "
        f"{len(disagreements())} of its {len(MAPS) * len(OTHERS)} comparisons."
    )
    note = (
        "Counts of maps. The 95% interval of the mean leaves out 0.50 when a rank test over all maps rejects."
    )
    summarised = Table("The paper's Table 4, summarised (StarCraft II)", map(_counts, OTHERS), note)
    return [heading("The EMIX paper's Table 4, here and there"), tables, summary, summarised]


def _table_4(groups: Sequence[Group]) -> Table | None:
    qmix = unmodified(groups, "qmix")
    names = dict.fromkeys([*(name for name in READINGS if unmodified(groups, name)), *OTHERS])
    pairs = {name: Scores.of(unmodified(groups, name), qmix, tasks=MAPS).of_wins() for name in names}
    if not any(pairs.values()):
        return None
    rows = []
    for task in MAPS:
        row = {"Map": task_cell(qmix[task]) if task in qmix else Cell(task)}
        for name, pair in pairs.items():
            printed = U_AGAINST_QMIX[task][printed_as(name)]
            cell = Cell("–", f"paper: {printed}", values={"": None, "pairs": None, "paper": printed})
            for ours, theirs in ([v[:SEEDS] for v in each.values] for each in pair if each.task == task):
                u, most = u_statistic(ours, theirs), len(ours) * len(theirs)
                text = f"{u:g}" + f" of {most}" * (most != PAIRS)
                cell = replace(cell, text=text, values={**cell.values, "": u, "pairs": most})
            row[label_of(name)] = cell
        rows.append(row)
    note = f"U against QMIX on the first {SEEDS} seeds, out of {PAIRS}. The paper's are from StarCraft II."
    return Table(f"Table 4 ({groups[0].scope.label})", rows, note)


def _counts(algorithm: str) -> dict[str, object]:
    us = [row[algorithm] for row in U_AGAINST_QMIX.values()]
    two_sided = [min(1.0, 2 * upper_tail(max(u, PAIRS - u), SEEDS, SEEDS)) for u in us]
    return {
        "Algorithm": label_of(algorithm),
        "U above half": sum(2 * u > PAIRS for u in us),
        "U below half": sum(2 * u < PAIRS for u in us),
        "Better, one-sided p < 0.05": sum(upper_tail(u, SEEDS, SEEDS) < ALPHA for u in us),
        "Different after Holm's correction": int((holm(two_sided) <= ALPHA).sum()),
        "Mean U/nm": estimate_cell(mean_improvement([(u, SEEDS, SEEDS) for u in us], 1 - ALPHA), 2),
    }

"""U statistics against the baseline, and what the paper's own U values support."""

import pandas as pd

from emix.analysis import paper
from emix.analysis.comparisons import compare, power_remarks, step_remarks
from emix.analysis.estimates import mean_improvement
from emix.analysis.names import ALGORITHM_LABELS
from emix.analysis.page import Block, Cell, Tone, details, join, table, text
from emix.analysis.ranks import ALPHA, holm, seeds_to_reject, smallest_p, upper_tail
from emix.analysis.report import Report
from emix.analysis.results import Group, Scope
from emix.analysis.sections.common import FINDING_TONES, cross_table, each_scope, effects_table, notes
from emix.analysis.wording import interval, p_value

PAIRS = paper.SEEDS**2
FAMILY_SIZES = (1, 2, 3, 6, 12, 23)


def u_table(report: Report) -> Block:
    def build(scope: Scope, groups: list[Group]) -> Block:
        comparisons = compare(groups, report.baseline)
        if not comparisons:
            return Block()

        def cell(group: Group) -> Cell:
            if (pair := comparisons.get(group)) is None:
                return Cell("–", "no comparison")
            like_paper = not group.changes and pair.baseline.base == "qmix" and not pair.baseline.changes
            printed = paper.U_AGAINST_QMIX.get(group.task, {}).get(group.base) if like_paper else None
            beside = "" if printed is None else f"\npaper {printed}"
            tone = FINDING_TONES.get(pair.finding, "")
            p_values = f"p {p_value(pair.p)}, Holm {p_value(pair.p_holm)}"
            return Cell(f"{pair.u:g} / {pair.pairs}", p_values + beside, tone)

        name = next(iter(comparisons.values())).baseline.label
        others = [group for group in groups if group.algorithm != report.baseline]
        explained = (
            f"U out of n × m pairs of seeds; half means no difference. Shaded: p Holm ≤ {ALPHA}. "
            f"Paper: its Table 4, out of {PAIRS}, on StarCraft II."
        )
        shown = table(f"U against {name} ({scope.label})", cross_table(report, others, cell), note=explained)
        return join([shown, notes(power_remarks(comparisons) + step_remarks(groups, comparisons))])

    return each_scope(report, report.compared, build, _no_comparison(report))


def effects(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        comparisons = compare(groups, report.baseline)
        return effects_table(report, "Effect sizes and tests", comparisons) if comparisons else Block()

    return each_scope(report, report.compared, build, _no_comparison(report))


def what_five_seeds_can_show() -> Block:
    n = paper.SEEDS
    tails = [{"U": u, "Two-sided p": p_value(2 * upper_tail(u, n, n))} for u in range(PAIRS, PAIRS - 6, -1)]
    families = [
        {
            "Tasks": size,
            "Smallest p Holm with five seeds": p_value(min(1.0, size * smallest_p(n, n))),
            "Fewest seeds that can reject": seeds_to_reject(size),
        }
        for size in FAMILY_SIZES
    ]
    most = int(ALPHA / smallest_p(n, n))
    return join(
        [
            text(
                f"Five seeds against five give p = {p_value(smallest_p(n, n))} at best. After Holm's "
                f"correction that can reject at {ALPHA} over at most {most} tasks. The paper's "
                f"{len(paper.MAPS)} maps take {seeds_to_reject(len(paper.MAPS))} seeds a side before any "
                "outcome can be significant."
            ),
            table("Five against five, without ties", pd.DataFrame(tails)),
            table("Seeds that a family of tasks needs", pd.DataFrame(families)),
        ]
    )


def published() -> Block:
    """Return what Table 4 supports when its values are taken as printed and as free of ties."""
    n, rows = paper.SEEDS, []
    algorithms = [name for name in ALGORITHM_LABELS if name != "qmix"]
    for algorithm in algorithms:
        us = [row[algorithm] for row in paper.U_AGAINST_QMIX.values()]
        two_sided = [min(1.0, 2 * upper_tail(max(u, PAIRS - u), n, n)) for u in us]
        share = mean_improvement([(u, n, n) for u in us], 1 - ALPHA)
        rows.append(
            {
                "Algorithm": ALGORITHM_LABELS[algorithm],
                "U above half": sum(2 * u > PAIRS for u in us),
                "U below half": sum(2 * u < PAIRS for u in us),
                "Better, one-sided p < 0.05": sum(upper_tail(u, n, n) < ALPHA for u in us),
                "Different after Holm": int((holm(two_sided) <= ALPHA).sum()),
                "Mean U/nm": Cell(f"{share.value:.2f}", interval(share, digits=2)),
            }
        )
    emix, opposed = rows[0], paper.disagreements()
    ahead = sum(paper.gain("emix", "qmix", [name]) > 0 for name in paper.MAPS)

    def printed(name: str, algorithm: str) -> Cell:
        tone: Tone = "unsure" if (name, algorithm) in opposed else ""
        return Cell(str(paper.U_AGAINST_QMIX[name][algorithm]), tone=tone)

    as_printed = [
        {"Map": name} | {ALGORITHM_LABELS[a]: printed(name, a) for a in algorithms} for name in paper.MAPS
    ]
    return join(
        [
            text(
                f"EMIX's published mean is above QMIX's on {ahead} of {len(paper.MAPS)} maps, yet its U is "
                f"below half on {emix['U below half']} and passes an uncorrected one-sided test on "
                f"{emix['Better, one-sided p < 0.05']}. U and the means point in opposite directions in "
                f"{len(opposed)} of {len(paper.MAPS) * len(algorithms)} comparisons."
            ),
            table(
                "The paper's Table 4, summarised (StarCraft II)",
                pd.DataFrame(rows),
                note="Counts of maps. The 95% interval of the mean leaves out 0.50 when a rank test over "
                "all maps rejects.",
            ),
            details(
                "Table 4 as printed",
                table(
                    "The paper's Table 4 (StarCraft II)",
                    pd.DataFrame(as_printed),
                    note="Shaded: the published success rates point the other way.",
                ),
            ),
        ]
    )


def _no_comparison(report: Report) -> str:
    return f"no task has finished runs of {report.baseline} and of another algorithm. See --baseline."

"""What `emix compare` prints."""

import json
import sys
from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from emix.api import Results
from emix.compare.remarks import fairness_remarks, power_remarks
from emix.compare.u_tests import UTest, compare
from emix.results.groups import Group, by_scope
from emix.results.names import DEFAULT_BASELINE, WIN_RATE
from emix.stats.estimates import mean_interval
from emix.wording import interval, listed, number, p_value

HEADER = ["task", "algorithm", "n", "mean", "95% interval", "U", "U/nm", "p", "p Holm", "finding"]
MOST_MISSING_NAMED = 20  # an unfinished study lacks hundreds, which would bury the table and any failure


def print_comparison(results: Results, baseline: str | None, as_json: bool) -> None:
    if baseline is not None:
        results.require_baseline(baseline)
    groups, baseline = results.groups, baseline or DEFAULT_BASELINE
    comparisons = compare(groups, baseline)
    if as_json:
        print(json.dumps(records(groups, comparisons), indent=1, allow_nan=False))
    else:
        # A row is never wrapped or cut to fit the terminal, and names are never read as markup.
        console = Console(markup=False, emoji=False, highlight=False, width=1000)
        for scope, members in by_scope(groups).items():
            console.print(
                f"Final test win rate or return, with Mann-Whitney U tests against {baseline} ({scope.label})"
            )
            console.print(_table(members, comparisons, baseline))
    for remark in remarks(groups, comparisons, baseline):
        print(remark, file=sys.stderr)


def records(groups: Sequence[Group], comparisons: Mapping[Group, UTest]) -> list[dict[str, object]]:
    several_scopes = len(by_scope(groups)) > 1
    rows = []
    for group in groups:
        pair = comparisons.get(group)
        where = {"backend": group.scope.backend, "protocol": group.scope.protocol, "version": group.version}
        row: dict[str, object] = {
            "task": group.task,
            "algorithm": group.algorithm,
            "n": len(group.runs),
            "mean": float(group.scores.mean()) if group.runs else None,
            "u": pair and pair.u,
            "p": pair and pair.p,
            "p_holm": pair and pair.p_holm,
        }
        rows.append(row | where if several_scopes else row)
    return rows


def remarks(groups: Sequence[Group], comparisons: Mapping[Group, UTest], baseline: str) -> list[str]:
    lines = _not_scored(groups)
    lines += [
        f"Counted at the lowest score: {run.title}: diverged; {run.reason}"
        for g in groups
        for run in g.diverged
    ]
    if not any(group.runs for group in groups):
        lines.append("There is no finished run to score. --at-step N scores those that got as far as step N.")
    elif not any(group.algorithm == baseline and group.runs for group in groups):
        lines.append(f"There is no finished run of {baseline} to test against. --baseline chooses another.")
    return lines + fairness_remarks(groups, comparisons) + power_remarks(comparisons)


def _not_scored(groups: Sequence[Group]) -> list[str]:
    absent = [(group, run) for group in groups for run in group.unscored]
    missing = [group.task for group, run in absent if run.status == "missing"]
    counts = []
    if len(missing) > MOST_MISSING_NAMED:
        absent = [(group, run) for group, run in absent if run.status != "missing"]
        counts = [
            f"Not scored: {len(missing):,} missing runs, on {listed(missing)}. `emix report` names them."
        ]
    return counts + [
        f"Not scored: {group.algorithm} on {group.task}, seed {run.seed} ({group.scope.label}): "
        f"{run.status}; {run.reason}"
        for group, run in absent
    ]


def _table(groups: Sequence[Group], comparisons: Mapping[Group, UTest], baseline: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for name in HEADER:
        table.add_column(name, justify="left" if name in ("task", "algorithm", "finding") else "right")
    for group in groups:
        cells = [group.task, group.algorithm, str(len(group.runs)), "", "", "", "", "", "", "no finished run"]
        if group.runs:
            estimate, digits = mean_interval(group.scores), 2
            if group.metric == WIN_RATE:
                estimate, digits = estimate.within(0, 1), 3
            cells[3:5] = number(estimate.value, digits), interval(estimate, digits=digits)
            cells[-1] = "baseline" if group.algorithm == baseline else "no baseline run to compare with"
        if pair := comparisons.get(group):
            share = f"{pair.u / pair.pairs:.2f}"
            cells[5:] = f"{pair.u:g}", share, p_value(pair.p), p_value(pair.p_holm), pair.finding
        table.add_row(*(cell.replace("−", "-") for cell in cells))
    return table

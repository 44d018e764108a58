"""What the sections share: one block per scope, and tables of tasks by algorithms."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd

from emix.analysis.comparisons import Comparison
from emix.analysis.estimates import (
    MAX_SEEDS,
    difference,
    mean_interval,
    seeds_needed,
    standardised_difference,
)
from emix.analysis.page import Block, Cell, Tone, heading, join, note, table
from emix.analysis.provenance import settings_text
from emix.analysis.report import Report
from emix.analysis.results import IDENTITY, Group, Scope, by_algorithm, by_scope, by_task
from emix.analysis.wording import interval, number, p_value, scale_of, short

FIDELITY_MARKS = {"misses": "misses fidelity targets", "no evidence": "no fidelity evidence"}
FINDING_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}


def each_scope(
    report: Report, groups: Iterable[Group], build: Callable[[Scope, list[Group]], Block], nothing: str
) -> Block:
    """Return what `build` makes of each scope's groups, or a note that says what is lacking."""
    blocks = []
    for scope, members in by_scope(groups).items():
        if block := build(scope, members):
            title = scope.label[0].upper() + scope.label[1:]
            blocks += [heading(title) if len(report.scopes) > 1 else Block(), block]
    return join(blocks) or note(f"Nothing to show: {nothing}")


def scored(groups: Iterable[Group]) -> list[Group]:
    return [group for group in groups if group.runs]


def fidelity_mark(report: Report, group: Group) -> str:
    return FIDELITY_MARKS.get(report.standings.get((group.scope, group.task), ""), "")


def task_cell(report: Report, group: Group) -> Cell:
    return Cell(group.task, fidelity_mark(report, group), link="fidelity.html")


def source(report: Report, group: Group) -> str:
    """Return the end of a figure's caption."""
    mark = fidelity_mark(report, group)
    return f"Source: {group.scope.label}{f'; {mark}' if mark else ''}."


def cross_table(report: Report, groups: Sequence[Group], cell: Callable[[Group], Cell]) -> pd.DataFrame:
    """Return a row for each task and a column for each algorithm."""
    algorithms = by_algorithm(groups)
    rows = []
    for members in by_task(groups).values():
        cells = {group.algorithm: cell(group) for group in members}
        rows.append(
            [task_cell(report, members[0]), *(cells.get(name, Cell("–", "not run")) for name in algorithms)]
        )
    return pd.DataFrame(rows, columns=["Task", *(members[0].label for members in algorithms.values())])


def score_cell(group: Group) -> Cell:
    lost = f"\n{len(group.absent)} not scored" if group.absent else ""
    if not group.runs:
        return Cell("–", f"n=0{lost}")
    estimate, scale = mean_interval(group.scores), scale_of(group.metric)
    seeds = f" n={len(group.runs)}" if len(group.runs) > 1 else ""
    return Cell(number(estimate.value * scale), f"{interval(estimate, scale)}{seeds}{lost}")


def score_table(report: Report, title: str, groups: Sequence[Group]) -> Block:
    rows = [
        (*group.identity, group.metric, group.steps, len(group.runs), len(group.absent))
        + (tuple(mean_interval(group.scores)) if group.runs else (None,) * 3)
        for group in groups
    ]
    return table(
        f"{title} ({groups[0].scope.label})",
        cross_table(report, groups, score_cell),
        note="Mean over n seeds and its 95% t interval, which is not cut off at 0 or 100. "
        "Win rates are in percent; tasks without one give the team return.",
        data=pd.DataFrame(
            rows, columns=[*IDENTITY, "metric", "steps", "n", "not_scored", "mean", "low", "high"]
        ),
    )


def effects_table(report: Report, title: str, comparisons: Mapping[Group, Comparison]) -> Block:
    rows, data = [], []
    for group, pair in sorted(comparisons.items(), key=lambda item: item[0].rank):
        scale, sizes = scale_of(group.metric), (len(pair.scores), len(pair.baseline_scores))
        gap = difference(pair.scores, pair.baseline_scores)
        effect = standardised_difference(pair.scores, pair.baseline_scores)
        seeds = seeds_needed(effect) if min(sizes) > 1 else None
        rows.append(
            {
                "Algorithm": Cell(group.label, settings_text(dict(group.changes))),
                "Task": task_cell(report, group),
                "Against": Cell(
                    pair.baseline.label, f"n={sizes[0]}, m={sizes[1]}, {short(pair.steps)} steps"
                ),
                "Difference": Cell(number(gap.value * scale, signed=True), interval(gap, scale, signed=True)),
                "d": number(effect, 2, signed=True),
                "U": f"{pair.u:g} / {pair.pairs}",
                "U/nm": f"{pair.u / pair.pairs:.2f}",
                "p": p_value(pair.p),
                "p Holm": p_value(pair.p_holm),
                "Seeds to detect": f"{seeds:,}"
                if seeds
                else f"over {MAX_SEEDS:,}"
                if min(sizes) > 1
                else "–",
                "Finding": Cell(pair.finding, tone=FINDING_TONES.get(pair.finding, "")),
            }
        )
        against = (pair.baseline.algorithm, group.metric, pair.steps, *sizes)
        data.append((*group.identity, *against, *gap, effect, pair.u, pair.p, pair.p_holm, seeds))
    columns = [
        "baseline",
        "metric",
        "steps",
        "n",
        "m",
        "difference",
        "low",
        "high",
        "d",
        "u",
        "p",
        "p_holm",
        "seeds",
    ]
    return table(
        f"{title} ({next(iter(comparisons)).scope.label})",
        pd.DataFrame(rows),
        note="Difference of mean final scores (points of win rate, or return) with Welch's 95% interval; d "
        "is that difference in standard deviations. Seeds to detect: how many a side give one uncorrected "
        "U test 80% power, if d is true. One seed gives neither.",
        data=pd.DataFrame(data, columns=[*IDENTITY, *columns]),
    )


def notes(remarks: Iterable[str]) -> Block:
    return join(note(remark, "unsure") for remark in remarks)

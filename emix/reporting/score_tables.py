"""Tables that several pages use. Each takes groups of one scope and one metric."""

from collections.abc import Mapping
from math import nan
from urllib.parse import quote

from emix.compare.scores import TaskScores
from emix.compare.u_tests import UTest
from emix.reporting.provenance import settings_text
from emix.reporting.tables import Cell, Table, Tone, estimate_cell, number_cell
from emix.results.groups import Group
from emix.stats.estimates import (
    MOST_SEEDS_FORESEEN,
    Estimate,
    mean_interval,
    seeds_needed,
    standardised_difference,
)
from emix.wording import p_value, short

FINDING_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}


def task_anchor(task: str) -> str:
    return f"task-{quote(task, safe='')}"


def task_link(task: str) -> str:
    """Return where the report has a task's curves, scores, fidelity and replay together."""
    return f"success.html#{task_anchor(task)}"


def task_cell(group: Group) -> Cell:
    return Cell(group.task, group.fidelity, link=task_link(group.task))


def steps_cell(steps: int) -> Cell:
    return Cell(short(steps), values={"": steps})


def mean_score(group: Group) -> Estimate:
    return mean_interval(group.metric.scale * group.scores).within(*group.metric.bounds)


def lead_cell(scores: TaskScores, first: int = 0, second: int = 1) -> Cell:
    return estimate_cell(scores.difference(first, second), signed=True)


def effects(title: str, comparisons: Mapping[Group, UTest], with_tests: bool = True) -> Table:
    rows = []
    for group, pair in sorted(comparisons.items(), key=lambda item: item[0].rank):
        n, m = map(len, pair.scores.values)
        effect = standardised_difference(*pair.scores.values)
        seeds = seeds_needed(effect) if min(n, m) > 1 else None
        too_many = Cell(f"over {MOST_SEEDS_FORESEEN:,}", values={"": nan}) if min(n, m) > 1 else None
        test = {
            "U": Cell(f"{pair.u:g}/{pair.pairs}", values={"": pair.u, "pairs": pair.pairs}),
            "p": Cell(p_value(pair.p), values={"": pair.p}),
            "Holm-adjusted p": Cell(p_value(pair.p_holm), values={"": pair.p_holm}),
            "Finding": Cell(pair.finding, tone=FINDING_TONES.get(pair.finding, "")),
        }
        row = {
            "Algorithm": Cell(group.label, settings_text(group.changes)),
            "Task": task_cell(group),
            "Against": Cell(pair.baseline.label, f"n={n}, m={m}, {short(pair.scores.steps)} steps"),
            f"Difference ({group.metric.lead_unit})": lead_cell(pair.scores),
            "Cohen's d": number_cell(effect, 2, signed=True),
            "Seeds for 80% power": seeds or too_many,
        }
        rows.append(row | test if with_tests else row)
    note = (
        "Difference of the mean final scores, with Welch's 95% interval. Seeds for 80% power are per "
        "algorithm, if Cohen's d is true (Mann-Whitney U test, no correction). One seed gives neither."
    )
    return Table(f"{title} ({next((group.scope.label for group in comparisons), '')})", rows, note)
